package tidflow_test

import (
	"math"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/internal/vectors"
	"github.com/sendpath/sendpath/tidflow"
)

type (
	table = tidflow.Table[int]
	claim = tidflow.Claim[int]
)

const (
	mtu     = 4096
	gbit100 = 100e9
	longest = time.Duration(1<<62 - 1)
)

// newClaims returns n idle claims whose values are their indexes.
func newClaims(n int) []claim {
	claims := make([]claim, n)
	for i := range claims {
		claims[i].Value = i
	}
	return claims
}

// newTable returns a table in which n claims have asked for a flow, in order.
func newTable(t testing.TB, config tidflow.Config, n int) (*table, []claim) {
	t.Helper()
	tb, err := tidflow.NewTable[int](config)
	require.NoError(t, err)
	claims := newClaims(n)
	for i := range claims {
		tb.Acquire(&claims[i], mtu)
	}
	return tb, claims
}

// held returns the flow that c must hold.
func held(t *testing.T, tb *table, c *claim) tidflow.Flow {
	t.Helper()
	f, ok := tb.Acquire(c, mtu)
	require.True(t, ok)
	return f
}

func TestFlowsAreGrantedInOrderOfArrival(t *testing.T) {
	tb, claims := newTable(t, tidflow.Config{}, 100)
	for i := range 32 {
		require.Equal(t, i, held(t, tb, &claims[i]).Index)
	}
	for i := range 100 - 32 {
		require.Same(t, &claims[32+i], tb.Release(&claims[i]))
		f, ok := tb.Acquire(&claims[i], mtu)
		require.False(t, ok, "jumped the queue")
		require.Zero(t, f)
		require.Equal(t, 100-32, tb.Position(&claims[i]))
	}
}

// However often its peer is told to retry, a claim is served in its turn.
func TestAskingAgainKeepsThePlaceOrTheFlow(t *testing.T) {
	tb, claims := newTable(t, tidflow.Config{Flows: 1}, 3)
	f := held(t, tb, &claims[0])
	for range 10 {
		tb.Acquire(&claims[2], mtu)
		tb.Acquire(&claims[1], mtu)
		require.Equal(t, 1, tb.Position(&claims[1]))
		require.Equal(t, f, held(t, tb, &claims[0]))
	}
	require.Same(t, &claims[1], tb.Release(&claims[0]))
}

func TestReleaseOfAnIdleClaimDoesNothing(t *testing.T) {
	tb, claims := newTable(t, tidflow.Config{Flows: 1}, 3)
	tb.Release(&claims[0])
	require.Nil(t, tb.Release(&claims[0]))
	require.Nil(t, tb.Release(new(claim)))
	require.Equal(t, 1, tb.Position(&claims[2]))
}

func TestPositionIsTheTrueRankAfterCancels(t *testing.T) {
	var tb *table
	var claims []claim
	var scenario, step string
	var holder *claim
	for _, row := range vectors.Read(t, "testdata/tid_position.csv") {
		if row.Text("scenario") != scenario {
			scenario, step = row.Text("scenario"), ""
			tb, claims = newTable(t, tidflow.Config{Flows: 1}, 1)
			holder, claims = &claims[0], newClaims(5)
		}
		named := func(column string) *claim { return &claims[row.Text(column)[0]-'A'] }
		if row.Text("step") != step {
			step = row.Text("step")
			switch row.Text("op") { // a claim that waits for something else is idle here
			case "enqueue":
				tb.Acquire(named("actor"), mtu)
			case "cancel":
				require.Nil(t, tb.Release(named("actor")))
			case "grant":
				holder = tb.Release(holder)
				require.Same(t, named("actor"), holder)
			}
		}
		if row.Text("waiter") == "" {
			require.Zero(t, tb.Position(named("actor")))
		} else {
			require.Equal(t, row.Int("true_position"), tb.Position(named("waiter")), "%s, step %s", scenario, step)
		}
	}
}

