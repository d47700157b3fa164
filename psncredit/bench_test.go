package psncredit

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
)

// mutexWindow is what a transport would write for itself.
type mutexWindow struct {
	sync.Mutex
	unacked, next PSN
}

func (w *mutexWindow) send() (psn PSN, ok bool) {
	w.Lock()
	defer w.Unlock()
	if w.next-w.unacked == 2048 {
		return 0, false
	}
	w.next++
	return w.next - 1, true
}

func (w *mutexWindow) ack(psn PSN) {
	w.Lock()
	defer w.Unlock()
	if psn-w.unacked < w.next-w.unacked {
		w.unacked = psn + 1
	}
}

// BenchmarkSendAndAck sends n packets and acknowledges the last.
func BenchmarkSendAndAck(b *testing.B) {
	for _, n := range []int{1, 16} {
		b.Run(fmt.Sprintf("n=%d/sendpath", n), func(b *testing.B) {
			w := newWindow(b, Config{}, 0)
			for b.Loop() {
				first, sent, _ := w.Take(n)
				w.Ack(first + PSN(sent-1))
			}
		})
		b.Run(fmt.Sprintf("n=%d/mutex", n), func(b *testing.B) {
			var w mutexWindow
			for b.Loop() {
				var last PSN
				for range n {
					last, _ = w.send()
				}
				w.ack(last)
			}
		})
	}
}

// BenchmarkOutOfOrder receives n packets in random order.
func BenchmarkOutOfOrder(b *testing.B) {
	for _, n := range []int{1000, 100_000, 1_000_000} {
		order := rand.New(rand.NewPCG(1, 0)).Perm(n)
		b.Run(fmt.Sprintf("n=%d/sendpath", n), func(b *testing.B) {
			tr := newTracker(b, 0, n)
			for b.Loop() {
				base := tr.Expected()
				for _, i := range order {
					tr.Receive(base + PSN(i))
				}
			}
		})
		b.Run(fmt.Sprintf("n=%d/map", n), func(b *testing.B) {
			got := make(map[int]bool, n)
			for b.Loop() {
				expected := 0
				for _, i := range order {
					for got[i] = true; got[expected]; expected++ {
						delete(got, expected)
					}
				}
			}
		})
	}
}

// BenchmarkSelectiveRepeat reports the cost to both ends of each packet
// delivered, with a credit of n and 5% loss.
func BenchmarkSelectiveRepeat(b *testing.B) {
	for _, n := range []int{1000, 100_000, 1_000_000} {
		b.Run(fmt.Sprintf("n=%d/sendpath", n), func(b *testing.B) {
			w, tr, r := newWindow(b, Config{Credit: n}, 0), newTracker(b, 0, n), rand.New(rand.NewPCG(1, 0))
			acked := 0
			for b.Loop() {
				acked += exchange(w, tr, func() bool { return r.IntN(20) == 0 })
			}
			b.ReportMetric(float64(b.Elapsed())/float64(acked), "ns/packet")
		})
	}
}
