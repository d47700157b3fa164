package main

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/psncredit"
)

func init() {
	register("psncredit",
		row{
			name: "Window Next and Ack",
			ours: windowNextAck(0),
			peers: []peer{
				{name: "a mutex and two integers", run: lockedNextAck(0), target: 2},
			},
		},
		row{
			name: "Window Take(16), for each packet",
			ours: windowTake16,
			peers: []peer{
				{name: "a mutex and two integers", run: lockedBurst16(1), target: 12},
				{name: "the same, one lock a burst", run: lockedBurst16(16)},
			},
		},
		row{
			name:  "Window Next and Ack, window full",
			ours:  windowNextAck(windowCredit - 1),
			peers: []peer{{name: "a mutex and two integers", run: lockedNextAck(windowCredit - 1)}},
		},
		row{name: "Window Rewind and a resend", ours: windowRewind},
		row{name: "Receiver Receive", ours: receiverReceive},
		row{name: "Tracker Receive, in order", ours: trackerInOrder},
	)
	for _, n := range []int{1_000, 1_000_000} {
		register("psncredit",
			row{
				name:  fmt.Sprintf("Window AckRange, shuffled, %d in flight", n),
				ours:  windowAckShuffled(n),
				peers: []peer{{name: "map", run: mapShuffled(n)}},
			},
			row{name: fmt.Sprintf("Window AckRange of 100, repeated, %d in flight", n), ours: windowAckRepeated(n)},
			row{name: fmt.Sprintf("Window NakRange and resend, shuffled, %d in flight", n), ours: windowNakShuffled(n)},
			row{
				name:  fmt.Sprintf("Tracker Receive, shuffled, size %d", n),
				ours:  trackerShuffled(n),
				peers: []peer{{name: "map", run: mapShuffled(n)}},
			},
			row{name: fmt.Sprintf("Tracker Received, for each range, 5%% loss, size %d", n), ours: trackerReceived(n)},
		)
	}
}

const windowCredit = 2048

// lockedWindow is the 24-bit window that a transport writes for itself.
type lockedWindow struct {
	mu           sync.Mutex
	oldest, next uint32
}

func (w *lockedWindow) take(n uint32) (first uint32, ok bool) {
	w.mu.Lock()
	first = w.next & 0xFFFFFF
	if ok = w.next-w.oldest+n <= windowCredit; ok {
		w.next += n
	}
	w.mu.Unlock()
	return first, ok
}

func (w *lockedWindow) ack(psn uint32) {
	w.mu.Lock()
	if n := (psn - w.oldest) & 0xFFFFFF; n < w.next-w.oldest {
		w.oldest += n + 1
	}
	w.mu.Unlock()
}

// windowWith returns a window that has sent inFlight packets from 0.
func windowWith(b *testing.B, credit, inFlight int) *psncredit.Window {
	w, err := psncredit.NewWindow(psncredit.Config{Credit: credit})
	require.NoError(b, err)
	for w.InFlight() < inFlight {
		w.Take(inFlight - w.InFlight())
	}
	return w
}

// windowNextAck acknowledges each packet once lag more have followed it.
func windowNextAck(lag int) func(*testing.B) {
	return func(b *testing.B) {
		w := windowWith(b, windowCredit, lag)
		b.ResetTimer()
		for range b.N {
			if psn, _, ok := w.Next(); ok {
				w.Ack(psn - psncredit.PSN(lag))
			}
		}
		require.Equal(b, psncredit.Bits24.Add(0, b.N), w.Oldest())
	}
}

func lockedNextAck(lag uint32) func(*testing.B) {
	return func(b *testing.B) {
		w := &lockedWindow{next: lag}
		for range b.N {
			if psn, ok := w.take(1); ok {
				w.ack(psn - lag)
			}
		}
		require.Equal(b, uint32(b.N), w.oldest)
	}
}

func windowTake16(b *testing.B) {
	w := windowWith(b, windowCredit, 0)
	b.ResetTimer()
	for sent := 0; sent < b.N; {
		first, n, _ := w.Take(16)
		sent += w.Ack(first + psncredit.PSN(n-1)).Acked
	}
}

// lockedBurst16 numbers perLock packets at a time. Like windowTake16 it has one
// ACK for every 16.
func lockedBurst16(perLock uint32) func(*testing.B) {
	return func(b *testing.B) {
		w := new(lockedWindow)
		for sent := 0; sent < b.N; sent += 16 {
			var first uint32
			for n := uint32(0); n < 16; n += perLock {
				first, _ = w.take(perLock)
			}
			w.ack(first + perLock - 1)
		}
		require.Equal(b, w.next, w.oldest)
	}
}

