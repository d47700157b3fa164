package iowait

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// A call is an Acquire on a goroutine of its own, in a synctest bubble.
type call struct{ err error }

var errWaiting = errors.New("still waiting")

// start returns once the call has ended or is queued.
func start(ctx context.Context, p *Pool, n int) *call {
	c := &call{errWaiting}
	go func() { c.err = p.Acquire(ctx, n) }()
	synctest.Wait()
	return c
}

func outcomes(calls ...*call) (errs []error) {
	synctest.Wait()
	for _, c := range calls {
		errs = append(errs, c.err)
	}
	return errs
}

// A stalled context, once stall is locked, holds up a woken sleeper before it
// can look at the pool, as a busy machine would.
type stalled struct {
	context.Context
	stall sync.Mutex
}

func (c *stalled) Err() error {
	c.stall.Lock()
	defer c.stall.Unlock()
	return c.Context.Err()
}

func TestReleaserCannotTakeBackAheadOfAWaiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := fullPool(t, 1, 0)
		waiter := start(t.Context(), p, 1)
		p.Release(1)
		require.False(t, p.TryAcquire(1))
		require.Equal(t, []error{nil}, outcomes(waiter))
	})
}

func TestSmallRequestsCannotStarveALargeOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := fullPool(t, 4, 0)
		large, small := start(t.Context(), p, 4), start(t.Context(), p, 1)
		for range 4 {
			require.Equal(t, []error{errWaiting, errWaiting}, outcomes(large, small))
			p.Release(1)
			require.False(t, p.TryAcquire(1))
		}
		require.Equal(t, []error{nil, errWaiting}, outcomes(large, small))
		p.Release(4)
		require.Equal(t, []error{nil}, outcomes(small))
	})
}

func TestEachHeadIsPassedAtMostMaxOvertakeTimes(t *testing.T) {
	for _, k := range []int{1, 16, maxTakes, maxTakes + 1, 200} {
		synctest.Test(t, func(t *testing.T) {
			p := fullPool(t, 1, k)
			contexts := []*stalled{{Context: t.Context()}, {Context: t.Context()}}
			calls := []*call{start(contexts[0], p, 1), start(contexts[1], p, 1)}
			for i, ctx := range contexts {
				ctx.stall.Lock()
				passed := 0
				for p.Release(1); passed <= k && p.TryAcquire(1); p.Release(1) {
					if passed++; passed == 3 {
						p.Stats() // taking the lock must not disturb the count
					}
				}
				ctx.stall.Unlock()
				require.Equal(t, k, passed)
				require.Equal(t, []error{nil}, outcomes(calls[i]))
			}
		})
	}
}

func TestOvertakenSleeperKeepsItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, ctx := fullPool(t, 1, 5), &stalled{Context: t.Context()}
		first, second := start(ctx, p, 1), start(t.Context(), p, 1)
		ctx.stall.Lock()
		p.Release(1)
		overtook := p.TryAcquire(1)
		ctx.stall.Unlock()
		require.True(t, overtook)
		require.Equal(t, []error{errWaiting, errWaiting}, outcomes(first, second))
		p.Release(1)
		require.Equal(t, []error{nil, errWaiting}, outcomes(first, second))
		p.Close()
	})
}

func TestDoneContextNeverAcquires(t *testing.T) {
	p := newPool(t, 1, 0)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, p.Acquire(ctx, 1), context.Canceled)
	got, err := p.AcquireUpTo(ctx, 1)
	require.ErrorIs(t, err, context.Canceled)
	require.Zero(t, got)
	require.Equal(t, PoolStats{Capacity: 1}, p.Stats())
}

