package iowait

import (
	"errors"
	"fmt"
)

var (
	// ErrClosed means that the [Pool] is closed.
	ErrClosed = errors.New("iowait: pool is closed")
	// ErrTooLarge means that a request exceeds the capacity of the [Pool].
	ErrTooLarge = errors.New("iowait: request exceeds the pool's capacity")
)

const negativeCount = "iowait: negative count"

// PoolConfig configures a [Pool].
type PoolConfig struct {
	// Capacity is the number of units, at least 1. It is required.
	Capacity int
	// MaxOvertake is how many new calls may pass each waiter once it is at
	// the head of the queue. Zero means strict order. A small number such as
	// 16 lets a running goroutine carry on while a sleeping one wakes, which
	// saves most goroutine switches when units are held briefly.
	MaxOvertake int
}

// PoolStats describes a [Pool] at one instant.
type PoolStats struct {
	Capacity int
	Held     int    // includes uncollected grants; may exceed a lowered Capacity
	Waiting  int    // calls and requests in the queue
	Waits    uint64 // calls and requests that have ever had to queue
}

// A Pool hands out a counted resource, such as buffers, descriptors or bytes in
// flight. Goroutines ([Pool.Acquire]) and event loops ([Pool.Poll]) wait in one
// queue. Units that come free are kept for its head, so small requests never
// starve a large one; [PoolConfig.MaxOvertake] relaxes that by a bounded amount.
//
// An error means that nothing is held. A count of zero never waits, and a
// negative one panics. While nobody waits and the capacity is below 1<<29,
// neither a grant in full nor a release takes a lock.
//
// Make one with [NewPool]. A Pool must not be copied. It is safe for concurrent
// use.
type Pool struct {
	tally tally

	mu          mutex
	tallying    bool // the tally is open, so held and overtaken are stale
	closed      bool
	capacity    int
	held        int
	maxOvertake int
	overtaken   int // times the present head has been passed
	waits       uint64
	queue       Queue[*Request]
	watch       watch
	due         signals

	sleepers spares // of *sleeper
}

// NewPool returns a pool with all its units free.
func NewPool(c PoolConfig) (*Pool, error) {
	if c.Capacity < 1 {
		return nil, fmt.Errorf("iowait: PoolConfig.Capacity is %d, want at least 1", c.Capacity)
	}
	if c.MaxOvertake < 0 {
		return nil, fmt.Errorf("iowait: PoolConfig.MaxOvertake is %d, want at least 0", c.MaxOvertake)
	}
	p := &Pool{maxOvertake: c.MaxOvertake}
	p.SetCapacity(c.Capacity)
	return p, nil
}

// TryAcquire takes n units if that needs no waiting, and reports whether it did.
func (p *Pool) TryAcquire(n int) bool {
	if p.tally.take(n) {
		return true
	}
	got, err := p.try(n, n)
	return got == n && err == nil
}

// TryAcquireUpTo takes as many as it can of n units without waiting, and
// returns how many it took. n may exceed the capacity.
func (p *Pool) TryAcquireUpTo(n int) int {
	if p.tally.take(n) {
		return n
	}
	got, _ := p.try(min(1, n), n)
	return got
}

func (p *Pool) try(least, most int) (int, error) {
	checkCount(most)
	p.lock()
	defer p.unlock()
	return p.admit(least, most)
}

// Release gives back n units and serves the waiters that then fit. It never
// waits for them, so it may be called under the caller's locks. It panics if
// fewer than n are held.
func (p *Pool) Release(n int) {
	if p.tally.give(n) {
		return
	}
	checkCount(n)
	p.lock()
	if held := p.held; n > held {
		p.unlock()
		panic(fmt.Sprintf("iowait: Release of %d with %d held", n, held))
	}
	p.held -= n
	p.serve()
	p.unlock()
}

// SetCapacity changes the number of units. What is held stays held, and nothing
// more is granted until it fits. Waiters that need more than n fail with
// [ErrTooLarge], so zero fails them all. Lowering the capacity takes time in
// proportion to the number of waiters.
func (p *Pool) SetCapacity(n int) {
	checkCount(n)
	p.lock()
	defer p.unlock()
	if n < p.capacity {
		p.failAbove(n, ErrTooLarge)
	}
	p.capacity = n
	p.serve()
}

