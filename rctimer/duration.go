package rctimer

import "time"

// Never is the timeout or deadline that does not come, about 146 years. Adding
// it to the present time does not overflow.
const Never time.Duration = 1<<62 - 1

// add returns a + b for durations that are not negative, saturating at Never.
func add(a, b time.Duration) time.Duration {
	return min(min(a, Never)+min(b, Never), Never)
}

// scale returns d × factor, kept within 0 and Never.
func scale(d time.Duration, factor float64) time.Duration {
	switch product := float64(d) * factor; {
	case product >= float64(Never):
		return Never
	case product > 0:
		return time.Duration(product)
	default: // includes the NaN of 0 × infinity
		return 0
	}
}

// positiveOr returns v if it is positive, and otherwise the default.
func positiveOr[N int | time.Duration](v, byDefault N) N {
	if v > 0 {
		return v
	}
	return byDefault
}
