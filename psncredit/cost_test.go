package psncredit

import (
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
)

func TestIdleEndsAreSmall(t *testing.T) {
	require.LessOrEqual(t, unsafe.Sizeof(Window{}), uintptr(176))
	require.LessOrEqual(t, unsafe.Sizeof(Tracker{}), uintptr(64))
	require.LessOrEqual(t, unsafe.Sizeof(Receiver{}), uintptr(12))
}

func TestGoBackNNeverAllocates(t *testing.T) {
	// AllocsPerRun warms up with one call, so each call gets fresh ends.
	windows := []*Window{newWindow(t, Config{}, 0), newWindow(t, Config{}, 0)}
	r := newReceiver(t, 0)
	require.Zero(t, testing.AllocsPerRun(1, func() {
		w := windows[0]
		windows = windows[1:]
		for range 100 {
			first, n, _ := w.Take(100)
			r.Receive(first, true)
			w.Nak(first + 1)
			w.Next()
			w.Rewind()
			w.Peek()
			w.Ack(first + PSN(n-1))
		}
	}))
}

// exchange fills w and carries the packets to tr, but for those that are lost.
// Then it reports all that tr knows, and returns how many packets that
// acknowledged.
func exchange(w *Window, tr *Tracker, lost func() bool) (acked int) {
	for psn, _, ok := w.Next(); ok; psn, _, ok = w.Next() {
		if !lost() {
			tr.Receive(psn)
		}
	}
	acked = w.Ack(tr.Expected() - 1).Acked
	for r := range tr.Received() {
		w.AckRange(r, func(r Range) { acked += Bits24.Delta(r.Last, r.First) + 1 })
	}
	for r := range tr.Missing() {
		w.NakRange(r)
	}
	if w.Available() == 0 {
		w.Rewind()
	}
	return acked
}

func TestSelectiveRepeatAllocatesNothingInSteadyState(t *testing.T) {
	w, tr, r := newWindow(t, Config{}, 0), newTracker(t, 0, 0), rand.New(rand.NewPCG(1, 0))
	require.Zero(t, testing.AllocsPerRun(1, func() {
		for range 100 {
			exchange(w, tr, func() bool { return r.IntN(20) == 0 })
		}
	}))
	require.Positive(t, w.Stats().Resends)
}

func TestMemoryFollowsTheFlightNotTheCredit(t *testing.T) {
	w := newWindow(t, Config{Space: Bits32, Credit: math.MaxInt32}, 0)
	for range 1000 {
		first, _, _ := w.Take(100)
		w.AckRange(Range{first + 1, first + 98}, nil)
		w.NakRange(Range{first, first + 99})
		require.Equal(t, 2, w.Ack(first+99).Acked)
	}
	require.Len(t, w.acked.early.words, 2)
	require.Len(t, w.lost.words, 2)
}

func TestMillionPacketWindowResendsOnlyWhatWasLost(t *testing.T) {
	for _, n := range []int{100_000, 1_000_000} {
		first := Bits24.Add(0, -n/2)
		w, tr := newWindow(t, Config{First: first, Credit: n}, 0), newTracker(t, first, n)
		r, losses, acked := rand.New(rand.NewPCG(2, 0)), uint64(0), 0
		lossy := func() bool {
			if r.IntN(20) > 0 {
				return false
			}
			losses++
			return true
		}
		acked += exchange(w, tr, lossy) + exchange(w, tr, lossy)
		for range 2 {
			acked += exchange(w, tr, func() bool { return false })
		}
		require.Zero(t, w.InFlight())
		require.Equal(t, Bits24.Add(first, acked), tr.Expected())
		require.Equal(t, losses, w.Stats().Resends)
		for _, s := range []bitset{w.acked.early, w.lost, tr.got.early} {
			require.LessOrEqual(t, 8*len(s.words), n/4, "at most two bits a packet")
		}
	}
}
