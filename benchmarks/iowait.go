package main

import (
	"container/list"
	"context"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"

	"github.com/sendpath/sendpath/iowait"
	"golang.org/x/sync/semaphore"
)

func init() {
	const xsync, channel = "x/sync semaphore", "channel with a context"
	shared := crowd{goroutines: 64, capacity: 1}
	own := crowd{goroutines: 64, capacity: 1, ownContexts: true}
	few := crowd{goroutines: 4, capacity: 1}
	yielding := crowd{goroutines: 64, capacity: 8, yield: true}
	register("iowait",
		row{name: "Queue park, pop, remove, 1k waiters", ours: queueChurn(1e3),
			peers: []peer{{name: "container/list", run: listChurn(1e3), target: 4}}},
		row{name: "Queue park, pop, remove, 1M waiters", ours: queueChurn(1e6),
			peers: []peer{{name: "container/list", run: listChurn(1e6), target: 3}}},
		row{name: "Queue Wake and ParkStarved in random order, 1k waiters", ours: queueStarved(1e3)},
		row{name: "Queue Wake and ParkStarved in random order, 100k waiters", ours: queueStarved(1e5)},
		row{name: "Pool acquire and release, uncontended", ours: poolUncontended,
			peers: []peer{{name: xsync, run: semaphoreUncontended, target: 2.5}}},
		row{name: "Pool in strict order, 64 goroutines", ours: shared.pool(0),
			peers: []peer{{name: xsync, run: shared.semaphore, target: 1.5}, {name: channel, run: shared.channel, target: 1}}},
		row{name: "Pool in strict order, 64 goroutines, a context each", ours: own.pool(0),
			peers: []peer{{name: xsync, run: own.semaphore}, {name: channel, run: own.channel}}},
		row{name: "Pool in strict order, 4 goroutines", ours: few.pool(0),
			peers: []peer{{name: xsync, run: few.semaphore}, {name: channel, run: few.channel}}},
		row{name: "Pool in strict order, 64 goroutines yield holding 1 of 8", ours: yielding.pool(0),
			peers: []peer{{name: xsync, run: yielding.semaphore}, {name: channel, run: yielding.channel}}},
		row{name: "Pool with MaxOvertake 16", ours: shared.pool(16),
			peers: []peer{{name: channel, run: shared.channel, target: 8}}},
		row{name: "Pool.Poll, 10k waiters", ours: poolPoll(1e4),
			peers: []peer{{name: xsync + ", 10k goroutines", run: crowd{goroutines: 1e4, capacity: 1}.semaphore, target: 30}}},
		row{name: "Picker Peek and Pop, 10 shares", ours: pickerNext(10)},
		row{name: "Picker Peek and Pop, 1k shares", ours: pickerNext(1e3)},
		row{name: "Picker Peek and Pop, 100k shares", ours: pickerNext(1e5)},
	)
}

// queueChurn serves the head and parks it again, and has another waiter leave
// and come back.
func queueChurn(n int) func(*testing.B) {
	return func(b *testing.B) {
		var q iowait.Queue[int]
		waiters := make([]iowait.Waiter[int], n)
		for i := range waiters {
			q.Park(&waiters[i])
		}
		b.ResetTimer()
		i := 0
		for range b.N {
			q.Park(q.Pop())
			i = nextLeaver(i, n)
			q.Remove(&waiters[i])
			q.Park(&waiters[i])
		}
	}
}

func listChurn(n int) func(*testing.B) {
	return func(b *testing.B) {
		type waiter struct{ element *list.Element }
		var l list.List
		park := func(w *waiter) { w.element = l.PushBack(w) }
		waiters := make([]waiter, n)
		for i := range waiters {
			park(&waiters[i])
		}
		b.ResetTimer()
		i := 0
		for range b.N {
			park(l.Remove(l.Front()).(*waiter))
			i = nextLeaver(i, n)
			l.Remove(waiters[i].element)
			park(&waiters[i])
		}
	}
}

// nextLeaver strides through n waiters without a division.
func nextLeaver(i, n int) int {
	if i += 617; i >= n {
		i -= n
	}
	return i
}

// queueStarved wakes every waiter and returns them all, shuffled. It reports the
// time for each waiter.
func queueStarved(n int) func(*testing.B) {
	return func(b *testing.B) {
		var q iowait.Queue[int]
		for range n {
			q.Park(new(iowait.Waiter[int]))
		}
		woken, order := make([]*iowait.Waiter[int], n), rand.Perm(n)
		q.Wake(woken)
		for b.Loop() {
			for _, i := range order {
				q.ParkStarved(woken[i])
			}
			q.Wake(woken)
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(n), string(nsPerOp))
	}
}

