package iowait

import (
	"container/list"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
)

// eachSize runs a benchmark at a small size, and at two large ones that show how
// its cost grows.
func eachSize(b *testing.B, name string, bench func(b *testing.B, n int)) {
	for _, n := range []int{1000, 100_000, 1_000_000} {
		b.Run(fmt.Sprintf("n=%d/%s", n, name), func(b *testing.B) {
			b.ReportAllocs()
			bench(b, n)
		})
	}
}

func BenchmarkQueue(b *testing.B) {
	eachSize(b, "sendpath", func(b *testing.B, n int) {
		q, _ := parked(n)
		for b.Loop() {
			q.Park(q.Pop())
		}
	})
	eachSize(b, "list", func(b *testing.B, n int) {
		var l list.List
		for i := range n {
			l.PushBack(i)
		}
		for b.Loop() {
			l.PushBack(l.Remove(l.Front()))
		}
	})
}

func BenchmarkParkStarved(b *testing.B) {
	for _, order := range []struct {
		name    string
		arrange func([]*Waiter[int])
	}{
		{"forward", func([]*Waiter[int]) {}},
		{"backward", slices.Reverse[[]*Waiter[int]]},
		{"random", func(ws []*Waiter[int]) {
			rand.Shuffle(len(ws), func(i, j int) { ws[i], ws[j] = ws[j], ws[i] })
		}},
	} {
		eachSize(b, order.name, func(b *testing.B, n int) {
			q, ws := parked(n)
			woken := make([]*Waiter[int], n)
			q.Wake(woken)
			order.arrange(ws)
			for b.Loop() {
				for _, w := range ws {
					q.ParkStarved(w)
				}
				q.Wake(woken)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/waiter")
		})
	}
}

func BenchmarkPoll(b *testing.B) {
	eachSize(b, "sendpath", func(b *testing.B, n int) {
		p := fullPool(b, 1, 0)
		requests := queued(b, p, n)
		for i := 0; b.Loop(); i = (i + 1) % n {
			p.Release(1)
			requests[i].collects(b, p, 1)
			requests[i].queue(b, p, 1)
		}
	})
}

func BenchmarkAcquire(b *testing.B) {
	for _, goroutines := range []int{1, 64} {
		run := func(name string, turn func()) {
			b.Run(fmt.Sprintf("n=%d/%s", goroutines, name), func(b *testing.B) {
				b.ReportAllocs()
				if goroutines == 1 {
					for b.Loop() {
						turn()
					}
					return
				}
				b.SetParallelism(goroutines / runtime.GOMAXPROCS(0))
				b.RunParallel(func(pb *testing.PB) {
					for pb.Next() {
						turn()
					}
				})
			})
		}
		ctx, units := b.Context(), make(chan struct{}, 1)
		for maxOvertake, name := range map[int]string{0: "sendpath", 16: "sendpath-overtaking"} {
			p := newPool(b, 1, maxOvertake)
			run(name, func() {
				if p.Acquire(ctx, 1) == nil {
					p.Release(1)
				}
			})
		}
		run("channel", func() {
			select {
			case units <- struct{}{}:
				<-units
			case <-ctx.Done():
			}
		})
	}
}

func BenchmarkPicker(b *testing.B) {
	eachSize(b, "sendpath", func(b *testing.B, n int) {
		p, _ := backlogged(make([]int, n)...)
		for b.Loop() {
			p.Peek()
			p.Pop(1200, true)
		}
	})
	// The simplest weighted choice is the stream that has sent least.
	eachSize(b, "scan", func(b *testing.B, n int) {
		sent := make([]int64, n)
		for b.Loop() {
			sent[slices.Index(sent, slices.Min(sent))] += 1200
		}
	})
}
