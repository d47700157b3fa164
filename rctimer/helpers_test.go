package rctimer_test

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/rctimer"
)

const (
	us = time.Microsecond
	ms = time.Millisecond
)

func seeded(seed uint64) *rand.Rand {
	return rand.New(rand.NewPCG(seed, 0))
}

func newWheel(t testing.TB, tick time.Duration) *rctimer.Wheel[int] {
	t.Helper()
	w, err := rctimer.NewWheel[int](tick)
	require.NoError(t, err)
	return w
}

// newTimers returns n timers whose values are their indexes.
func newTimers(n int) []rctimer.Timer[int] {
	timers := make([]rctimer.Timer[int], n)
	for i := range timers {
		timers[i].Value = i
	}
	return timers
}

// drain pops every timer that is due, and returns how many there were.
func drain(w *rctimer.Wheel[int], now time.Duration) (n int) {
	for w.Pop(now) != nil {
		n++
	}
	return n
}

func newService(t testing.TB, tick time.Duration) *rctimer.Service {
	t.Helper()
	s, err := rctimer.NewService(tick)
	require.NoError(t, err)
	return s
}

// start runs s until stop is called or the test ends.
func start(t testing.TB, s *rctimer.Service) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { assert.ErrorIs(t, s.Run(ctx), context.Canceled) })
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}
