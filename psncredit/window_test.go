package psncredit

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/internal/vectors"
)

// newWindow returns a window that has sent some packets.
func newWindow(t testing.TB, c Config, sent int) *Window {
	w, err := NewWindow(c)
	require.NoError(t, err)
	for sent > 0 {
		_, n, _ := w.Take(sent)
		require.Positive(t, n)
		sent -= n
	}
	return w
}

// drain sends until w refuses. It returns the packets, and those of them that
// ask for an ACK.
func drain(w *Window) (sent, asking []PSN) {
	for psn, ackReq, ok := w.Next(); ok; psn, ackReq, ok = w.Next() {
		sent = append(sent, psn)
		if ackReq {
			asking = append(asking, psn)
		}
	}
	return sent, asking
}

func requireSends(t *testing.T, w *Window, want ...PSN) {
	t.Helper()
	require.Equal(t, len(want), w.Available())
	sent, _ := drain(w)
	require.Equal(t, want, sent)
}

func take(w *Window, most int) burst {
	first, n, ackReq := w.Take(most)
	return burst{first, n, ackReq}
}

func TestExactlyTheCreditIsOutstanding(t *testing.T) {
	for c, want := range map[Config]int{{}: 2048, {Credit: 1}: 1, {Space: Bits16, Credit: 32767}: 32767, {Space: 8}: 127} {
		w := newWindow(t, c, 0)
		sent, _ := drain(w)
		require.Len(t, sent, want)
		require.Equal(t, want, w.InFlight())
		w.Ack(0)
		requireSends(t, w, PSN(want))
	}
}

func TestCreditMatchesLinux(t *testing.T) {
	for _, row := range vectors.Read(t, "testdata/window.csv") {
		c := Config{First: PSN(row.Int("last_acked") + 1), Credit: row.Int("credit"), AckEvery: math.MaxInt}
		sent, asking := drain(newWindow(t, c, 0))
		psn, distance := PSN(row.Int("psn")), row.Int("distance")
		require.Equal(t, row.Int("may_send") == 1, distance <= len(sent), "%+v, packet %d", c, psn)
		if distance <= len(sent) {
			require.Equal(t, psn, sent[distance-1])
		}
		if distance == c.Credit {
			require.Equal(t, 1, row.Int("ack_request"))
			require.Equal(t, []PSN{psn}, asking)
		}
	}
}

func TestWindowCrossesTheWrap(t *testing.T) {
	forSpaces(t, func(t *testing.T, s Space) {
		w := newWindow(t, Config{Space: s, First: s.Add(0, -16)}, 32)
		require.Equal(t, 32, w.InFlight())
		require.Equal(t, Result{Acked: 32}, w.Ack(0xF))
		require.Zero(t, w.InFlight())
		require.Equal(t, PSN(0x10), w.Oldest())

		sent, _ := drain(newWindow(t, Config{Space: s, First: s.Add(0, -15), Credit: 128}, 0))
		require.Equal(t, PSN(0x70), sent[len(sent)-1])
	})
}

func TestAckIsRequestedRegularlyAndWhenFull(t *testing.T) {
	w := newWindow(t, Config{}, 0)
	_, asking := drain(w)
	require.Equal(t, []PSN{511, 1023, 1535, 2047}, asking)
	w.Ack(2047)
	w.SetCredit(9)
	_, asking = drain(w)
	require.Equal(t, []PSN{2049, 2051, 2053, 2055, 2056}, asking, "the default follows the credit")

	_, asking = drain(newWindow(t, Config{Credit: 10, AckEvery: 4}, 0))
	require.Equal(t, []PSN{3, 7, 9}, asking)
}

// With ACKs requested only when the window is full, this link would be idle for
// a third of the time.
func TestPipeStaysFull(t *testing.T) {
	const roundTrip = 1024 // in packet times
	w := newWindow(t, Config{}, 0)
	acks := map[int]PSN{}
	for now := range 20 * roundTrip {
		if psn, ok := acks[now]; ok {
			w.Ack(psn)
		}
		if psn, ackReq, _ := w.Next(); ackReq {
			acks[now+roundTrip] = psn
		}
	}
	require.Zero(t, w.Stats().Stalls)
}