func TestCancelledHeadServesWhoeverFits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := fullPool(t, 3, 0)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		head, a, b := start(ctx, p, 3), start(t.Context(), p, 1), start(t.Context(), p, 1)
		p.Release(2)
		time.Sleep(time.Second)
		require.Equal(t, []error{context.DeadlineExceeded, nil, nil}, outcomes(head, a, b))
		p.Release(3)
		require.Equal(t, PoolStats{Capacity: 3, Waits: 3}, p.Stats(), "the cancelled call is gone")
	})
}

func TestCancellationReachesEveryWaiterOfItsContext(t *testing.T) {
	for served := 0; served < 60; served += 7 {
		synctest.Test(t, func(t *testing.T) {
			p := fullPool(t, 100, 0)
			ctx, cancel := context.WithCancel(t.Context())
			contexts := []context.Context{ctx, ctx, t.Context(), context.Background()}
			var calls []*call
			var want []error
			for i := range 60 {
				ctx := contexts[i%4]
				calls = append(calls, start(ctx, p, 1))
				want = append(want, []error{context.Canceled, errWaiting}[i%4/2])
			}
			p.Release(served)
			clear(want[:served])
			synctest.Wait()
			cancel()
			require.Equal(t, want, outcomes(calls...))
			p.Close()
		})
	}
}

func TestSleeperWokenOutOfTurnTakesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := fullPool(t, 100, 0)
		for range minCrowd {
			start(t.Context(), p, 1)
		}
		large, last := start(t.Context(), p, 50), start(t.Context(), p, 1)
		p.Release(minCrowd + 1) // the last is woken to watch the context
		require.Equal(t, []error{errWaiting, errWaiting}, outcomes(large, last))
		p.Close()
	})
}

func TestCancelRacingReleaseLeaksNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t, 1, 0)
		for range 10_000 {
			require.True(t, p.TryAcquire(1))
			ctx, cancel := context.WithCancel(t.Context())
			c := start(ctx, p, 1)
			go cancel()
			p.Release(1)
			if outcomes(c)[0] == nil {
				p.Release(1)
			}
			require.Zero(t, p.Stats().Held)
		}
	})
}

func TestUpToWaitsForOneAndTakesWhatIsFree(t *testing.T) {
	for maxOvertake := range 2 {
		synctest.Test(t, func(t *testing.T) {
			p := newPool(t, 10, maxOvertake)
			for _, c := range []struct{ ask, release, want int }{{4, 0, 4}, {99, 0, 6}, {99, 3, 3}, {2, 5, 2}} {
				time.AfterFunc(time.Second, func() { p.Release(c.release) })
				got, err := p.AcquireUpTo(t.Context(), c.ask)
				require.NoError(t, err)
				require.Equal(t, c.want, got)
			}
			require.Equal(t, 7, p.Stats().Held)
		})
	}
}

func TestAcquireInterruptedByAPanickingReadyHoldsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, behind := fullPool(t, 2, 1), newCounted()
		behind.Ready = func() { panic("broken") }
		var recovered any
		go func() {
			defer func() { recovered = recover() }()
			_ = p.Acquire(t.Context(), 1)
		}()
		synctest.Wait()
		behind.queue(t, p, 1)
		p.Release(2)
		synctest.Wait()
		require.Equal(t, "broken", recovered)
		behind.collects(t, p, 1)
		require.Equal(t, 1, p.Stats().Held)
	})
}

func TestAcquireDoesNotAllocate(t *testing.T) {
	skipIfSparesAreDropped(t)
	for _, maxOvertake := range []int{0, 16} {
		p := fullPool(t, 1, maxOvertake)
		turn := func() bool {
			if p.Acquire(t.Context(), 1) != nil {
				return false
			}
			p.Release(1)
			return true
		}
		var wg sync.WaitGroup
		for range 20 {
			wg.Go(func() {
				for turn() {
					continue
				}
			})
		}
		for p.Stats().Waiting < 20 {
			runtime.Gosched()
		}
		p.Release(1)
		require.Zero(t, testing.AllocsPerRun(1000, func() { turn() }))
		p.Close()
		wg.Wait()
	}
}
