package ring

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestQueueMatchesASlice(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	var q Queue[int]
	var want []int
	for i := range 5000 {
		if len(want) == 0 || r.IntN(20) > 8 {
			q.Push(i)
			want = append(want, i)
		} else {
			require.Equal(t, want[0], q.Pop())
			want = want[1:]
		}
		require.Equal(t, len(want), q.Len())
		if len(want) > 0 {
			at := r.IntN(len(want))
			require.Equal(t, want[at], *q.At(at))
		}
	}
}
