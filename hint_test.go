package sendpath_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/internal/vectors"
	"github.com/sendpath/sendpath/rctimer"
	"github.com/sendpath/sendpath/tidflow"
)

// hintCode returns the wire code for the claim at a position in line.
func hintCode(t *testing.T, config tidflow.Config, mtu, position int) uint8 {
	config.Flows = 1
	table, err := tidflow.NewTable[int](config)
	require.NoError(t, err)
	claims := make([]tidflow.Claim[int], 1+position)
	for i := range claims {
		table.Acquire(&claims[i], mtu)
	}
	return rctimer.RNRCode(table.RetryAfter(&claims[position]))
}

func TestHintGivesTheReferenceWireCodes(t *testing.T) {
	for _, row := range vectors.Read(t, "tidflow/testdata/tid_position.csv") {
		if row.Text("waiter") != "" {
			require.EqualValues(t, row.Int("true_code"), hintCode(t, tidflow.Config{LinkRate: 100e9}, 8192, row.Int("true_position")))
		}
	}
	for _, row := range vectors.Read(t, "tidflow/testdata/tid_rnr.csv") {
		// A segment is 64 packets at this MTU.
		if packets := 64 * row.Int64("to_seg"); packets > 0 && packets <= math.MaxInt {
			config := tidflow.Config{FlowPackets: int(packets), LinkRate: row.Int64("link_mbps") * 1e6}
			require.EqualValues(t, row.Int("exact_code"), hintCode(t, config, 4096, 1))
		}
	}
}