func TestHintIsExact(t *testing.T) {
	for _, row := range vectors.Read(t, "testdata/tid_rnr.csv") {
		// The head waits for one generation. Make that to_seg segments, as 64 × to_seg
		// packets, if an int can count them.
		packets := 64 * row.Int64("to_seg")
		if packets == 0 || packets > math.MaxInt {
			continue
		}
		tb, claims := newTable(t, tidflow.Config{Flows: 1, FlowPackets: int(packets), LinkRate: row.Int64("link_mbps") * 1e6}, 2)
		require.EqualValues(t, row.Int64("exact_ns"), tb.RetryAfter(&claims[1]))
	}
}

func TestHintFollowsTheLatestMTU(t *testing.T) {
	tb, claims := newTable(t, tidflow.Config{Flows: 1, LinkRate: 8e9}, 4) // a byte a nanosecond
	for _, mtu := range []int{64, 1500, 4096, 8192} {
		tb.Acquire(&claims[3], mtu)
		require.EqualValues(t, 3*2048*mtu, tb.RetryAfter(&claims[3]))
	}
}

func TestHintIsPositiveOnlyWhileQueued(t *testing.T) {
	for _, rate := range []int64{0, 1, gbit100, math.MaxInt64} {
		tb, claims := newTable(t, tidflow.Config{Flows: 1, LinkRate: rate, Now: func() time.Duration { return 0 }}, 3)
		require.Positive(t, tb.RetryAfter(&claims[2]))
		tb.Release(&claims[0])
		require.Zero(t, tb.RetryAfter(&claims[0]))
		require.Zero(t, tb.RetryAfter(&claims[1]))
		require.Positive(t, tb.RetryAfter(&claims[2]))
	}
}

func TestHintSaturates(t *testing.T) {
	tb, claims := newTable(t, tidflow.Config{Flows: 1, FlowPackets: math.MaxInt, LinkRate: 1}, 2)
	for _, mtu := range []int{1, math.MaxInt} {
		tb.Acquire(&claims[1], mtu)
		require.Equal(t, longest, tb.RetryAfter(&claims[1]))
	}
}

func TestReserveStopsAtTheEndOfAGeneration(t *testing.T) {
	tb, claims := newTable(t, tidflow.Config{Flows: 1}, 2)
	reserve := func(c *claim, packets, wantFirst int, wantOK bool) {
		t.Helper()
		first, ok := tb.Reserve(c, packets)
		require.Equal(t, wantOK, ok)
		require.Equal(t, wantFirst, first)
	}
	reserve(&claims[0], 2000, 0, true)
	reserve(&claims[0], 49, 0, false)
	held(t, tb, &claims[0])
	reserve(&claims[0], 48, 2000, true)
	reserve(&claims[0], 1, 0, false)

	reserve(tb.Release(&claims[0]), 2048, 0, true)
	tb.Acquire(&claims[0], mtu)
	reserve(tb.Release(&claims[1]), 1, 0, true)
}

// Linux keeps the last sequence number of a generation for itself.
func TestSegmentsInAGenerationMatchLinux(t *testing.T) {
	for _, row := range vectors.Read(t, "testdata/flow_weight.csv") {
		if packets := row.Int("packets_per_segment"); packets <= 2047 {
			tb, claims := newTable(t, tidflow.Config{FlowPackets: 2047}, 1)
			segments := -1
			for ok := true; ok; segments++ {
				_, ok = tb.Reserve(&claims[0], packets)
			}
			require.Equal(t, row.Int("segments_per_generation"), segments)
		}
	}
}

func TestStaleFlowIsNotCurrent(t *testing.T) {
	tb, claims := newTable(t, tidflow.Config{Flows: 1}, 2)
	first := held(t, tb, &claims[0])
	require.True(t, tb.Current(first))

	second := held(t, tb, tb.Release(&claims[0]))
	require.False(t, tb.Current(first))
	require.True(t, tb.Current(second))

	tb.Release(&claims[1])
	require.False(t, tb.Current(second))
	require.False(t, tb.Current(tidflow.Flow{Generation: second.Generation + 1}))

	require.True(t, tb.Current(held(t, tb, &claims[1])))
	require.False(t, tb.Current(second))
}

