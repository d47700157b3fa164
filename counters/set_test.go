package counters_test

import (
	"expvar"
	"fmt"
	"maps"
	"math"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/counters"
)

var _ expvar.Var = new(counters.Set)

type values = map[string]uint64

func valuesOf(s counters.Snapshot) values { return maps.Collect(s.All()) }

func constant(n uint64) func() uint64 { return func() uint64 { return n } }

// during calls each of fs again and again, on a goroutine of its own, until work returns.
func during(work func(), fs ...func()) {
	var done atomic.Bool
	var wg sync.WaitGroup
	for _, f := range fs {
		wg.Go(func() {
			for !done.Load() {
				f()
				runtime.Gosched()
			}
		})
	}
	work()
	done.Store(true)
	wg.Wait()
}

func TestSameNameGivesSameCounter(t *testing.T) {
	var s counters.Set
	require.Same(t, s.Counter("a", "one"), s.Counter("a", "two"))
	require.NotSame(t, s.Counter("a", ""), s.Counter("A", ""))
}

func TestMisuseOfANamePanics(t *testing.T) {
	var s counters.Set
	s.Counter("c", "").Add(1)
	s.Func("f", "", constant(2))
	s.Gauge("g", "", constant(3))
	for _, name := range []string{"c", "f", "g"} {
		message := fmt.Sprintf("counters: the name %q is already in use", name)
		require.PanicsWithValue(t, message, func() { s.Func(name, "", constant(0)) })
		require.PanicsWithValue(t, message, func() { s.Gauge(name, "", constant(0)) })
		if name != "c" {
			require.PanicsWithValue(t, message, func() { s.Counter(name, "") })
		}
	}
	require.PanicsWithValue(t, `counters: "n" has a nil read function`, func() { s.Func("n", "", nil) })
	require.Equal(t, values{"c": 1, "f": 2, "g": 3}, valuesOf(s.Snapshot()))
}

func TestResetClearsCountsAndLeavesGauges(t *testing.T) {
	var s counters.Set
	c := s.Counter("c", "")
	c.Add(1)
	c.Shard().Add(2)
	s.Func("f", "", constant(4))
	s.Gauge("g", "", constant(5))
	require.Equal(t, values{"c": 3, "f": 4, "g": 5}, valuesOf(s.Reset()))
	require.Equal(t, values{"c": 0, "f": 0, "g": 5}, valuesOf(s.Snapshot()))
	require.Zero(t, c.Load())
}

func TestEachIgnoresReset(t *testing.T) {
	var s counters.Set
	s.Gauge("g", "level", constant(3))
	s.Func("f", "total", constant(2))
	s.Counter("c", "first").Add(1)
	s.Counter("c", "second")
	s.Reset()
	var got []string
	s.Each(func(name, help string, value uint64, gauge bool) {
		got = append(got, fmt.Sprintf("%s %s %d %t", name, help, value, gauge))
	})
	require.Equal(t, []string{"c first 1 false", "f total 2 false", "g level 3 true"}, got)
}

func TestFuncBelowItsBaselineReadsZero(t *testing.T) {
	var s counters.Set
	total := uint64(math.MaxUint64)
	s.Func("f", "", func() uint64 { return total })
	before := s.Reset()
	total = 10
	require.Zero(t, s.Snapshot().Get("f"))
	require.Zero(t, s.Snapshot().Sub(before).Get("f"))
	require.Zero(t, s.Reset().Get("f"))
	total = 12
	require.EqualValues(t, 2, s.Snapshot().Get("f"), "Reset takes the lower baseline")
}

func TestOvertakenResetCountsNothingTwice(t *testing.T) {
	var s counters.Set
	var total, cleared uint64
	s.Func("f", "", func() uint64 {
		if total == 0 { // the first Reset reads 10, and a second clears 15 before it goes on
			total = 15
			cleared = s.Reset().Get("f")
			return 10
		}
		return total
	})
	first := s.Reset().Get("f")
	require.EqualValues(t, 15, first+cleared+s.Snapshot().Get("f"))
}

