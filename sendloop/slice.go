package sendloop

import (
	"cmp"
	"time"
)

const (
	defaultSlice = 100 * time.Microsecond

	// maxStride is the most sends between two clock reads, and so the most that
	// can begin after a slice has run out.
	maxStride = 16
)

var origin = time.Now()

func monotonic() time.Duration { return time.Since(origin) }

// spendSlice finishes a turn whose first Send answered More. It returns More if
// the slice ran out.
//
// A clock read can cost more than a send, so it sends in strides, each as long
// as fits in the rest of the slice at the pace of the stride before. A flag set
// by a timer would be cheaper, but timers run late just when every core is busy.
func spendSlice(s Sender, c Config) Status {
	if c.Slice < 0 || c.MaxSends < 0 || c.MaxSends == 1 {
		return More
	}
	now := c.Now
	if now == nil {
		now = monotonic
	}
	left := cmp.Or(c.Slice, defaultSlice)
	sendsLeft := c.MaxSends - 1
	for stride, last := 1, now(); ; {
		for range stride {
			if status := s.Send(); status != More {
				return status
			}
		}
		if c.MaxSends > 0 {
			if sendsLeft -= stride; sendsLeft == 0 {
				return More
			}
		}
		t := now()
		took := max(t-last, 0)
		if left -= took; left <= 0 {
			return More
		}
		last, stride = t, nextStride(stride, took, left)
		if c.MaxSends > 0 {
			stride = min(stride, sendsLeft)
		}
	}
}

// nextStride returns how many sends fit in left, from 1 to maxStride, given how
// long the last stride took.
func nextStride(stride int, took, left time.Duration) int {
	if stride == maxStride && took <= left {
		return maxStride
	}
	each := max(took/time.Duration(stride), 1)
	return int(min(max(left/each, 1), maxStride))
}
