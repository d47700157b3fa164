package rctimer_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/rctimer"
)

// A deadlines is the naive wheel: each timer's deadline, or Never.
type deadlines []time.Duration

func noDeadlines(n int) deadlines {
	return slices.Repeat(deadlines{rctimer.Never}, n)
}

func (d deadlines) armed(i int) bool { return d[i] < rctimer.Never }

// due returns the first deadline, rounded up to a tick.
func (d deadlines) due(tick time.Duration) time.Duration {
	if first := slices.Min(d); first < rctimer.Never {
		return (max(first, 0) + tick - 1) / tick * tick
	}
	return rctimer.Never
}

// span returns a duration below 2^bits ns, of any order of magnitude.
func span(r *rand.Rand, bits int) time.Duration {
	return time.Duration(r.Int64N(1 << r.IntN(bits+1)))
}

func TestWheelMatchesModel(t *testing.T) {
	for seed := range uint64(120) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			tick := []time.Duration{1, 7, 10 * us, ms}[seed%4]
			bits := []int{8, 22, 32, 43, 52}[seed%5] // 43 bits are over two hours
			r, w := seeded(seed), newWheel(t, tick)
			timers, model := newTimers(24), noDeadlines(24)
			var now time.Duration
			for step := range 4000 {
				check := func(ok bool, failure string) {
					if !ok {
						t.Fatalf("step %d, now %d: %s; deadlines %d", step, now, failure, model)
					}
				}
				i := r.IntN(len(timers))
				switch op := r.IntN(10); op {
				case 0:
					check(w.Stop(&timers[i]) == model.armed(i), "Stop is wrong")
					model[i] = rctimer.Never
				case 1, 2, 3, 4:
					model[i] = []time.Duration{
						now + span(r, bits), now + span(r, bits), now - span(r, bits),
						model[i] + span(r, bits), model[r.IntN(len(model))] - span(r, 8),
					}[r.IntN(5)]
					if model[i] > rctimer.Never/2 {
						model[i] = rctimer.Never
					}
					w.ResetAt(&timers[i], model[i])
				default:
					if op == 5 {
						now += span(r, bits)
					} else if op == 6 && w.Next() != rctimer.Never {
						now = max(now, w.Next())
					}
					if timer := w.Pop(now); timer != nil {
						i = timer.Value
						check(model[i:i+1].due(tick) <= now, "popped early")
						model[i] = rctimer.Never
					} else {
						check(model.due(tick) > now, "popped late")
						check(w.Next() > now, "Next has passed")
					}
				}
				check(timers[i].Armed() == model.armed(i), "Armed is wrong")
				if r.IntN(2) == 0 { // Next tidies up, so the wheel must also work without it
					due := model.due(tick)
					check(w.Next() <= max(due, now/tick*tick), "Next is late")
					check((w.Next() == rctimer.Never) == (due == rctimer.Never), "Next is wrong about Never")
				}
			}
		})
	}
}

func TestServiceMatchesModel(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				tick := []time.Duration{10 * us, ms}[seed%2]
				r, s := seeded(seed), newService(t, tick)
				alarms, model := make([]*rctimer.Alarm, 8), noDeadlines(8)
				firings := make(chan func(), len(alarms)) // checks for this goroutine to make
				for i := range alarms {
					alarms[i] = s.NewAlarm(func() {
						at := s.Now()
						firings <- func() {
							assert.GreaterOrEqual(t, at, model[i], "early")
							assert.LessOrEqual(t, at, model[i:i+1].due(tick), "late")
							model[i] = rctimer.Never
						}
					})
				}
				start(t, s)
				for range 1000 {
					i, d := r.IntN(len(alarms)), span(r, 34)
					switch r.IntN(6) {
					case 0:
						require.Equal(t, model.armed(i), alarms[i].Stop())
						model[i] = rctimer.Never
					case 1:
						model[i] = s.Now() // an overdue alarm is due at once
						alarms[i].ResetAt(s.Now() - d)
					case 2, 3:
						model[i] = s.Now() + d
						alarms[i].Reset(d)
					default:
						time.Sleep(d)
					}
					for synctest.Wait(); len(firings) > 0; {
						(<-firings)()
					}
					require.Greater(t, model.due(tick), s.Now(), "not fired")
					require.Equal(t, model.armed(i), alarms[i].Armed())
				}
			})
		})
	}
}

func TestPolicyMatchesItsFormula(t *testing.T) {
	for seed := range uint64(2000) {
		r := seeded(seed)
		random, connections, base, attempt := r.Float64(), r.IntN(5000), span(r, 36), r.IntN(40)
		p := rctimer.Policy{
			Attempts: 40, Backoff: 0.5 + 2*r.Float64(), Max: 1 + span(r, 44), Jitter: r.Float64(),
			Rand: func() float64 { return random }, Load: new(rctimer.Load),
		}
		p.Load.Add(connections)
		capped := min(float64(base)*math.Pow(p.Backoff, float64(attempt)), float64(p.Max))
		want := capped + random*p.Jitter*capped + float64(connections/5)*1e6
		require.InDelta(t, want, timeout(t, p, base, attempt), 4, "seed %d", seed)
	}
}

func TestRTTMatchesRFC6298(t *testing.T) {
	for seed := range uint64(20) {
		r := seeded(seed)
		var rtt rctimer.RTT
		var srtt, rttvar float64
		for i := range 200 {
			sample := span(r, 32)
			rtt.Sample(sample)
			if d := float64(sample); i == 0 {
				srtt, rttvar = d, d/2
			} else {
				srtt, rttvar = 0.875*srtt+0.125*d, 0.75*rttvar+0.25*math.Abs(srtt-d)
			}
			// Whole nanoseconds drop a remainder at each sample.
			require.InDelta(t, srtt, rtt.Smoothed(), 8, "seed %d", seed)
			require.InDelta(t, srtt+max(1e6, 4*rttvar), rtt.RTO(), 56, "seed %d", seed)
		}
	}
}
