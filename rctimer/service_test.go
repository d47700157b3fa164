package rctimer_test

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/rctimer"
)

// inBubble runs test in fake time, which also fails it if a goroutine is left.
func inBubble(t *testing.T, test func(t *testing.T, s *rctimer.Service)) {
	synctest.Test(t, func(t *testing.T) { test(t, newService(t, 0)) })
}

// pass lets d of fake time go by, and everything that is then due happen.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// counted returns an alarm that counts its calls.
func counted(s *rctimer.Service) (*rctimer.Alarm, *atomic.Int32) {
	calls := new(atomic.Int32)
	return s.NewAlarm(func() { calls.Add(1) }), calls
}

func TestAlarmFiresOnceAndNeverEarly(t *testing.T) {
	inBubble(t, func(t *testing.T, s *rctimer.Service) {
		start(t, s)
		a, calls := counted(s)
		require.False(t, a.Armed() || a.Expired())
		pass(time.Hour)
		a.Reset(655 * ms)
		pass(655*ms - 1)
		require.Zero(t, calls.Load())
		pass(1)
		require.True(t, a.Expired())
		pass(time.Hour)
		require.EqualValues(t, 1, calls.Load())
	})
}

func TestEarlierAlarmWakesTheService(t *testing.T) {
	inBubble(t, func(t *testing.T, s *rctimer.Service) {
		start(t, s)
		s.NewAlarm(func() {}).Reset(6 * ms)
		pass(0)
		a, calls := counted(s)
		a.Reset(5 * ms)
		pass(5 * ms)
		require.EqualValues(t, 1, calls.Load())
	})
}

func TestExpiryThatLostARaceIsStale(t *testing.T) {
	for name, race := range map[string]func(*rctimer.Alarm){
		"stop":         func(a *rctimer.Alarm) { a.Stop() },
		"reset":        func(a *rctimer.Alarm) { a.Reset(ms) },
		"reset to now": func(a *rctimer.Alarm) { a.Reset(0) },
		"reset to -2":  func(a *rctimer.Alarm) { a.ResetAt(-2) },
		"never":        func(a *rctimer.Alarm) { a.Reset(rctimer.Never) },
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, s *rctimer.Service) {
				start(t, s)
				lock := make(chan struct{}, 1) // fake time does not pass while a sync.Mutex is awaited
				expired := make(chan bool, 3)
				var a *rctimer.Alarm
				a = s.NewAlarm(func() {
					lock <- struct{}{}
					expired <- a.Expired()
					<-lock
				})
				lock <- struct{}{}
				a.Reset(ms)
				pass(ms)
				require.False(t, a.Armed())
				race(a)
				rearmed := a.Armed()
				<-lock

				require.False(t, <-expired)
				if rearmed {
					require.True(t, <-expired)
				}
				pass(time.Hour)
				require.Empty(t, expired)
			})
		})
	}
}

func TestAlarmRearmedInThePastStarvesNoOther(t *testing.T) {
	inBubble(t, func(t *testing.T, s *rctimer.Service) {
		start(t, s)
		var greedy *rctimer.Alarm
		greedy = s.NewAlarm(func() {
			time.Sleep(ms)
			greedy.ResetAt(0)
		})
		greedy.Reset(0)
		a, calls := counted(s)
		a.Reset(100 * ms)
		pass(102 * ms)
		require.EqualValues(t, 1, calls.Load())
	})
}

func TestSlowFunctionDoesNotMakeTheServiceOversleep(t *testing.T) {
	inBubble(t, func(t *testing.T, s *rctimer.Service) {
		start(t, s)
		slowly := func() { time.Sleep(10 * ms) }
		pushed, calls := counted(s)
		pushed.Reset(ms)
		s.NewAlarm(slowly).Reset(ms)
		pushed.Reset(15 * ms)
		pass(15 * ms)
		require.EqualValues(t, 1, calls.Load())
	})
}

func TestLaterRunCarriesOnWithEveryAlarm(t *testing.T) {
	for name, c := range map[string]struct {
		end    func(cancel func())
		passed any // what comes up through Run
	}{
		"panic":  {func(func()) { panic("broken") }, "broken"},
		"Goexit": {func(func()) { runtime.Goexit() }, nil},
		"cancel": {func(cancel func()) { cancel() }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, s *rctimer.Service) {
				var cancel func()
				calls := make([]int, 6)
				for i := range calls {
					s.NewAlarm(func() {
						calls[i]++
						c.end(cancel)
					}).Reset(time.Duration(i/3) * time.Second)
				}
				for range calls {
					var ctx context.Context
					ctx, cancel = context.WithCancel(t.Context())
					passed := make(chan any)
					go func() {
						defer func() { passed <- recover() }()
						assert.ErrorIs(t, s.Run(ctx), context.Canceled)
					}()
					require.Equal(t, c.passed, <-passed)
					cancel()
				}
				require.Equal(t, []int{1, 1, 1, 1, 1, 1}, calls)
			})
		})
	}
}

