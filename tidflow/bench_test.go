package tidflow_test

import (
	"container/list"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/sendpath/sendpath/tidflow"
)

var sizes = []int{1000, 100_000, 1_000_000}

// BenchmarkCancel has a random claim leave the queue and join it again, and
// asks for the position of another.
func BenchmarkCancel(b *testing.B) {
	for _, n := range sizes {
		b.Run(fmt.Sprintf("n=%d/sendpath", n), func(b *testing.B) {
			tb, claims := newTable(b, tidflow.Config{Flows: 1, LinkRate: gbit100}, 1+n)
			b.ReportAllocs()
			for b.Loop() {
				c := &claims[1+rand.N(n)]
				tb.Release(c)
				tb.Acquire(c, mtu)
				tb.Position(&claims[1+rand.N(n)])
			}
		})
		b.Run(fmt.Sprintf("n=%d/list", n), func(b *testing.B) {
			queue, elements := list.New(), make([]*list.Element, n)
			for i := range elements {
				elements[i] = queue.PushBack(nil)
			}
			b.ReportAllocs()
			for b.Loop() {
				queue.MoveToBack(elements[rand.N(n)])
				listPosition(elements[rand.N(n)])
			}
		})
	}
}

func listPosition(e *list.Element) (position int) {
	for ; e != nil; e = e.Prev() {
		position++
	}
	return position
}

// BenchmarkHandOver has the holder release, queue again and be given a hint.
func BenchmarkHandOver(b *testing.B) {
	for _, n := range sizes {
		for _, rate := range []int64{gbit100, 0} {
			b.Run(fmt.Sprintf("n=%d/learned=%t", n, rate == 0), func(b *testing.B) {
				tb, claims := newTable(b, tidflow.Config{Flows: 1, LinkRate: rate}, 1+n)
				b.ReportAllocs()
				for holder := &claims[0]; b.Loop(); {
					next := tb.Release(holder)
					tb.Acquire(holder, mtu)
					tb.RetryAfter(holder)
					holder = next
				}
			})
		}
	}
}