func TestRemovedNameStartsAfresh(t *testing.T) {
	var s counters.Set
	s.Remove("unknown")
	old := s.Counter("c", "")
	old.Add(5)
	before := s.Snapshot()
	s.Remove("c")
	require.Empty(t, valuesOf(s.Snapshot()))
	s.Counter("c", "").Add(7)
	old.Add(1)
	require.EqualValues(t, 7, s.Snapshot().Get("c"))
	require.EqualValues(t, 7, s.Snapshot().Sub(before).Get("c"))
	require.EqualValues(t, 6, old.Load())
}

func TestRemovedFuncIsNotKeptAlive(t *testing.T) {
	var s counters.Set
	conn := new([8]uint64)
	s.Func("f", "", func() uint64 { return conn[0] })
	ref, snap := weak.Make(conn), s.Snapshot()
	s.Remove("f")
	runtime.GC()
	require.Nil(t, ref.Value())
	runtime.KeepAlive(snap)
	runtime.KeepAlive(&s)
}

func TestCallbacksMayUseTheSet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // also fails if a goroutine is left
		var s counters.Set
		s.Gauge("g", "", func() uint64 { return s.Counter("c", "").Load() })
		s.Counter("c", "").Add(4)
		require.EqualValues(t, 4, s.Snapshot().Get("g"))
		require.EqualValues(t, 4, s.Reset().Get("g"))
		s.Each(func(name, _ string, _ uint64, _ bool) { s.Remove(name) })
		require.Equal(t, `{"c":0}`, s.String())
	})
}

func TestPanicInReadLosesNoCount(t *testing.T) {
	var s counters.Set
	s.Counter("a", "").Add(1)
	s.Func("b", "", constant(2))
	s.Gauge("c", "", func() uint64 { panic("boom") })
	require.PanicsWithValue(t, "boom", func() { s.Reset() })
	require.PanicsWithValue(t, "boom", func() { s.Snapshot() })
	s.Remove("c")
	require.Equal(t, values{"a": 1, "b": 2}, valuesOf(s.Reset()))
}

func TestStress(t *testing.T) {
	var s counters.Set
	var total, clearedC, clearedF atomic.Uint64
	var fell atomic.Bool
	c := s.Counter("c", "")
	s.Func("f", "", func() uint64 {
		defer runtime.Gosched() // let another Reset overtake
		return total.Load()
	})
	reset := func() {
		snap := s.Reset()
		clearedC.Add(snap.Get("c"))
		clearedF.Add(snap.Get("f"))
	}
	churn := func() {
		s.Counter("d", "").Shard().Add(1)
		s.Remove("d")
	}
	exported := values{}
	export := func() {
		s.Each(func(name, _ string, value uint64, _ bool) {
			fell.CompareAndSwap(false, name != "d" && value < exported[name])
			exported[name] = value
		})
	}
	const adds = 5000
	during(func() {
		for range adds {
			h := c.Shard()
			go h.Close()
			h.Add(1)
			total.Add(1)
			runtime.Gosched()
		}
	}, reset, reset, reset, churn, churn, export, func() { _ = s.String() })
	reset()
	require.EqualValues(t, adds, clearedC.Load())
	require.EqualValues(t, adds, clearedF.Load())
	require.False(t, fell.Load(), "an exported total fell")
}

func TestManyNames(t *testing.T) {
	const n = 100_000
	var s counters.Set
	for i := range n {
		s.Counter(strconv.Itoa(i), "").Add(uint64(i))
	}
	before := s.Reset()
	s.Counter("77777", "").Add(1)
	require.EqualValues(t, 77777, before.Get("77777"))
	require.EqualValues(t, 1, s.Snapshot().Sub(before).Get("77777"))
	require.EqualValues(t, 1, testing.AllocsPerRun(2, func() { s.Snapshot() }))
}

func TestMillionShards(t *testing.T) {
	const n = 1_000_000
	var c counters.Counter
	shards := make([]*counters.Shard, n)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for i := range shards {
		shards[i] = c.Shard()
		shards[i].Add(1)
	}
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(200*n))
	require.EqualValues(t, n, c.Load())
	for _, h := range shards {
		h.Close()
	}
	require.EqualValues(t, n, c.Load())
}
