package rctimer_test

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/sendpath/sendpath/rctimer"
)

// A side is one way to do a benchmark's work with n timers.
type side struct {
	name string
	run  func(b *testing.B, n int)
}

func compare(b *testing.B, sides ...side) {
	for _, n := range []int{1000, 100_000, 1_000_000} {
		for _, s := range sides {
			b.Run(fmt.Sprintf("n=%d/%s", n, s.name), func(b *testing.B) {
				b.ReportAllocs()
				s.run(b, n)
			})
		}
	}
}

// shuffled returns n things in an order unrelated to their addresses.
func shuffled[T any](n int, create func() T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = create()
	}
	seeded(1).Shuffle(n, func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

func armedWheel(b *testing.B, n int, deadline time.Duration) (*rctimer.Wheel[int], []*rctimer.Timer[int]) {
	w := newWheel(b, 0)
	return w, shuffled(n, func() *rctimer.Timer[int] {
		t := new(rctimer.Timer[int])
		w.ResetAt(t, deadline)
		return t
	})
}

func armedStdlib(b *testing.B, n int, f func()) []*time.Timer {
	timers := shuffled(n, func() *time.Timer { return time.AfterFunc(time.Hour, f) })
	b.Cleanup(func() {
		for _, t := range timers {
			t.Stop()
		}
	})
	return timers
}

func armedAlarms(b *testing.B, n int, f func()) (*rctimer.Service, []*rctimer.Alarm) {
	s := newService(b, 0)
	start(b, s)
	return s, shuffled(n, func() *rctimer.Alarm {
		a := s.NewAlarm(f)
		a.Reset(time.Hour)
		return a
	})
}

// after returns the index that follows i among n.
func after(i, n int) int {
	if i++; i < n {
		return i
	}
	return 0
}

// BenchmarkPushBack moves one deadline later, as an acknowledgement does.
func BenchmarkPushBack(b *testing.B) {
	compare(b,
		side{"sendpath", func(b *testing.B, n int) {
			// The wheel turns, and each timer is pushed back about ten times a timeout.
			const timeout = 200 * time.Millisecond
			w, timers := armedWheel(b, n, timeout)
			now, step := time.Duration(0), timeout/10/time.Duration(n)
			for i := 0; b.Loop(); i = after(i, n) {
				now += step
				w.ResetAt(timers[i], now+timeout)
				if i%64 == 0 && w.Pop(now) != nil {
					b.Fatal("a timer fired")
				}
			}
		}},
		side{"Alarm.ResetAt", func(b *testing.B, n int) {
			s, alarms := armedAlarms(b, n, func() {})
			deadline := s.Now() + time.Hour
			for i := 0; b.Loop(); i = after(i, n) {
				deadline++
				alarms[i].ResetAt(deadline)
			}
		}},
		side{"Alarm.Reset", func(b *testing.B, n int) {
			_, alarms := armedAlarms(b, n, func() {})
			for i := 0; b.Loop(); i = after(i, n) {
				alarms[i].Reset(time.Hour)
			}
		}},
		side{"time.Timer", func(b *testing.B, n int) {
			timers := armedStdlib(b, n, func() {})
			for i := 0; b.Loop(); i = after(i, n) {
				timers[i].Reset(time.Hour)
			}
		}},
	)
}

// BenchmarkStopAndArm stops one timer and arms it for a random deadline.
func BenchmarkStopAndArm(b *testing.B) {
	compare(b,
		side{"sendpath", func(b *testing.B, n int) {
			w, timers := armedWheel(b, n, time.Hour)
			for i := 0; b.Loop(); i = after(i, n) {
				w.Stop(timers[i])
				w.ResetAt(timers[i], time.Hour+rand.N(time.Hour))
			}
		}},
		side{"time.Timer", func(b *testing.B, n int) {
			timers := armedStdlib(b, n, func() {})
			for i := 0; b.Loop(); i = after(i, n) {
				timers[i].Stop()
				timers[i].Reset(time.Hour + rand.N(time.Hour))
			}
		}},
	)
}

// BenchmarkFire arms n timers for now and waits until all have fired.
func BenchmarkFire(b *testing.B) {
	var pending sync.WaitGroup
	rounds := func(b *testing.B, n int, arm func(i int)) {
		for b.Loop() {
			pending.Add(n)
			for i := range n {
				arm(i)
			}
			pending.Wait()
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(n), "ns/timer")
	}
	compare(b,
		side{"sendpath", func(b *testing.B, n int) {
			_, alarms := armedAlarms(b, n, pending.Done)
			rounds(b, n, func(i int) { alarms[i].ResetAt(0) })
		}},
		side{"time.Timer", func(b *testing.B, n int) {
			timers := armedStdlib(b, n, pending.Done)
			rounds(b, n, func(i int) { timers[i].Reset(0) })
		}},
	)
}

// BenchmarkLifetime arms n timers across a minute and follows Next until all
// have popped.
func BenchmarkLifetime(b *testing.B) {
	compare(b, side{"sendpath", func(b *testing.B, n int) {
		w, timers := armedWheel(b, n, rctimer.Never)
		var now time.Duration
		for b.Loop() {
			for _, t := range timers {
				w.ResetAt(t, now+rand.N(time.Minute))
			}
			for next := now; next != rctimer.Never; next = w.Next() {
				now = next
				drain(w, now)
			}
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(n), "ns/timer")
	}})
}

// BenchmarkJump arms one timer, jumps to its deadline and pops it.
func BenchmarkJump(b *testing.B) {
	for _, jump := range []time.Duration{10 * time.Microsecond, time.Second, time.Hour} {
		b.Run(jump.String(), func(b *testing.B) {
			w, now := newWheel(b, 10*time.Microsecond), time.Duration(0)
			var t rctimer.Timer[int]
			for b.Loop() {
				if now += jump; now >= rctimer.Never {
					w, now = newWheel(b, 10*time.Microsecond), jump
				}
				w.ResetAt(&t, now)
				w.Pop(now)
			}
		})
	}
}

func BenchmarkPolicyTimeout(b *testing.B) {
	load := new(rctimer.Load)
	load.Add(2000)
	for _, c := range []struct {
		name   string
		policy rctimer.Policy
	}{
		{"load", rctimer.Policy{Load: load}},
		{"everything", rctimer.Policy{Backoff: 2, Max: time.Minute, Jitter: 0.1, Load: load}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				c.policy.Timeout(time.Millisecond, i&7)
			}
		})
	}
}

func BenchmarkRTT(b *testing.B) {
	var r rctimer.RTT
	for i := 0; b.Loop(); i++ {
		r.Sample(time.Duration(i & 0xFFFF))
		r.RTO()
	}
}
