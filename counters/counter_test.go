package counters_test

import (
	"math"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/counters"
)

func TestZeroCounterIsReady(t *testing.T) {
	var c counters.Counter
	c.Add(1 << 40)
	c.Shard().Add(2)
	require.Equal(t, uint64(1<<40+2), c.Load())
}

func TestLoadIsExactAcrossTheWrap(t *testing.T) {
	var s counters.Set
	c := s.Counter("c", "")
	c.Add(math.MaxUint64)
	before := s.Reset()
	c.Add(3)
	require.EqualValues(t, 3, c.Load())
	require.EqualValues(t, 3, s.Snapshot().Sub(before).Get("c"))
	require.EqualValues(t, 3, s.Reset().Get("c"))
}

// Sixteen writers add a million each. Half use shards, which they keep replacing.
func TestResetLosesNoAdd(t *testing.T) {
	var s counters.Set
	c := s.Counter("c", "")
	var writers sync.WaitGroup
	for w := range 16 {
		writers.Go(func() {
			for range 100 {
				h := c.Shard()
				add := [...]func(uint64){c.Add, h.Add}[w%2]
				for range 10_000 {
					add(1)
				}
				h.Close()
			}
		})
	}
	var cleared uint64
	during(writers.Wait, func() { cleared += s.Reset().Get("c") })
	require.EqualValues(t, 16_000_000, cleared+s.Reset().Get("c"))
}

func TestAddAndLoadDoNotAllocate(t *testing.T) {
	var s counters.Set
	c := s.Counter("c", "")
	open, closed := c.Shard(), c.Shard()
	closed.Close()
	require.Zero(t, testing.AllocsPerRun(100, func() {
		s.Counter("c", "").Add(1)
		open.Add(1)
		closed.Add(1)
		c.Load()
		s.Each(func(string, string, uint64, bool) {})
	}))
}
