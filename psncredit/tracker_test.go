package psncredit

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func newTracker(t testing.TB, first PSN, size int, received ...PSN) *Tracker {
	tr, err := NewTracker(0, first, size)
	require.NoError(t, err)
	for _, psn := range received {
		require.Equal(t, Stored, tr.Receive(psn))
	}
	return tr
}

func TestTrackerTakesEachPacketOnce(t *testing.T) {
	tr := newTracker(t, 0xFFFFFE, 8, 0xFFFFFF, 0, 3)
	require.Equal(t, Duplicate, tr.Receive(0))
	require.Equal(t, InOrder, tr.Receive(0xFFFFFE))
	require.Equal(t, PSN(1), tr.Expected())
	require.Equal(t, Duplicate, tr.Receive(0))
	require.Equal(t, Duplicate, tr.Receive(3))
}

func TestTrackerRefusesPacketsPastItsSize(t *testing.T) {
	for size, limit := range map[int]PSN{0: 2048, 2: 2, 64: 64} {
		tr := newTracker(t, 100, size, 100+limit-1)
		require.Equal(t, TooFar, tr.Receive(100+limit))
		require.Equal(t, []Range{{99 + limit, 99 + limit}}, slices.Collect(tr.Received()))
	}
}

func TestMissingEndsAtTheHighestReceived(t *testing.T) {
	tr := newTracker(t, 0xFFFFFD, 100, 0xFFFFFF, 0, 3)
	require.Equal(t, []Range{{0xFFFFFF, 0}, {3, 3}}, slices.Collect(tr.Received()))
	require.Equal(t, []Range{{0xFFFFFD, 0xFFFFFE}, {1, 2}}, slices.Collect(tr.Missing()))
	require.Empty(t, slices.Collect(newTracker(t, 5, 100).Missing()))
}

func TestSkipToNeverMovesBack(t *testing.T) {
	tr := newTracker(t, 10, 100, 12, 15, 16, 20)
	tr.SkipTo(15)
	require.Equal(t, PSN(17), tr.Expected(), "stored packets that follow are passed")
	tr.SkipTo(11)
	require.Equal(t, PSN(17), tr.Expected())
	tr.SkipTo(5000)
	require.Equal(t, PSN(5000), tr.Expected())
	require.Empty(t, slices.Collect(tr.Received()))
}

func TestRangeLoopsMayUseTheTrackerAndBreak(t *testing.T) {
	tr := newTracker(t, 0, 100, 1, 3, 5, 7, 9, 11, 13, 15)
	var got []Range
	for r := range tr.Missing() {
		if got = append(got, r); len(got) == 2 {
			break
		}
		tr.SkipTo(5)
	}
	for r := range tr.Received() {
		if got = append(got, r); len(got) == 4 {
			break
		}
		tr.SkipTo(12)
	}
	require.Equal(t, []Range{{0, 0}, {6, 6}, {7, 7}, {13, 13}}, got)
}
