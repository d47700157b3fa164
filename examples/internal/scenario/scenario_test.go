package scenario

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEachFailureHappensWithoutItsFixAndNotWithIt(t *testing.T) {
	most := map[string]int64{
		"iowait": 0, "psncredit": 0, "rctimer": 0,
		"sendloop": 250, // a slice, and the bulk packets sent in it
		"tidflow":  15,  // each of the 15 that must wait is told so once
	}
	for seed := range uint64(2) {
		results, err := Run(seed)
		require.NoError(t, err)
		require.Len(t, results, len(most))
		for _, r := range results {
			require.LessOrEqual(t, r.With, most[r.Package], r.Package)
			require.Greater(t, r.Without, 2*most[r.Package], r.Package)
		}
	}
}