func newPool(b *testing.B, c iowait.PoolConfig) *iowait.Pool {
	p, err := iowait.NewPool(c)
	if err != nil {
		b.Fatal(err)
	}
	return p
}

func poolUncontended(b *testing.B) {
	p, ctx := newPool(b, iowait.PoolConfig{Capacity: 8}), b.Context()
	for range b.N {
		if err := p.Acquire(ctx, 1); err != nil {
			b.Fatal(err)
		}
		p.Release(1)
	}
}

func semaphoreUncontended(b *testing.B) {
	s, ctx := semaphore.NewWeighted(8), b.Context()
	for range b.N {
		if err := s.Acquire(ctx, 1); err != nil {
			b.Fatal(err)
		}
		s.Release(1)
	}
}

// A crowd is goroutines that each take one unit and give it back, over and over.
// Their contexts can be cancelled.
type crowd struct {
	goroutines, capacity int
	ownContexts          bool // not one for all
	yield                bool // while holding the unit
}

func (c crowd) pool(maxOvertake int) func(*testing.B) {
	return func(b *testing.B) {
		p := newPool(b, iowait.PoolConfig{Capacity: c.capacity, MaxOvertake: maxOvertake})
		c.run(b, func(ctx context.Context) error { return p.Acquire(ctx, 1) }, func() { p.Release(1) })
	}
}

func (c crowd) semaphore(b *testing.B) {
	s := semaphore.NewWeighted(int64(c.capacity))
	c.run(b, func(ctx context.Context) error { return s.Acquire(ctx, 1) }, func() { s.Release(1) })
}

func (c crowd) channel(b *testing.B) {
	units := make(chan struct{}, c.capacity)
	c.run(b, func(ctx context.Context) error {
		select {
		case units <- struct{}{}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}, func() { <-units })
}

// run times b.N turns, after two rounds to warm up. It holds every unit until all
// the goroutines have started, or one would finish alone without ever waiting.
func (c crowd) run(b *testing.B, acquire func(context.Context) error, release func()) {
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	for range c.capacity {
		if err := acquire(ctx); err != nil {
			b.Fatal(err)
		}
	}
	var started, all sync.WaitGroup
	started.Add(c.goroutines)
	left, finished := b.N+2*c.goroutines, make(chan struct{})
	var leftMu sync.Mutex // a single unit is its own lock
	for range c.goroutines {
		all.Go(func() {
			ctx := ctx
			if c.ownContexts {
				own, cancel := context.WithCancel(ctx)
				defer cancel()
				ctx = own
			}
			started.Done()
			for acquire(ctx) == nil {
				if c.capacity > 1 {
					leftMu.Lock()
				}
				switch left--; left {
				case b.N:
					b.ResetTimer()
				case 0:
					b.StopTimer()
					close(finished)
				}
				if c.capacity > 1 {
					leftMu.Unlock()
				}
				if c.yield {
					runtime.Gosched()
				}
				release()
			}
		})
	}
	started.Wait()
	for range c.capacity {
		release()
	}
	<-finished
	cancel()
	all.Wait()
}

// poolPoll passes one unit round n requests: the holder releases it, the next
// is signalled, collects it and queues for another.
func poolPoll(n int) func(*testing.B) {
	return func(b *testing.B) {
		p := newPool(b, iowait.PoolConfig{Capacity: 1})
		p.TryAcquire(1)
		poll := func(r *iowait.Request, want int) {
			if got, err := p.Poll(r, 1); got != want {
				b.Fatalf("Poll gave %d, %v; want %d", got, err, want)
			}
		}
		var ready *iowait.Request
		requests := make([]iowait.Request, n)
		for i := range requests {
			r := &requests[i]
			r.Ready = func() { ready = r }
			poll(r, 0)
		}
		b.ResetTimer()
		for range b.N {
			p.Release(1)
			poll(ready, 1)
			poll(ready, 0)
		}
	}
}

// pickerNext serves n backlogged shares of mixed weights and packet sizes.
func pickerNext(n int) func(*testing.B) {
	return func(b *testing.B) {
		var p iowait.Picker[int]
		for range n {
			p.Push(&iowait.Share[int]{Value: 64 + rand.IntN(1400), Weight: 1 << rand.IntN(3)})
		}
		for b.Loop() {
			p.Pop(p.Peek().Value, true)
		}
	}
}