// Close fails every waiter, and every later attempt to acquire, with
// [ErrClosed]. Units already granted stay held until they are released. Closing
// again does nothing.
func (p *Pool) Close() {
	p.lock()
	defer p.unlock()
	p.closed = true
	p.failAbove(0, ErrClosed)
}

// Stats returns the pool's present state.
func (p *Pool) Stats() PoolStats {
	p.lock()
	defer p.unlock()
	return PoolStats{Capacity: p.capacity, Held: p.held, Waiting: p.queue.Len(), Waits: p.waits}
}

func checkCount(n int) {
	if n < 0 {
		panic(negativeCount)
	}
}

// lock locks p and shuts the tally. The methods below are called after it.
func (p *Pool) lock() {
	p.mu.Lock()
	if p.tallying {
		held, unused := p.tally.shut()
		p.tallying, p.held = false, held
		p.overtaken -= unused
	}
}

// unlock opens the tally if no release would have anyone to wake, unlocks p, and
// then signals the waiters whose turn has come.
func (p *Pool) unlock() {
	head := p.queue.Peek()
	if (head == nil || head.Value.roused) && !p.closed && p.held <= p.capacity && p.capacity <= maxTally {
		takes := unlimited
		if head != nil {
			takes = min(p.maxOvertake-p.overtaken, maxTakes)
			p.overtaken += takes // lock refunds those not used
		}
		p.tallying = true
		p.tally.open(p.capacity-p.held, p.held, takes)
	}
	due := p.due
	p.due = signals{}
	p.mu.Unlock()
	if due.one != nil {
		due.send()
	}
}

// admit takes between least and most units for a new call, or returns 0 if the
// call must wait.
func (p *Pool) admit(least, most int) (int, error) {
	switch {
	case p.closed:
		return 0, ErrClosed
	case least > p.capacity:
		return 0, ErrTooLarge
	case least == 0 || !p.fits(least):
		return 0, nil
	case p.queue.Len() > 0:
		if p.overtaken == p.maxOvertake {
			return 0, nil
		}
		p.overtaken++
	}
	return p.take(most), nil
}

func (p *Pool) fits(n int) bool { return n <= p.capacity-p.held }

func (p *Pool) take(most int) int {
	n := min(most, p.capacity-p.held)
	p.held += n
	return n
}

// serve grants to the head of the queue for as long as it fits.
func (p *Pool) serve() {
	for w := p.queue.Peek(); w != nil && p.fits(w.Value.least); w = p.queue.Peek() {
		r := w.Value
		if r.sleeps && p.overtaken < p.maxOvertake {
			// Units reserved now would lie idle until the goroutine runs. Wake
			// it to take them itself.
			if !r.roused {
				r.roused = true
				p.due.add(r.Ready)
			}
			return
		}
		p.settle(r, p.take(r.most), nil)
	}
}

// failAbove fails the waiters that need more than limit.
func (p *Pool) failAbove(limit int, err error) {
	// Nobody returns starved to this queue, so the arrivals are all of it.
	for w := p.queue.head; w != nil; {
		r := w.Value
		w = w.next
		if r.least > limit {
			p.settle(r, 0, err)
		}
	}
}

func (p *Pool) enqueue(r *Request, least, most int) {
	r.waiter.Value, r.least, r.most = r, least, most
	p.queue.Park(&r.waiter)
	p.waits++
}

// dequeue takes r out of the queue, if it is there.
func (p *Pool) dequeue(r *Request) {
	if p.queue.Peek() == &r.waiter {
		p.overtaken = 0
	}
	p.queue.Remove(&r.waiter)
}

// settle ends r's wait, leaving the outcome for it to collect.
func (p *Pool) settle(r *Request, granted int, err error) {
	p.dequeue(r)
	r.granted, r.err = granted, err
	if !r.roused {
		p.due.add(r.Ready)
	}
}

// withdraw undoes r's wait, however far it has got.
func (p *Pool) withdraw(r *Request) {
	p.dequeue(r)
	granted, _ := r.collect()
	p.held -= granted
	p.serve()
}