func TestFunctionsRunOneAtATimeUnderTwoRuns(t *testing.T) {
	inBubble(t, func(t *testing.T, s *rctimer.Service) {
		stopFirst := start(t, s)
		pass(0)
		start(t, s)
		start(t, s)() // a Run that is waiting obeys its context
		var began []time.Duration
		for range 4 {
			s.NewAlarm(func() {
				began = append(began, s.Now())
				time.Sleep(10 * ms)
			}).Reset(0)
		}
		pass(15 * ms)
		stopFirst()
		pass(time.Second)
		require.Equal(t, []time.Duration{0, 10 * ms, 20 * ms, 30 * ms}, began)
	})
}

// A watchedContext counts the times that Run wakes and looks at it.
type watchedContext struct {
	context.Context
	looks atomic.Int32
}

func (c *watchedContext) Err() error {
	c.looks.Add(1)
	return c.Context.Err()
}

func TestServiceSleepsWhileNothingIsArmed(t *testing.T) {
	inBubble(t, func(t *testing.T, s *rctimer.Service) {
		ctx := &watchedContext{Context: t.Context()}
		go func() { assert.ErrorIs(t, s.Run(ctx), context.Canceled) }()
		alarms := make([]*rctimer.Alarm, 50_000)
		for i := range alarms {
			alarms[i] = s.NewAlarm(func() { t.Error("an alarm fired") })
		}
		for range 12 {
			deadline := s.Now() + 100*ms
			for _, a := range alarms {
				a.ResetAt(deadline)
			}
			pass(20 * ms)
		}
		for _, a := range alarms {
			a.Stop()
		}
		ctx.looks.Store(0)
		pass(time.Hour)
		require.LessOrEqual(t, ctx.looks.Load(), int32(1), "only a wake-up that was set already")
	})
}

func TestAlarmsDoNotAllocate(t *testing.T) {
	s := newService(t, us)
	start(t, s)
	fired := make(chan struct{})
	a := s.NewAlarm(func() { fired <- struct{}{} })
	require.Zero(t, testing.AllocsPerRun(100, func() {
		a.Reset(time.Hour)
		a.Reset(2 * time.Hour)
		a.Stop()
		a.Reset(us)
		<-fired
	}))
}

func TestNilFunctionPanics(t *testing.T) {
	require.PanicsWithValue(t, "rctimer: NewAlarm with a nil function", func() { newService(t, 0).NewAlarm(nil) })
}

// Goroutines stop and reset shared alarms around their deadlines, in real time,
// while Run is cancelled and restarted. Each alarm's owner knows under its own
// lock whether an expiry is owed, so one that is early, repeated or lost shows.
func TestAlarmsUnderStress(t *testing.T) {
	type owner struct {
		sync.Mutex
		alarm    *rctimer.Alarm
		deadline time.Duration
		owed     bool
	}
	s := newService(t, us)
	var owed sync.WaitGroup
	settle := func(o *owner) {
		if o.owed {
			o.owed = false
			owed.Done()
		}
	}
	owners := make([]owner, 16)
	for i := range owners {
		o := &owners[i]
		o.alarm = s.NewAlarm(func() {
			o.Lock()
			defer o.Unlock()
			if o.alarm.Expired() {
				assert.True(t, o.owed, "not owed")
				assert.GreaterOrEqual(t, s.Now(), o.deadline, "early")
				settle(o)
			}
		})
	}
	unowned := s.NewAlarm(func() {}) // used by all, under no lock

	stop := start(t, s)
	var users sync.WaitGroup
	for seed := range uint64(4) {
		users.Go(func() {
			r := seeded(seed)
			for i := range 20_000 {
				o := &owners[r.IntN(len(owners))]
				deadline := s.Now() + time.Duration(r.IntN(20)-5)*us
				o.Lock()
				settle(o)
				if r.IntN(4) == 0 {
					o.alarm.Stop()
					unowned.Stop()
				} else {
					owed.Add(1)
					o.deadline, o.owed = deadline, true
					o.alarm.ResetAt(deadline)
				}
				o.Unlock()
				unowned.ResetAt(deadline)
				if seed == 0 && i%500 == 0 {
					previous := stop
					stop = start(t, s)
					previous()
				}
				if i%16 == 0 {
					runtime.Gosched()
				}
			}
		})
	}
	users.Wait()
	owed.Wait()
}
