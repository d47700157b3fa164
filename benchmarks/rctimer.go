package main

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/sendpath/sendpath/rctimer"
)

func init() {
	for _, size := range []struct {
		name string
		n    int
	}{{"1k", 1000}, {"100k", 100_000}, {"1M", 1_000_000}} {
		n := size.n
		against := func(name string, ours, theirs func(*testing.B, int), target float64) row {
			return row{
				name:  name + ", " + size.name + " timers",
				ours:  func(b *testing.B) { ours(b, n) },
				peers: []peer{{name: "time.Timer", run: func(b *testing.B) { theirs(b, n) }, target: target}},
			}
		}
		register("rctimer",
			against("Wheel.ResetAt", wheelPushBack, stdTimerPushBack, 15),
			against("Wheel.ResetAt, wheel turning", wheelTurning, stdTimerPushBack, 6),
			against("Alarm.ResetAt", alarmResetAt, stdTimerPushBack, 6),
			against("Alarm.Reset", alarmReset, stdTimerPushBack, 1.4),
		)
		if n < 1_000_000 { // a round of these would take seconds
			register("rctimer",
				against("Alarm arm and fire", alarmFire, stdTimerFire, 4),
				against("Wheel Stop and ResetAt at random", wheelStopAndArm, stdTimerStopAndArm, 0),
				against("Alarm Stop and Reset at random", alarmStopAndArm, stdTimerStopAndArm, 0),
			)
		}
	}
	register("rctimer",
		row{name: "Wheel ResetAt and Pop, jumping 1 s", ours: wheelJump},
		row{name: "Policy.Timeout with back-off, jitter and load", ours: policyTimeout},
		row{name: "RTT Sample and RTO", ours: rttSample},
	)
}

// scatteredTimers returns n timers of any kind, in an order unrelated to their
// addresses, as acknowledgements would name them.
func scatteredTimers[T any](n int, create func() T) []T {
	timers := make([]T, n)
	for i := range timers {
		timers[i] = create()
	}
	rand.Shuffle(n, func(i, j int) { timers[i], timers[j] = timers[j], timers[i] })
	return timers
}

// timerRounds times round, which does one operation on each of n timers.
func timerRounds(b *testing.B, n int, round func()) {
	for b.Loop() {
		round()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(n), "ns/op")
}

func armedWheel(b *testing.B, n int, deadline time.Duration) (*rctimer.Wheel[int], []*rctimer.Timer[int]) {
	w, err := rctimer.NewWheel[int](0)
	if err != nil {
		b.Fatal(err)
	}
	return w, scatteredTimers(n, func() *rctimer.Timer[int] {
		t := new(rctimer.Timer[int])
		w.ResetAt(t, deadline)
		return t
	})
}

func armedAlarms(b *testing.B, n int, f func()) (*rctimer.Service, []*rctimer.Alarm) {
	s, err := rctimer.NewService(0)
	if err != nil {
		b.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = s.Run(ctx) }) // returns only once cancelled
	b.Cleanup(func() {
		cancel()
		running.Wait()
	})
	return s, scatteredTimers(n, func() *rctimer.Alarm {
		a := s.NewAlarm(f)
		a.Reset(time.Hour)
		return a
	})
}

// armedStdTimers uses AfterFunc, whose timers are cheaper to reset than those
// with a channel.
func armedStdTimers(b *testing.B, n int, f func()) []*time.Timer {
	timers := scatteredTimers(n, func() *time.Timer { return time.AfterFunc(time.Hour, f) })
	b.Cleanup(func() {
		for _, t := range timers {
			t.Stop()
		}
	})
	return timers
}

func wheelPushBack(b *testing.B, n int) {
	deadline := time.Hour
	w, timers := armedWheel(b, n, deadline)
	timerRounds(b, n, func() {
		deadline += time.Microsecond
		for _, t := range timers {
			w.ResetAt(t, deadline)
		}
	})
}

