package iowait

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sendpath/sendpath/internal/vectors"
	"github.com/stretchr/testify/require"
)

// parked returns a queue of n waiters whose values are their indexes.
func parked(n int) (*Queue[int], []*Waiter[int]) {
	q, ws := new(Queue[int]), make([]*Waiter[int], n)
	for i := range ws {
		ws[i] = &Waiter[int]{Value: i}
		q.Park(ws[i])
	}
	return q, ws
}

func drain(q *Queue[int]) (values []int) {
	for w := q.Pop(); w != nil; w = q.Pop() {
		values = append(values, w.Value)
	}
	return values
}

func TestFirstWokenCannotTakeEveryTurn(t *testing.T) {
	for _, n := range []int{2, 5, 6, 10, 32} {
		q, _ := parked(n)
		batch := make([]*Waiter[int], 5)
		for event := range 100 * n {
			woken := batch[:q.Wake(batch)]
			require.Equal(t, event%n, woken[0].Value, "%d senders", n)
			q.Park(woken[0])
			for _, w := range woken[1:] {
				q.ParkStarved(w)
			}
		}
	}
}

func TestNewcomersCannotStarveALongLivedWaiter(t *testing.T) {
	q, ws := parked(1001)
	for range 10 {
		require.Same(t, ws[0], q.Pop())
		q.Park(ws[0])
		for range 1000 {
			q.Remove(q.Pop())
			q.ParkStarved(new(Waiter[int])) // it has sent nothing, but has no place
		}
	}
}

func TestPlaceDecidesTheOrderNotTheCount(t *testing.T) {
	q, ws := parked(3)
	q.Pop()
	for range 300 {
		q.ParkStarved(q.Pop())
	}
	q.ParkStarved(ws[0])
	require.Equal(t, 1, ws[0].Starved())
	require.Equal(t, 300, ws[1].Starved())
	require.Equal(t, []int{0, 1, 2}, drain(q))
}

func TestStarvedNeverWraps(t *testing.T) {
	q, ws := parked(2)
	q.Pop().starved = math.MaxInt32 - 1
	for range 3 {
		q.ParkStarved(ws[0])
		require.Equal(t, math.MaxInt32, ws[0].Starved())
		require.Same(t, ws[0], q.Pop())
	}
}

func TestRemoveForgetsAWokenWaitersPlace(t *testing.T) {
	q, ws := parked(2)
	q.ParkStarved(q.Pop())
	require.False(t, q.Remove(q.Pop()))
	require.Zero(t, ws[0].Starved())
	q.ParkStarved(ws[0])
	require.Equal(t, []int{1, 0}, drain(q))
}

func TestWaiterIsNeverInTwoQueues(t *testing.T) {
	first, ws := parked(1)
	second, _ := parked(1)
	const message = "iowait: Waiter is parked in another Queue"
	require.PanicsWithValue(t, message, func() { second.Park(ws[0]) })
	require.PanicsWithValue(t, message, func() { second.ParkStarved(ws[0]) })
	require.False(t, second.Remove(ws[0]))
	require.True(t, first.Remove(ws[0]))
	second.Park(ws[0])
	require.Nil(t, first.Peek())
	require.Equal(t, 2, second.Len())
}

func TestLinuxVectors(t *testing.T) {
	// The order of every wake, in the scenarios where it differs from Linux's.
	departures := map[string][]string{
		"starved_is_lifo":            {"ABCDE", "FG"},
		"only_top_is_promoted":       {"ABCDE"},
		"most_starved_outside_batch": {"ABCDE", "F"},
		"first_woken_takes_all":      {"ABC", "BCA", "BAC", "ACB"},
		"priority_is_16":             {"AB", "AB"},
		"sdma_overtaken":             {"A", "B", "C"},
	}
	var (
		q       *Queue[string]
		waiters map[string]*Waiter[string]
		need    map[string]int
	)
	for _, row := range vectors.Read(t, "testdata/iowait.csv") {
		scenario, name, sdma := row.Text("scenario"), row.Text("waiter"), row.Text("resource") == "sdma"
		if row.Int("step") == 1 {
			q, waiters, need = new(Queue[string]), map[string]*Waiter[string]{}, map[string]int{}
		}
		switch row.Text("op") {
		case "queue":
			if waiters[name] == nil {
				waiters[name] = &Waiter[string]{Value: name}
			}
			if sdma {
				need[name] = row.Int("need")
			}
			if row.Int("pkts_sent") == 0 {
				q.ParkStarved(waiters[name])
			} else {
				q.Park(waiters[name])
			}
		case "wake":
			batch, free, woken := 5, 0, ""
			if sdma {
				batch, free = 20, row.Int("arg")
			}
			for len(woken) < batch && q.Len() > 0 && need[q.Peek().Value] <= free {
				free -= need[q.Peek().Value]
				woken += q.Pop().Value
			}
			want := strings.ReplaceAll(row.Text("woken"), " ", "")
			if rest, ok := departures[scenario]; ok {
				want, departures[scenario] = rest[0], rest[1:]
			}
			require.Equal(t, want, woken, "%s, step %s", scenario, row.Text("step"))
		}
	}
}

func TestMillionWaitersReturnInAnyOrder(t *testing.T) {
	n := million()
	q, ws := parked(n)
	require.Equal(t, n, q.Wake(ws))
	// Shuffling within blocks spares the test a cache miss at every step.
	const block = 1000
	rng := rand.New(rand.NewPCG(1, 1))
	for _, b := range rng.Perm(n / block) {
		for _, i := range rng.Perm(block) {
			q.ParkStarved(ws[b*block+i])
		}
	}
	for i, w := range ws {
		if i%3 == 2 {
			q.Remove(w)
		} else if q.Pop() != w {
			t.Fatalf("waiter %d is out of order", i)
		}
	}
	require.Zero(t, q.Len())
}

func TestPopTakesLogarithmicSteps(t *testing.T) {
	const log2n = 13
	q, ws := parked(1 << log2n)
	q.Wake(ws)
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(ws)) {
		q.ParkStarved(ws[i])
	}
	steps := 0
	for ; q.Len() > 0; q.Pop() {
		for w := q.Peek().child; w != nil; w = w.next { // Pop visits each child
			steps++
		}
	}
	require.LessOrEqual(t, steps, 2*log2n*len(ws))
}

func TestQueueDoesNotAllocate(t *testing.T) {
	q, _ := parked(100)
	batch := make([]*Waiter[int], 3)
	require.Zero(t, testing.AllocsPerRun(1000, func() {
		q.Wake(batch)
		q.ParkStarved(batch[2])
		q.ParkStarved(batch[1])
		q.Remove(batch[2])
		q.Park(batch[2])
		q.Park(batch[0])
	}))
}
