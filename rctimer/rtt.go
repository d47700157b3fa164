package rctimer

import "time"

// An RTT estimates one connection's round-trip time, and from it a
// retransmission timeout, as RFC 6298 does. Back-off is left to a [Policy].
//
// The zero value is ready. It is not safe for concurrent use.
type RTT struct {
	Initial     time.Duration // the timeout before the first sample; default 1 s
	Min         time.Duration // the least timeout; default none, where the RFC has 1 s
	Granularity time.Duration // the least margin over the smoothed time; default 1 ms

	smoothed, variation time.Duration
	sampled             bool
}

// Sample records one round trip. Never take it from a packet that was resent,
// whose acknowledgement may answer either copy. A sample of 0 is valid, and a
// negative one is ignored.
func (r *RTT) Sample(d time.Duration) {
	switch {
	case d < 0:
	case !r.sampled:
		r.smoothed, r.variation, r.sampled = d, d/2, true
	default:
		deviation := d - r.smoothed
		r.variation += (deviation.Abs() - r.variation) / 4
		r.smoothed += deviation / 8
	}
}

// Smoothed returns the smoothed round-trip time, or 0 before the first sample.
func (r *RTT) Smoothed() time.Duration {
	return r.smoothed
}

// RTO returns the retransmission timeout, a base for [Policy.Timeout]: the
// smoothed time plus the greater of Granularity and four times its variation.
func (r *RTT) RTO() time.Duration {
	rto := positiveOr(r.Initial, time.Second)
	if r.sampled {
		margin := 4 * min(r.variation, Never/2)
		rto = add(r.smoothed, max(margin, positiveOr(r.Granularity, time.Millisecond)))
	}
	return min(max(rto, r.Min), Never)
}