// wheelTurning includes the work that pushing back defers: each timer is pushed
// back every 20 ms of a 200 ms timeout, and the wheel is turned every tick. A
// round lasts one timeout, so that it files each timer again at least once.
func wheelTurning(b *testing.B, n int) {
	const timeout, ticksPerPass = 200 * time.Millisecond, 20
	w, timers := armedWheel(b, n, timeout)
	batch := n / ticksPerPass
	var now time.Duration
	timerRounds(b, 10*n, func() {
		for tick := range 10 * ticksPerPass {
			now += time.Millisecond
			for _, t := range timers[tick%ticksPerPass*batch:][:batch] {
				w.ResetAt(t, now+timeout)
			}
			if w.Pop(now) != nil {
				b.Fatal("a timer fired")
			}
		}
	})
}

// alarmResetAt reads the clock once for all n alarms.
func alarmResetAt(b *testing.B, n int) {
	s, alarms := armedAlarms(b, n, func() {})
	timerRounds(b, n, func() {
		deadline := s.Now() + time.Hour
		for _, a := range alarms {
			a.ResetAt(deadline)
		}
	})
}

func alarmReset(b *testing.B, n int) {
	_, alarms := armedAlarms(b, n, func() {})
	timerRounds(b, n, func() {
		for _, a := range alarms {
			a.Reset(time.Hour)
		}
	})
}

func stdTimerPushBack(b *testing.B, n int) {
	timers := armedStdTimers(b, n, func() {})
	timerRounds(b, n, func() {
		for _, t := range timers {
			t.Reset(time.Hour)
		}
	})
}

// alarmFire and stdTimerFire arm for a time that has come, so neither sleeps.
func alarmFire(b *testing.B, n int) {
	var pending sync.WaitGroup
	_, alarms := armedAlarms(b, n, pending.Done)
	timerRounds(b, n, func() {
		pending.Add(n)
		for _, a := range alarms {
			a.ResetAt(0)
		}
		pending.Wait()
	})
}

func stdTimerFire(b *testing.B, n int) {
	var pending sync.WaitGroup
	timers := armedStdTimers(b, n, pending.Done)
	timerRounds(b, n, func() {
		pending.Add(n)
		for _, t := range timers {
			t.Reset(0)
		}
		pending.Wait()
	})
}

func wheelStopAndArm(b *testing.B, n int) {
	w, timers := armedWheel(b, n, time.Hour)
	timerRounds(b, n, func() {
		for _, t := range timers {
			w.Stop(t)
			w.ResetAt(t, time.Hour+rand.N(time.Hour))
		}
	})
}

func alarmStopAndArm(b *testing.B, n int) {
	_, alarms := armedAlarms(b, n, func() {})
	stopAndArm(b, alarms, (*rctimer.Alarm).Stop, (*rctimer.Alarm).Reset)
}

func stdTimerStopAndArm(b *testing.B, n int) {
	timers := armedStdTimers(b, n, func() {})
	stopAndArm(b, timers, (*time.Timer).Stop, func(t *time.Timer, d time.Duration) { t.Reset(d) })
}

func stopAndArm[T any](b *testing.B, timers []T, stop func(T) bool, reset func(T, time.Duration)) {
	timerRounds(b, len(timers), func() {
		for _, t := range timers {
			stop(t)
			reset(t, time.Hour+rand.N(time.Hour))
		}
	})
}

func wheelJump(b *testing.B) {
	w, timers := armedWheel(b, 1, 0)
	for now := time.Second; b.Loop(); now += time.Second {
		w.ResetAt(timers[0], now)
		if w.Pop(now) == nil {
			b.Fatal("the timer did not fire")
		}
	}
}

func policyTimeout(b *testing.B) {
	p := rctimer.Policy{Backoff: 2, Max: time.Minute, Jitter: 0.1, Load: new(rctimer.Load)}
	p.Load.Add(2000)
	for i := 0; b.Loop(); i++ {
		p.Timeout(time.Millisecond, i%8)
	}
}

func rttSample(b *testing.B) {
	var r rctimer.RTT
	for i := 0; b.Loop(); i++ {
		r.Sample(time.Duration(i & 0xFFFF))
		r.RTO()
	}
}
