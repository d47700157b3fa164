package iowait

import "context"

// Acquire takes n units, waiting for its turn if it must. It fails with
// [ErrClosed], [ErrTooLarge] or ctx.Err(), and then holds nothing. A context
// that is already done never acquires.
//
// When connections share a pool, wait with a context that ends with the
// connection: [Pool.Close] would fail them all.
func (p *Pool) Acquire(ctx context.Context, n int) error {
	checkCount(n)
	err := ctx.Err()
	if err == nil && !p.tally.take(n) {
		_, err = p.acquire(ctx, n, n)
	}
	return err
}

// AcquireUpTo waits as [Pool.Acquire] does for one unit, takes as many of n as
// are then free, and returns how many it took. n may exceed the capacity.
func (p *Pool) AcquireUpTo(ctx context.Context, n int) (int, error) {
	checkCount(n)
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	if p.tally.take(n) {
		return n, nil
	}
	return p.acquire(ctx, min(1, n), n)
}

func (p *Pool) acquire(ctx context.Context, least, most int) (int, error) {
	done := ctx.Done()
	p.lock()
	if got, err := p.admit(least, most); got >= least || err != nil {
		p.unlock()
		return got, err
	}
	s := p.newSleeper()
	p.enqueue(&s.Request, least, most)
	p.watch.join(s, done, p.queue.Len())
	for s.waiter.parked {
		watches := s.watches
		p.unlock()
		s.bell.wait(watches)
		err := ctx.Err()
		p.lock()
		s.roused = false
		switch {
		case err != nil:
			p.withdraw(&s.Request)
			s.err = err
		case p.queue.Peek() == &s.waiter && p.fits(least):
			p.dequeue(&s.Request)
			s.granted = p.take(most)
			p.serve()
		}
	}
	got, err := s.collect()
	p.due.add(p.watch.leave(s))
	p.sleepers.Put(s)

	// If another waiter's Ready panics, the caller never learns what it holds.
	lost := got
	defer func() {
		if lost > 0 {
			p.Release(lost)
		}
	}()
	p.unlock()
	lost = 0
	return got, err
}
