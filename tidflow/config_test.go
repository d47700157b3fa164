package tidflow_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/internal/vectors"
	"github.com/sendpath/sendpath/tidflow"
)

func TestNewTableNamesTheBadField(t *testing.T) {
	for field, config := range map[string]tidflow.Config{
		"Flows": {Flows: -1}, "FlowPackets": {FlowPackets: -1}, "SegmentSize": {SegmentSize: -1}, "LinkRate": {LinkRate: -1},
	} {
		_, err := tidflow.NewTable[int](config)
		require.EqualError(t, err, "tidflow: Config."+field+" is -1, want at least 0")
	}
}

func TestUnusedFlowsCostNothing(t *testing.T) {
	tb, claims := newTable(t, tidflow.Config{Flows: math.MaxInt}, 100)
	require.Equal(t, 99, held(t, tb, &claims[99]).Index)
}

func TestWeightMatchesLinuxButIsNeverZero(t *testing.T) {
	for _, row := range vectors.Read(t, "testdata/flow_weight.csv") {
		require.Equal(t, max(row.Int("weight"), 1), tidflow.Config{}.Weight(row.Int("mtu")))
	}
	require.Equal(t, 1, tidflow.Config{}.Weight(-mtu))
	require.Equal(t, 1, tidflow.Config{FlowPackets: -1}.Weight(mtu))
}

func TestWeightDoesNotOverflow(t *testing.T) {
	require.Equal(t, mtu, tidflow.Config{FlowPackets: math.MaxInt, SegmentSize: math.MaxInt}.Weight(mtu))
	require.Equal(t, math.MaxInt, tidflow.Config{FlowPackets: math.MaxInt, SegmentSize: 1}.Weight(mtu))
}
