package tidflow

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGenerationWrapsPastZero(t *testing.T) {
	table, err := NewTable[int](Config{})
	require.NoError(t, err)
	var c Claim[int]
	table.Acquire(&c, 1)
	table.Release(&c)
	table.flows[0].generation = math.MaxUint32

	f, ok := table.Acquire(&c, 1)
	require.True(t, ok)
	require.Equal(t, Flow{Index: 0, Generation: 1}, f)
	require.True(t, table.Current(f))
}

func TestRanksSurviveTicketsWrapping(t *testing.T) {
	q := queue[int]{head: math.MaxUint - 40, tail: math.MaxUint - 40}
	claims := make([]Claim[int], 300)
	for i := range claims {
		q.push(&claims[i])
		if i%3 == 2 {
			q.remove(&claims[i-1])
		}
		require.Equal(t, i+1-(i+1)/3, q.rank(&claims[i]))
	}
	require.Equal(t, 200, q.len())
}

func TestProductJustPast128BitsSaturates(t *testing.T) {
	quotient, exact := mulDiv(1<<63, math.MaxUint64/3*2+1, 3, math.MaxInt64)
	require.Equal(t, uint64(math.MaxUint64), quotient)
	require.False(t, exact)
}

// The head stays while a claim behind it comes and goes, leaving holes. Each
// compaction passes over the ring, so it must be followed by half a ring of
// pushes that need none.
func TestCompactionIsRareAndTheRingStaysSmall(t *testing.T) {
	const pushes = 10_000
	for _, n := range []int{63, 64, 255, 300} {
		var q queue[int]
		claims := make([]Claim[int], n)
		for i := range claims {
			q.push(&claims[i])
		}
		var passed int
		for range pushes {
			q.remove(&claims[n-1])
			before := q.tail
			if q.push(&claims[n-1]); q.tail != before+1 {
				passed += len(q.ring)
			}
		}
		require.LessOrEqual(t, passed, 2*(pushes+len(q.ring)), "%d claims", n)
		require.LessOrEqual(t, len(q.ring), 4*n)
	}
}
