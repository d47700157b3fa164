package sendloop_test

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/sendloop"
)

// finished reports whether Wait would return nil at once.
func finished(f *sendloop.Flow) bool {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return f.Wait(ctx) == nil
}

func TestCloseDropsAQueuedTurn(t *testing.T) {
	r := newRecorder(t, 1)
	backlogged, woken, idle := r.flow("A", sendloop.More), r.flow("b", sendloop.Idle), r.flow("c", sendloop.Idle)
	kick(backlogged, woken, r.flow("d", sendloop.Idle))
	require.Equal(t, "A", r.poll(1))
	for _, f := range []*sendloop.Flow{backlogged, woken, idle} {
		require.False(t, finished(f))
		f.Close()
		require.True(t, finished(f), "Wait needs no worker")
		f.Close()
		f.Kick()
	}
	require.Equal(t, "d", r.poll(1))
	require.False(t, r.Poll())
	require.Equal(t, sendloop.Stats{Turns: 2, Expired: 1}, r.Stats())
}

func TestCloseEndsARunningTurn(t *testing.T) {
	for _, last := range []string{"a", "aa", "aaaaa"} {
		r := newRecorder(t, 100)
		f := r.flow("a", sendloop.More, func(f *sendloop.Flow) {
			if f.Kick(); r.sent == last {
				f.Close()
				require.False(t, finished(f))
			}
		})
		f.Kick()
		require.Equal(t, last, r.poll(9))
		require.True(t, finished(f))
		require.Equal(t, sendloop.Stats{Turns: 1}, r.Stats())
	}
}

func TestCloseAsTheSliceRunsOut(t *testing.T) {
	var c clock
	var f *sendloop.Flow
	s := newScheduler(t, sendloop.Config{Now: func() time.Duration {
		if c.t > 100*µs {
			f.Close()
		}
		return c.t
	}})
	sender, began := c.endless(steady(10 * µs))
	f = s.NewFlow(sender)
	f.Kick()
	require.True(t, s.Poll())
	require.False(t, s.Poll())
	require.Len(t, *began, 11)
	require.True(t, finished(f))
}

func TestWaitOutlastsTheLastSend(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRecorder(t, 100)
		startWorkers(t, r.Scheduler, 1)
		f := r.flow("a", sendloop.More, func(*sendloop.Flow) { time.Sleep(time.Minute) })
		f.Kick()
		synctest.Wait()
		var returned atomic.Int32
		for range 3 {
			go func() {
				if f.Wait(t.Context()) == nil {
					returned.Add(1)
				}
			}()
		}
		f.Close()

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, f.Wait(ctx), context.DeadlineExceeded)
		require.Zero(t, returned.Load())
		time.Sleep(time.Minute)
		require.EqualValues(t, 3, returned.Load())
	})
}

func TestNothingIsKeptAlive(t *testing.T) {
	s := newScheduler(t, sendloop.Config{MaxSends: 1})
	start := func() (*sendloop.Flow, weak.Pointer[[4]burst]) {
		b := &[4]burst{{left: 2}} // too large to share an allocation
		f := s.NewFlow(&b[0])
		f.Kick()
		return f, weak.Make(b)
	}
	neighbour, _ := start()
	_, idle := start()
	for s.Poll() {
	}
	queued, closed := start()
	queued.Close()

	runtime.GC()
	require.Nil(t, idle.Value(), "the sender of an idle flow that was dropped")
	require.Nil(t, closed.Value(), "the sender of a flow that was closed in line")
	runtime.KeepAlive(neighbour)
	runtime.KeepAlive(queued)
}