func TestBurstIsConsecutiveAndEndsAtAnAckRequest(t *testing.T) {
	w := newWindow(t, Config{Credit: 30, AckEvery: 20}, 0)
	require.Equal(t, burst{0, 16, false}, take(w, 16))
	require.Equal(t, burst{16, 4, true}, take(w, math.MaxInt))
	w.NakRange(Range{2, 4})
	w.NakRange(Range{18, 19})
	require.Equal(t, burst{2, 3, false}, take(w, 16))
	require.Equal(t, burst{18, 12, true}, take(w, 16), "resends run on into new packets")
	require.Equal(t, burst{30, 0, false}, take(w, 0))
	require.Equal(t, Stats{Resends: 5}, w.Stats())
}

func TestStallIsCountedAndResumedOnce(t *testing.T) {
	w := newWindow(t, Config{Credit: 4}, 4)
	require.Equal(t, Result{Acked: 1}, w.Ack(0), "a sender that was not refused needs no kick")
	w.Next()
	_, _, ok := w.Peek()
	require.False(t, ok)
	require.Equal(t, uint64(1), w.Stats().Stalls)
	w.Next()
	w.Take(8)
	require.Equal(t, uint64(1), w.Stats().Stalls)
	require.Equal(t, Result{Acked: 1, Resume: true}, w.Ack(1))
	require.Equal(t, Result{Acked: 1}, w.Ack(2))
	requireSends(t, w, 5, 6)
	require.Equal(t, uint64(2), w.Stats().Stalls)
}

func TestAnswersOutsideTheFlightChangeNothing(t *testing.T) {
	forSpaces(t, func(t *testing.T, s Space) {
		w := newWindow(t, Config{Space: s, First: 100, Credit: 11}, 10)
		for psn, v := range map[PSN]Verdict{99: Stale, 110: Unsent, 99 + half(s): Unsent, 100 + half(s): Stale, 105 + half(s): Stale} {
			for _, got := range []Result{w.Ack(psn), w.Nak(psn), w.AckRange(Range{psn, psn}, nil), w.NakRange(Range{psn, psn})} {
				require.Equal(t, Result{Verdict: v}, got)
			}
		}
		require.Equal(t, Stats{Stale: 12, Unsent: 8}, w.Stats())
		require.Equal(t, PSN(100), w.Oldest())
		requireSends(t, w, 110)
	})
}

func TestNakAcknowledgesWhatCameBeforeAndGoesBack(t *testing.T) {
	w := newWindow(t, Config{First: 1}, 2048)
	w.Ack(1000)
	require.Equal(t, Result{Acked: 499, Resume: true}, w.Nak(1500))
	require.Equal(t, Result{Verdict: Stale}, w.Nak(1200), "a delayed NAK does not move the window back")
	require.Equal(t, PSN(1500), w.Oldest())
	require.Equal(t, 549, w.InFlight())
	sent, _ := drain(w)
	require.Equal(t, PSN(1500), sent[0])
	require.Len(t, sent, 2048)
	require.Equal(t, uint64(549), w.Stats().Resends)
}

func TestAckThatOvertakesARewindSkipsTheResend(t *testing.T) {
	w := newWindow(t, Config{Credit: 5}, 5)
	w.Rewind()
	w.Next()
	require.Equal(t, Result{Acked: 4}, w.Ack(3))
	requireSends(t, w, 4, 5, 6, 7, 8)
	require.Equal(t, uint64(2), w.Stats().Resends)
}

func TestResendsNeedCredit(t *testing.T) {
	w := newWindow(t, Config{}, 10)
	w.SetCredit(0)
	require.True(t, w.Nak(2).Resume)
	requireSends(t, w)
	require.True(t, w.SetCredit(3))
	requireSends(t, w, 2, 3, 4)
	require.Equal(t, 8, w.InFlight())
}

func TestRewindAllowsOneProbeWithoutCredit(t *testing.T) {
	for _, inFlight := range []int{0, 10} {
		w := newWindow(t, Config{}, inFlight)
		w.SetCredit(0)
		for range 3 {
			w.Rewind()
			require.Equal(t, burst{0, 1, true}, take(w, 16))
			requireSends(t, w)
		}
		require.Equal(t, Result{Acked: 1}, w.Ack(0))
		require.True(t, w.SetCredit(2))
		requireSends(t, w, 1, 2)
	}
}

func TestSetCreditClamps(t *testing.T) {
	forSpaces(t, func(t *testing.T, s Space) {
		w := newWindow(t, Config{Space: s}, 0)
		w.SetCredit(math.MinInt)
		require.Zero(t, w.Available())
		w.SetCredit(math.MaxInt)
		require.Equal(t, int(half(s)-1), w.Available())
	})
}

