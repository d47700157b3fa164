package psncredit

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func newReceiver(t testing.TB, first PSN) *Receiver {
	r, err := NewReceiver(0, first)
	require.NoError(t, err)
	return r
}

func receive(r *Receiver, psns ...PSN) (arrivals []Arrival) {
	for _, psn := range psns {
		arrivals = append(arrivals, r.Receive(psn, true))
	}
	return arrivals
}

func TestOneNakForEachGap(t *testing.T) {
	r := newReceiver(t, 0xFFFFFF)
	require.Equal(t, []Arrival{InOrder, Gap, Ahead}, receive(r, 0xFFFFFF, 1, 2))
	require.Equal(t, []Arrival{Duplicate, Ahead}, receive(r, 0xFFFFFF, 3), "a duplicate does not allow another NAK")
	require.Equal(t, []Arrival{InOrder, Gap}, receive(r, 0, 2))
	require.Equal(t, PSN(1), r.Expected())
}

func TestNotReadyConsumesNothing(t *testing.T) {
	r := newReceiver(t, 0xAB000007)
	require.Equal(t, NotReady, r.Receive(7, false))
	require.Equal(t, Ahead, r.Receive(8, false))
	require.Equal(t, Duplicate, r.Receive(6, false))
	require.Equal(t, NotReady, r.Receive(7, false))
	require.Equal(t, PSN(7), r.Expected())
	require.Equal(t, InOrder, r.Receive(7, true))
}

func TestDuplicateInsideAMessageDisturbsNothing(t *testing.T) {
	r := newReceiver(t, 0)
	require.Equal(t, []Arrival{InOrder, InOrder, Duplicate, InOrder}, receive(r, 0, 1, 0, 2))
}