func windowRewind(b *testing.B) {
	w := windowWith(b, windowCredit, windowCredit)
	for b.Loop() {
		w.Rewind()
		w.Next()
	}
}

func receiverReceive(b *testing.B) {
	r, err := psncredit.NewReceiver(psncredit.Bits24, 0)
	require.NoError(b, err)
	b.ResetTimer()
	for i := range b.N {
		r.Receive(psncredit.PSN(i), true)
	}
	require.Equal(b, psncredit.Bits24.Add(0, b.N), r.Expected())
}

// shuffledPackets times visit on the numbers from 0, shuffled within blocks of n.
func shuffledPackets(b *testing.B, n int, visit func(psncredit.PSN)) {
	order := rand.New(rand.NewPCG(1, 2)).Perm(n)
	base, i := 0, 0
	for b.Loop() {
		visit(psncredit.PSN(base + order[i]))
		if i++; i == n {
			base, i = base+n, 0
		}
	}
}

func windowAckShuffled(n int) func(*testing.B) {
	return func(b *testing.B) {
		w := windowWith(b, n, 0)
		shuffledPackets(b, n, func(psn psncredit.PSN) {
			if w.InFlight() == 0 {
				for w.InFlight() < n {
					w.Take(n)
				}
			}
			w.AckRange(psncredit.Range{First: psn, Last: psn}, nil)
		})
		require.Zero(b, w.Stats())
	}
}

func windowAckRepeated(n int) func(*testing.B) {
	return func(b *testing.B) {
		w := windowWith(b, n, n)
		w.AckRange(psncredit.Range{First: 1, Last: psncredit.PSN(n - 1)}, nil)
		shuffledPackets(b, n-100, func(psn psncredit.PSN) {
			psn %= psncredit.PSN(n - 100)
			w.AckRange(psncredit.Range{First: psn + 1, Last: psn + 100}, nil)
		})
	}
}

// windowNakShuffled resends after every 20 NAKs.
func windowNakShuffled(n int) func(*testing.B) {
	return func(b *testing.B) {
		w, naks := windowWith(b, n, n), 0
		shuffledPackets(b, n, func(psn psncredit.PSN) {
			psn %= psncredit.PSN(n)
			w.NakRange(psncredit.Range{First: psn, Last: psn})
			if naks++; naks%20 == 0 {
				for ok := true; ok; {
					_, _, ok = w.Next()
				}
			}
		})
	}
}

func trackerOfSize(b *testing.B, n int) *psncredit.Tracker {
	t, err := psncredit.NewTracker(psncredit.Bits24, 0, n)
	require.NoError(b, err)
	return t
}

func trackerInOrder(b *testing.B) {
	t := trackerOfSize(b, windowCredit)
	b.ResetTimer()
	for i := range b.N {
		t.Receive(psncredit.PSN(i))
	}
	require.Equal(b, psncredit.Bits24.Add(0, b.N), t.Expected())
}

func trackerShuffled(n int) func(*testing.B) {
	return func(b *testing.B) {
		t := trackerOfSize(b, n)
		shuffledPackets(b, n, func(psn psncredit.PSN) { t.Receive(psn) })
	}
}

// mapShuffled keeps early packets in a map until those before them have come.
func mapShuffled(n int) func(*testing.B) {
	return func(b *testing.B) {
		early, expected := make(map[psncredit.PSN]bool, n), psncredit.PSN(0)
		shuffledPackets(b, n, func(psn psncredit.PSN) {
			if psn != expected {
				early[psn] = true
				return
			}
			for expected++; early[expected]; expected++ {
				delete(early, expected)
			}
		})
	}
}

func trackerReceived(n int) func(*testing.B) {
	return func(b *testing.B) {
		t, r := trackerOfSize(b, n), rand.New(rand.NewPCG(1, 2))
		for i := 1; i < n; i++ {
			if r.IntN(20) > 0 {
				t.Receive(psncredit.PSN(i))
			}
		}
		ranges := 0
		for b.Loop() {
			ranges += countReceived(t)
		}
		b.ReportMetric(float64(b.Elapsed())/float64(ranges), string(nsPerOp))
	}
}

func countReceived(t *psncredit.Tracker) (n int) {
	for range t.Received() {
		n++
	}
	return n
}
