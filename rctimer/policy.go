package rctimer

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"time"
)

// Unlimited is the value of [Policy.Attempts] that never gives up.
const Unlimited = -1

// A Policy says how long to wait for each transmission of a packet to be
// acknowledged, and when to give up. It holds no state, so all connections can
// share one. If they run on several goroutines, Rand must allow that.
//
// The zero value is ready: eight attempts, each waiting for the base timeout.
// It is safe for concurrent use.
type Policy struct {
	Attempts int            // transmissions in all, or Unlimited; default 8
	Backoff  float64        // multiplies the timeout at each retry; default 1, no back-off
	Max      time.Duration  // caps the timeout before jitter and load are added; default no cap
	Jitter   float64        // adds Rand() × Jitter × the capped timeout; default none
	Rand     func() float64 // returns a number in [0, 1); default math/rand/v2
	Load     *Load          // adds Load.Busy(); default none
}

// Timeout returns how long to wait after the given attempt, of which 0 is the
// first transmission:
//
//	min(base × Backoff^attempt, Max) + jitter + Load.Busy()
//
// The result saturates at [Never]. A base of Never gives Never whatever Max is,
// and a negative base counts as 0.
//
// If the attempts are used up Timeout returns 0, false: fail the connection
// instead of sending. It panics if attempt is negative.
func (p Policy) Timeout(base time.Duration, attempt int) (d time.Duration, ok bool) {
	switch {
	case attempt < 0:
		panic("rctimer: Policy.Timeout of a negative attempt")
	case p.Attempts != Unlimited && attempt >= cmp.Or(p.Attempts, 8):
		return 0, false
	case base >= Never:
		return Never, true
	}
	d = max(base, 0)
	if attempt > 0 && p.Backoff > 0 && p.Backoff != 1 {
		d = scale(d, power(p.Backoff, attempt))
	}
	d = min(d, positiveOr(p.Max, Never))
	if p.Jitter > 0 {
		random := p.Rand
		if random == nil {
			random = rand.Float64
		}
		d = add(d, scale(d, random()*p.Jitter))
	}
	if p.Load != nil {
		d = add(d, p.Load.Busy())
	}
	return d, true
}

// power is math.Pow for a whole exponent, at a fraction of its cost.
func power(x float64, n int) float64 {
	result := 1.0
	for ; n > 0; n >>= 1 {
		if n&1 != 0 {
			result *= x
		}
		x *= x
	}
	return result
}

// Validate returns an error that names the first field of p, or of its Load,
// that is NaN, or negative other than [Unlimited].
func (p Policy) Validate() error {
	if p.Attempts < Unlimited {
		return fmt.Errorf("rctimer: Policy.Attempts is %d, want at least 0, or Unlimited", p.Attempts)
	}
	load := cmp.Or(p.Load, new(Load))
	return cmp.Or(
		atLeastZero("Policy.Backoff", p.Backoff),
		atLeastZero("Policy.Max", p.Max),
		atLeastZero("Policy.Jitter", p.Jitter),
		atLeastZero("Policy.Load.Interval", load.Interval),
		atLeastZero("Policy.Load.Jiffy", load.Jiffy),
		atLeastZero("Policy.Load.Max", load.Max),
	)
}

func atLeastZero[N int | float64 | time.Duration](name string, v N) error {
	if v >= 0 {
		return nil
	}
	return fmt.Errorf("rctimer: %s is %v, want at least 0", name, v)
}
