package rctimer

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// A race steps through the atomic operations of several goroutines on one
// alarm, beside the state that the alarm should be in. A section under the
// service's lock that touches the alarm's state once is one step.
type race struct {
	t      *testing.T
	alarm  *Alarm
	want   int64
	locked bool // Run holds the service's lock between two steps
}

// raceNow is the time throughout a race, on a wheel that ticks in nanoseconds.
const raceNow = 10

// A step reports false, having done nothing, if it must wait for the lock.
type step func() bool

func (r *race) resetAt(deadline time.Duration) []step {
	var seen int64
	return []step{
		func() bool { seen = r.alarm.state.Load(); return true },
		func() bool {
			lockFree := seen >= 0 && seen <= int64(deadline) && seen == r.alarm.state.Load()
			if r.locked && !lockFree {
				return false
			}
			r.alarm.reset(seen, deadline)
			r.want = int64(deadline)
			return true
		},
	}
}

func (r *race) stop() []step {
	return []step{func() bool {
		if r.locked {
			return false
		}
		require.Equal(r.t, r.want >= 0, r.alarm.Stop())
		r.want = stopped
		return true
	}}
}

// run is one pass of the loop in Service.pop.
func (r *race) run() []step {
	var seen int64
	return []step{
		func() bool {
			r.locked = r.alarm.service.wheel.Pop(raceNow) != nil
			seen = r.alarm.state.Load()
			return true
		},
		func() bool {
			if r.locked && r.alarm.fire(seen) {
				require.True(r.t, 0 <= r.want && r.want <= raceNow, "fired in state %d", r.want)
				r.want = fired
			}
			r.locked = false
			return true
		},
	}
}

// play runs the goroutines' steps in the given order, unless the lock rules
// that order out.
func (r *race) play(goroutines [][]step, order []int) (possible bool) {
	a := r.alarm
	for _, g := range order {
		if !goroutines[g][0]() {
			return false
		}
		goroutines[g] = goroutines[g][1:]
		watched := a.timer.Armed() == a.Armed() && (!a.Armed() || int64(a.timer.deadline) <= r.want)
		if a.state.Load() != r.want || !r.locked && !watched {
			r.t.Fatalf("order %v: state %d, want %d; timer %+v", order, a.state.Load(), r.want, a.timer)
		}
	}
	return true
}

// merges calls f with every order of steps, where goroutine g has left[g].
func merges(left, order []int, f func(order []int)) {
	if slices.Max(left) == 0 {
		f(order)
	}
	for g := range left {
		if left[g] > 0 {
			left[g]--
			merges(left, append(order, g), f)
			left[g]++
		}
	}
}

// Two passes of Run race with any two calls, from each starting state.
func TestEveryInterleavingOfResetStopAndFire(t *testing.T) {
	calls := []time.Duration{3, 5, 7, 20, 30, Never} // Never stands for Stop
	for _, initial := range []time.Duration{5, 20, Never} {
		t.Run(fmt.Sprint("from ", int64(initial)), func(t *testing.T) {
			s, err := NewService(1)
			require.NoError(t, err)
			s.now = raceNow
			r := race{t: t, alarm: s.NewAlarm(func() {})}
			call := func(deadline time.Duration) []step {
				if deadline == Never {
					return r.stop()
				}
				return r.resetAt(deadline)
			}
			var played int
			for i, first := range calls {
				for _, second := range calls[i:] {
					merges([]int{4, len(call(first)), len(call(second))}, nil, func(order []int) {
						r.alarm.Stop()
						r.alarm.ResetAt(initial)
						r.want, r.locked = r.alarm.state.Load(), false
						if r.play([][]step{append(r.run(), r.run()...), call(first), call(second)}, order) {
							played++
						}
					})
				}
			}
			require.Greater(t, played, 1000)
		})
	}
}

// Run decides to sleep under the lock, and goes to sleep after dropping it.
func TestAlarmArmedAsRunGoesToSleepWakesIt(t *testing.T) {
	for _, pause := range []time.Duration{0, time.Second} { // before and after the wake-up already set
		synctest.Test(t, func(t *testing.T) {
			s, err := NewService(0)
			require.NoError(t, err)
			s.NewAlarm(func() {}).Reset(50 * time.Millisecond)
			require.Nil(t, s.pop())
			time.Sleep(pause)
			a := s.NewAlarm(func() {})
			a.ResetAt(0)
			s.sleep(t.Context())
			require.Equal(t, pause, s.Now())
			require.Same(t, a, s.pop())
		})
	}
}