func TestCurrentTakesAnyValue(t *testing.T) {
	tb, _ := newTable(t, tidflow.Config{}, 1)
	require.False(t, tb.Current(tidflow.Flow{}))
	for _, index := range []int{math.MinInt, -1, 1, 31, 32, math.MaxInt} {
		require.False(t, tb.Current(tidflow.Flow{Index: index, Generation: 1}))
	}
}

func TestMistakesPanicAndChangeNothing(t *testing.T) {
	tb, claims := newTable(t, tidflow.Config{Flows: 1}, 2)
	other, _ := newTable(t, tidflow.Config{}, 0)
	holder, queued := &claims[0], &claims[1]
	for message, mistakes := range map[string][]func(){
		"Acquire with an MTU below 1": {func() { tb.Acquire(new(claim), 0) }},
		"claim is in use in another table": {
			func() { other.Acquire(queued, mtu) }, func() { other.Release(holder) },
		},
		"Reserve without a flow": {
			func() { tb.Reserve(queued, 1) }, func() { tb.Reserve(new(claim), 1) }, func() { other.Reserve(holder, 1) },
		},
		"Reserve of packets outside 1 to Config.FlowPackets": {
			func() { tb.Reserve(holder, 0) }, func() { tb.Reserve(holder, 2049) },
		},
	} {
		for _, mistake := range mistakes {
			require.PanicsWithValue(t, "tidflow: "+message, mistake)
		}
	}
	require.Zero(t, other.Position(queued))
	require.Same(t, queued, tb.Release(holder))
	require.Nil(t, tb.Release(queued))
	held(t, other, queued)
}

func TestReleasedClaimIsNotKeptAlive(t *testing.T) {
	tb, _ := newTable(t, tidflow.Config{Flows: 1}, 2)
	c := new(claim)
	for range 100 { // enough for the queue to close its holes
		next := new(claim)
		tb.Acquire(next, mtu)
		tb.Release(c)
		released := weak.Make(c)
		c = next
		runtime.GC()
		require.Nil(t, released.Value())
	}
	runtime.KeepAlive(tb)
}

// The head stays while the claims behind it come and go, and then all move up.
func TestSteadyStateDoesNotAllocate(t *testing.T) {
	for _, rate := range []int64{0, gbit100} {
		tb, claims := newTable(t, tidflow.Config{LinkRate: rate}, 1000)
		require.Zero(t, testing.AllocsPerRun(20, func() {
			for i := range 5000 {
				c := &claims[100+i%900]
				tb.Release(c)
				tb.Acquire(c, mtu)
				tb.RetryAfter(c)
			}
			for i := range claims {
				tb.Release(&claims[i])
			}
			for i := range claims {
				if f, ok := tb.Acquire(&claims[i], mtu); ok && tb.Current(f) {
					tb.Reserve(&claims[i], 64)
				}
			}
		}))
	}
}

func TestMillionClaimsKeepTheirRanksInProportionalMemory(t *testing.T) {
	for _, n := range []int{100_000, 1_000_000} {
		tb, holders := newTable(t, tidflow.Config{Flows: 1, LinkRate: gbit100}, 1)
		claims := newClaims(n)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for i := range claims {
			tb.Acquire(&claims[i], mtu)
		}
		runtime.ReadMemStats(&after)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, 34*uint64(n), "bytes allocated in all")

		for i := 1; i < n; i += 2 {
			tb.Release(&claims[i])
		}
		holder := &holders[0]
		for i := 0; i < n; i += 2 {
			if position := tb.Position(&claims[n-2]); position != (n-i)/2 {
				t.Fatalf("the last of %d is at %d", (n-i)/2, position)
			}
			if holder = tb.Release(holder); holder != &claims[i] {
				t.Fatalf("claim %d was passed over", i)
			}
		}
	}
}