func TestLargestWindowWorks(t *testing.T) {
	forSpaces(t, func(t *testing.T, s Space) {
		n := int(half(s) - 1)
		w := newWindow(t, Config{Space: s, First: 7, Credit: n}, n)
		w.Rewind()
		require.Equal(t, n, w.Available())
		require.Equal(t, Result{Acked: n - 1, Resume: true}, w.Nak(s.Add(7, n-1)))
		require.Equal(t, Result{Acked: 1}, w.Ack(s.Add(7, n-1)))
	})
}

func TestBadRangesAreRefusedWhole(t *testing.T) {
	forSpaces(t, func(t *testing.T, s Space) {
		w := newWindow(t, Config{Space: s, First: 100, Credit: 10}, 10)
		bad := []Range{{105, 110}, {105, 104}, {50, 40}}
		for first := range PSN(200) {
			bad = append(bad, Range{first, first - 1}) // the whole space
		}
		for _, r := range bad {
			require.Equal(t, Result{Verdict: Unsent}, w.AckRange(r, func(Range) { t.Error("acknowledged", r) }))
			require.Equal(t, Result{Verdict: Unsent}, w.NakRange(r))
		}
		require.Equal(t, 10, w.InFlight())
		requireSends(t, w)
	})
}

func TestRangeThatStraddlesOldestIsClipped(t *testing.T) {
	w := newWindow(t, Config{Space: Bits32, First: 100, Credit: 10}, 10)
	farBack := half(Bits32) + 200
	require.Equal(t, Result{Resume: true}, w.NakRange(Range{farBack, 101}))
	requireSends(t, w, 100, 101)
	var got Range
	require.Equal(t, Result{Acked: 3, Resume: true}, w.AckRange(Range{farBack, 102}, func(r Range) { got = r }))
	require.Equal(t, Range{100, 102}, got)
}

func TestAcknowledgedPacketIsNeverResentOrCountedTwice(t *testing.T) {
	w := newWindow(t, Config{Credit: 8}, 8)
	w.NakRange(Range{0, 7})
	require.Equal(t, 2, w.AckRange(Range{2, 3}, nil).Acked)
	var runs []Range
	require.Equal(t, 3, w.AckRange(Range{1, 5}, func(r Range) { runs = append(runs, r) }).Acked)
	require.Equal(t, []Range{{1, 1}, {4, 5}}, runs)
	require.Equal(t, Result{}, w.AckRange(Range{1, 5}, nil))
	requireSends(t, w, 0, 6, 7)
	require.Equal(t, Result{}, w.NakRange(Range{1, 5}))
	w.NakRange(Range{0, 6})
	requireSends(t, w, 0, 6)
	w.Rewind()
	requireSends(t, w, 0, 6, 7)
	require.Equal(t, 1, w.Ack(2).Acked)
	require.Equal(t, PSN(6), w.Oldest())
}

func TestNakRangeResendsOldestFirstAheadOfNewPackets(t *testing.T) {
	w := newWindow(t, Config{Credit: 10}, 8)
	for _, r := range []Range{{6, 6}, {1, 2}, {2, 3}} {
		require.Equal(t, Result{Resume: true}, w.NakRange(r))
	}
	require.Equal(t, PSN(0), w.Oldest())
	requireSends(t, w, 1, 2, 3, 6, 8, 9)
}

func TestPanicInNewlyLeavesTheWindowUsable(t *testing.T) {
	w := newWindow(t, Config{Credit: 6}, 6)
	w.AckRange(Range{2, 2}, nil)
	requireSends(t, w)
	require.PanicsWithValue(t, "boom", func() { w.AckRange(Range{0, 4}, func(Range) { panic("boom") }) })
	require.Equal(t, PSN(3), w.Oldest())
	require.Equal(t, Result{Acked: 2, Resume: true}, w.AckRange(Range{0, 4}, nil))
}

func TestNewlyMayUseTheWindow(t *testing.T) {
	w := newWindow(t, Config{}, 10)
	w.AckRange(Range{3, 3}, nil)
	var runs []Range
	got := w.AckRange(Range{1, 8}, func(r Range) {
		runs = append(runs, r)
		w.Ack(6)
	})
	require.Equal(t, []Range{{1, 2}, {7, 8}}, runs)
	require.Equal(t, 4, got.Acked)
	require.Equal(t, PSN(9), w.Oldest())
}
