package main

import (
	"container/list"
	"math/rand/v2"
	"testing"

	"github.com/sendpath/sendpath/tidflow"
)

func init() {
	const linkRate = 100e9
	for _, size := range []struct {
		name   string
		n      int
		target float64
	}{{"10", 10, 0}, {"1k", 1000, 0}, {"100k", 100_000, 300}} {
		n := size.n
		register("tidflow", row{
			name:  "Table Acquire, Position and Release, " + size.name + " queued",
			ours:  func(b *testing.B) { tableChurn(b, n) },
			peers: []peer{{name: "container/list", run: func(b *testing.B) { claimListChurn(b, n) }, target: size.target}},
		})
	}
	register("tidflow",
		row{name: "Table Acquire, Position and Release, 1M queued", ours: func(b *testing.B) { tableChurn(b, 1_000_000) }},
		row{name: "Table hand-over and RetryAfter, 100k queued", ours: func(b *testing.B) { tableHandOver(b, linkRate) }},
		row{name: "Table hand-over and learned RetryAfter, 100k queued", ours: func(b *testing.B) { tableHandOver(b, 0) }},
	)
}

// fullTable returns a table of one flow, which claims[0] holds. The other n
// claims are queued.
func fullTable(b *testing.B, n int, linkRate int64) (*tidflow.Table[int], []tidflow.Claim[int]) {
	t, err := tidflow.NewTable[int](tidflow.Config{Flows: 1, LinkRate: linkRate})
	if err != nil {
		b.Fatal(err)
	}
	claims := make([]tidflow.Claim[int], n+1)
	for i := range claims {
		t.Acquire(&claims[i], 4096)
	}
	return t, claims
}

// tableChurn has a random claim leave the queue and join it again, and asks for
// the position of another. That keeps the queue full of holes, its worst case.
func tableChurn(b *testing.B, n int) {
	t, claims := fullTable(b, n, 100e9)
	queued := claims[1:]
	for b.Loop() {
		c := &queued[rand.N(n)]
		t.Release(c)
		t.Acquire(c, 4096)
		t.Position(&queued[rand.N(n)])
	}
}

// claimListChurn does the same without allocating, and finds a position by
// walking towards both ends at once until it meets the nearer.
func claimListChurn(b *testing.B, n int) {
	queue := list.New()
	queued := make([]*list.Element, n)
	for i := range queued {
		queued[i] = queue.PushBack(i)
	}
	position := func(e *list.Element) int {
		for steps, ahead, behind := 0, e, e; ; steps++ {
			if ahead = ahead.Prev(); ahead == nil {
				return steps + 1
			}
			if behind = behind.Next(); behind == nil {
				return n - steps
			}
		}
	}
	for b.Loop() {
		queue.MoveToBack(queued[rand.N(n)])
		position(queued[rand.N(n)])
	}
}

// tableHandOver has the holder release, queue again and be given a hint.
func tableHandOver(b *testing.B, linkRate int64) {
	t, claims := fullTable(b, 100_000, linkRate)
	for holder := &claims[0]; b.Loop(); {
		next := t.Release(holder)
		t.Acquire(holder, 4096)
		t.RetryAfter(holder)
		holder = next
	}
}
