package rctimer_test

import (
	"math"
	"runtime"
	"testing"
	"time"
	"unsafe"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/rctimer"
)

func TestBadTickIsRefused(t *testing.T) {
	_, err := rctimer.NewWheel[int](-ms)
	require.EqualError(t, err, "rctimer: tick is -1ms, want at least 0 and less than Never")
	_, err = rctimer.NewService(rctimer.Never)
	require.ErrorContains(t, err, "rctimer: tick is")
}

func TestTimerPopsAtItsRoundedDeadline(t *testing.T) {
	for shift := range 42 { // both sides of every slot boundary
		boundary := ms << shift
		for deadline, due := range map[time.Duration]time.Duration{
			boundary - 1: boundary, boundary: boundary, boundary + 1: boundary + ms,
		} {
			w, timer := newWheel(t, 0), new(rctimer.Timer[int])
			w.ResetAt(timer, deadline)
			require.Nil(t, w.Pop(due-1))
			require.True(t, timer.Armed())
			require.Equal(t, due, w.Next())
			require.Same(t, timer, w.Pop(due))
			require.False(t, timer.Armed())
			require.Equal(t, rctimer.Never, w.Next())
		}
	}
}

func TestDeadlineMovesEitherWay(t *testing.T) {
	w, timers := newWheel(t, 0), newTimers(2)
	w.ResetAt(&timers[0], 10*ms)
	w.ResetAt(&timers[0], time.Hour)
	w.ResetAt(&timers[1], time.Hour)
	w.ResetAt(&timers[1], 10*ms)
	require.Same(t, &timers[1], w.Pop(10*ms))
	require.Nil(t, w.Pop(time.Hour-1))
	require.Same(t, &timers[0], w.Pop(time.Hour))
}

func TestDeadlineOfNeverDisarms(t *testing.T) {
	for _, never := range []time.Duration{rctimer.Never, time.Hour + rctimer.Never, math.MaxInt64} {
		w, timer := newWheel(t, 0), new(rctimer.Timer[int])
		w.ResetAt(timer, ms)
		w.ResetAt(timer, never)
		require.False(t, timer.Armed())
		require.Equal(t, rctimer.Never, w.Next())
		require.Nil(t, w.Pop(math.MaxInt64))
	}
}

func TestExtremeTimesDoNotOverflow(t *testing.T) {
	for _, tick := range []time.Duration{1, ms, rctimer.Never - 1} {
		w, timers := newWheel(t, tick), newTimers(2)
		w.ResetAt(&timers[0], math.MinInt64)
		w.ResetAt(&timers[1], rctimer.Never-1)
		require.Same(t, &timers[0], w.Pop(0))
		require.Nil(t, w.Pop(rctimer.Never-2))
		require.Same(t, &timers[1], w.Pop(math.MaxInt64))
		w.ResetAt(&timers[0], 0)
		require.Same(t, &timers[0], w.Pop(math.MaxInt64))
	}
}

func TestExpiredTimersCanBeStoppedAndResetBetweenPops(t *testing.T) {
	w, timers := newWheel(t, 10*us), newTimers(9)
	for i := range timers {
		w.ResetAt(&timers[i], ms)
	}
	first := w.Pop(time.Hour).Value
	require.Equal(t, time.Hour, w.Next())
	for i := range timers {
		if i%2 == 0 {
			require.Equal(t, i != first, w.Stop(&timers[i]))
		} else {
			w.ResetAt(&timers[i], time.Hour+ms)
		}
	}
	require.Zero(t, drain(w, time.Hour))
	require.Equal(t, 4, drain(w, time.Hour+ms))
}

func TestTimerRearmedInThePastStarvesNoOther(t *testing.T) {
	w, timers := newWheel(t, 0), newTimers(50)
	for i := range timers {
		w.ResetAt(&timers[i], time.Duration(i*i*i)*ms)
	}
	popped := map[int]bool{}
	for range 2 * len(timers) {
		timer := w.Pop(time.Hour)
		popped[timer.Value] = true
		w.ResetAt(timer, 0)
	}
	require.Len(t, popped, len(timers))
}

func TestClockThatFallsBackPopsNothingEarly(t *testing.T) {
	w, timer := newWheel(t, 0), new(rctimer.Timer[int])
	require.Nil(t, w.Pop(-time.Hour))
	require.Nil(t, w.Pop(time.Hour))
	w.ResetAt(timer, time.Minute)
	require.Nil(t, w.Pop(time.Second))
	require.Same(t, timer, w.Pop(time.Hour))
}

// A wheel that stepped through the 2^61 ticks would never finish.
func TestNextReachesAFarDeadlineInAFewSteps(t *testing.T) {
	const deadline = 1<<61 - 1
	w, timer := newWheel(t, 1), new(rctimer.Timer[int])
	w.ResetAt(timer, deadline)
	for range 10 {
		require.Nil(t, w.Pop(w.Next()))
	}
	require.EqualValues(t, int64(deadline), w.Next())
	require.Same(t, timer, w.Pop(deadline))
}

func TestTimerOfAnotherWheelPanics(t *testing.T) {
	const message = "rctimer: timer is armed in another wheel"
	owner, other, timer := newWheel(t, 0), newWheel(t, 0), new(rctimer.Timer[int])
	owner.ResetAt(timer, ms)
	require.PanicsWithValue(t, message, func() { other.ResetAt(timer, time.Hour) })
	require.PanicsWithValue(t, message, func() { other.Stop(timer) })
	require.Same(t, timer, owner.Pop(ms))

	other.ResetAt(timer, time.Hour)
	require.Same(t, timer, other.Pop(time.Hour))
}

func TestPushedBackTimersNeitherFireNorAllocate(t *testing.T) {
	w, timers := newWheel(t, 0), newTimers(50_000)
	var now time.Duration
	var fired int
	require.Zero(t, testing.AllocsPerRun(50, func() {
		for i := range timers {
			w.ResetAt(&timers[i], now+200*ms)
		}
		now += 20 * ms
		fired += drain(w, now)
	}))
	require.Zero(t, fired)
	for i := range timers {
		w.Stop(&timers[i])
	}
	require.Equal(t, rctimer.Never, w.Next())
}

func TestTimerIsAtMost48Bytes(t *testing.T) {
	require.LessOrEqual(t, int(unsafe.Sizeof(rctimer.Timer[*int]{})), 48)
}

func TestStoppedTimerIsNotKeptAlive(t *testing.T) {
	w := newWheel(t, 0)
	kept, dropped := new(rctimer.Timer[int]), new(rctimer.Timer[int])
	w.ResetAt(dropped, time.Hour)
	w.ResetAt(kept, time.Hour)
	w.Stop(kept)
	w.Stop(dropped)
	pointer := weak.Make(dropped)
	runtime.GC()
	require.Nil(t, pointer.Value())
	runtime.KeepAlive(w)
	runtime.KeepAlive(kept)
}

func TestMillionTimersPopOnTimeWithoutExtraMemory(t *testing.T) {
	const n = 1_000_000
	w, timers := newWheel(t, 10*us), newTimers(n)
	deadline := func(i int) time.Duration { return time.Duration(i) * 70 * us }
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for i := range timers {
		w.ResetAt(&timers[i], deadline(i))
	}
	var onTime int
	for now := w.Next(); now != rctimer.Never; now = w.Next() {
		if timer := w.Pop(now); timer != nil && now == deadline(timer.Value) {
			onTime++
		}
	}
	runtime.ReadMemStats(&after)
	require.Equal(t, n, onTime)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(n/10), "more than the runtime's own odd allocation")
}
