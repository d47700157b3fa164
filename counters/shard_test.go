package counters_test

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/counters"
)

func TestAddAfterCloseStillCounts(t *testing.T) {
	var c counters.Counter
	h, other := c.Shard(), c.Shard()
	for i := range uint64(3) {
		h.Add(1)
		other.Add(10)
		require.Equal(t, 11*(i+1), c.Load())
		h.Close()
		require.Equal(t, 11*(i+1), c.Load())
	}
}

func TestAddDuringCloseStillCounts(t *testing.T) {
	var c counters.Counter
	var current atomic.Pointer[counters.Shard]
	current.Store(c.Shard())
	const adds = 1_000_000
	var writer sync.WaitGroup
	writer.Go(func() {
		for range adds {
			current.Load().Add(1)
		}
	})
	var last uint64
	var fell atomic.Bool
	during(writer.Wait,
		func() {
			for range 100 {
				current.Swap(c.Shard()).Close()
			}
		},
		func() {
			n := c.Load()
			fell.CompareAndSwap(false, n < last)
			last = n
		})
	require.EqualValues(t, adds, c.Load())
	require.False(t, fell.Load(), "a reader saw a count in two places, or in none")
}

func TestCounterForgetsClosedShards(t *testing.T) {
	var c counters.Counter
	var shards []weak.Pointer[counters.Shard]
	for range 100 {
		shards = append(shards, weak.Make(c.Shard()))
	}
	for _, i := range rand.New(rand.NewPCG(1, 0)).Perm(len(shards)) {
		shards[i].Value().Add(1)
		shards[i].Value().Close()
	}
	runtime.GC()
	for i, h := range shards {
		require.Nil(t, h.Value(), "seed 1, shard %d", i)
	}
	require.EqualValues(t, 100, c.Load())
}

func TestShardsShareNoCacheLine(t *testing.T) {
	var c counters.Counter
	lines := map[uintptr]bool{}
	for range 100 {
		lines[uintptr(unsafe.Pointer(c.Shard()))/128] = true
	}
	require.Len(t, lines, 100)
	runtime.KeepAlive(&c)
}
