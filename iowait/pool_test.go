package iowait

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

func newPool(t testing.TB, capacity, maxOvertake int) *Pool {
	p, err := NewPool(PoolConfig{Capacity: capacity, MaxOvertake: maxOvertake})
	require.NoError(t, err)
	return p
}

// fullPool returns a pool whose units are all held.
func fullPool(t testing.TB, capacity, maxOvertake int) *Pool {
	p := newPool(t, capacity, maxOvertake)
	require.True(t, p.TryAcquire(capacity))
	return p
}

func TestBadConfigIsRefused(t *testing.T) {
	_, err := NewPool(PoolConfig{})
	require.EqualError(t, err, "iowait: PoolConfig.Capacity is 0, want at least 1")
	_, err = NewPool(PoolConfig{Capacity: 1, MaxOvertake: -1})
	require.EqualError(t, err, "iowait: PoolConfig.MaxOvertake is -1, want at least 0")
}

func TestMisusePanicsAndLeavesThePoolUsable(t *testing.T) {
	p, other, foreign := newPool(t, 4, 0), fullPool(t, 1, 0), newCounted()
	require.True(t, p.TryAcquire(1))
	foreign.queue(t, other, 1)
	for _, negative := range []func(){
		func() { p.TryAcquire(-1) },
		func() { p.TryAcquireUpTo(-1) },
		func() { _ = p.Acquire(t.Context(), -1) },
		func() { _, _ = p.AcquireUpTo(t.Context(), -1) },
		func() { p.Release(-1) },
		func() { p.SetCapacity(-1) },
	} {
		require.PanicsWithValue(t, "iowait: negative count", negative)
	}
	require.PanicsWithValue(t, "iowait: Release of 2 with 1 held", func() { p.Release(2) })
	require.PanicsWithValue(t, "iowait: Poll for less than 1", func() { _, _ = p.Poll(new(Request), 0) })
	require.PanicsWithValue(t, foreignRequest, func() { _, _ = p.Poll(&foreign.Request, 1) })
	require.PanicsWithValue(t, foreignRequest, func() { p.Cancel(&foreign.Request) })
	require.Equal(t, PoolStats{Capacity: 4, Held: 1}, p.Stats())
}

func TestZeroNeverWaits(t *testing.T) {
	p := fullPool(t, 1, 0)
	newCounted().queue(t, p, 1)
	require.True(t, p.TryAcquire(0))
	require.Zero(t, p.TryAcquireUpTo(0))
	require.NoError(t, p.Acquire(t.Context(), 0))
	got, err := p.AcquireUpTo(t.Context(), 0)
	require.NoError(t, err)
	require.Zero(t, got)
	p.Release(0)
	require.Equal(t, PoolStats{Capacity: 1, Held: 1, Waiting: 1, Waits: 1}, p.Stats())
	p.Close()
	require.False(t, p.TryAcquire(0))
}

func TestTooLargeFailsAtOnce(t *testing.T) {
	p := newPool(t, 10, 0)
	require.ErrorIs(t, p.Acquire(t.Context(), 11), ErrTooLarge)
	_, err := p.Poll(new(Request), 11)
	require.ErrorIs(t, err, ErrTooLarge)
	require.False(t, p.TryAcquire(11))
	require.True(t, p.TryAcquire(10))
}

func TestLoweredCapacityGrantsNothingUntilItFits(t *testing.T) {
	p := fullPool(t, 65_535, 0)
	p.SetCapacity(10)
	p.Release(40_000)
	require.Zero(t, p.TryAcquireUpTo(100))
	p.Release(25_526)
	require.Equal(t, 1, p.TryAcquireUpTo(100))
}

func TestSetCapacityFailsOrServesWaiters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := fullPool(t, 10, 0)
		small, large, last := start(t.Context(), p, 2), start(t.Context(), p, 6), start(t.Context(), p, 5)
		p.SetCapacity(5)
		require.Equal(t, []error{errWaiting, ErrTooLarge, errWaiting}, outcomes(small, large, last))
		p.SetCapacity(17)
		require.Equal(t, []error{nil, nil}, outcomes(small, last))
	})
}

func TestCloseFailsEveryone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := fullPool(t, 1, 0)
		var calls []*call
		for range 30 {
			calls = append(calls, start(t.Context(), p, 1))
		}
		p.Close()
		p.Release(1)
		p.SetCapacity(5)
		p.Close()
		for _, err := range outcomes(append(calls, start(t.Context(), p, 1))...) {
			require.ErrorIs(t, err, ErrClosed)
		}
		require.False(t, p.TryAcquire(1))
		require.Equal(t, PoolStats{Capacity: 5, Waits: 30}, p.Stats())
	})
}

// The cases are in interleave_test.go. They need the package built another way.
func TestEveryInterleavingOfSmallCases(t *testing.T) {
	goTool, err := exec.LookPath("go")
	if err != nil || testing.Short() {
		t.Skip("needs the go command, and some seconds")
	}
	for _, file := range []string{"interleave_test.go", "sync_test.go"} {
		_, err := os.Stat(file) // tells the test cache that the result depends on it
		require.NoError(t, err)
	}
	out, err := exec.CommandContext(t.Context(), goTool, "test", "-vet=off", "-tags=interleave", "-run=^TestInterleavings", "-v").CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Contains(t, string(out), "--- PASS: TestInterleavings/")
}

// A lost wake-up shows as a deadlock of the bubble.
func TestStress(t *testing.T) {
	for _, maxOvertake := range []int{0, 2, 100} {
		t.Run(fmt.Sprint("overtake=", maxOvertake), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const most, workers, turns = 6, 32, 500
				p := newPool(t, most, maxOvertake)
				var inUse, excess, done atomic.Int64
				var wg sync.WaitGroup
				for seed := range uint64(workers) {
					wg.Go(func() {
						rng := rand.New(rand.NewPCG(seed, 0))
						for range turns {
							got := randomCall(t, p, rng, most)
							if inUse.Add(int64(got)) > most {
								excess.Add(1)
							}
							runtime.Gosched()
							inUse.Add(-int64(got))
							p.Release(got)
							if done.Add(1) == workers*turns*9/10 {
								p.Close()
							}
						}
					})
				}
				wg.Wait()
				require.Zero(t, excess.Load())
				require.Zero(t, p.Stats().Held)
				require.Zero(t, p.Stats().Waiting)
			})
		})
	}
}

// randomCall calls p in one of its many ways, and returns what it got.
func randomCall(t *testing.T, p *Pool, rng *rand.Rand, most int) (got int) {
	ctx, n := t.Context(), 1+rng.IntN(3)
	if rng.IntN(4) == 0 {
		var cancel func()
		ctx, cancel = context.WithCancel(ctx)
		go cancel()
	}
	var err error
	switch rng.IntN(8) {
	case 0:
		p.SetCapacity(1 + rng.IntN(most))
	case 1:
		got = p.TryAcquireUpTo(n)
	case 2:
		got, err = p.AcquireUpTo(ctx, n)
	case 3, 4:
		b := newBell()
		r := &Request{Ready: b.ring}
		for got == 0 && err == nil && ctx.Err() == nil {
			if got, err = p.Poll(r, n); got == 0 && err == nil {
				b.wait(ctx.Done())
			}
		}
		p.Cancel(r)
	default:
		if err = p.Acquire(ctx, n); err == nil {
			got = n
		}
	}
	if err != nil && !errors.Is(err, ErrClosed) && !errors.Is(err, ErrTooLarge) && !errors.Is(err, ctx.Err()) {
		t.Errorf("unexpected error: %v", err)
	}
	return got
}
