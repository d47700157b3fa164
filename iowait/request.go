package iowait

// A Request waits for units of a [Pool] without a goroutine; see [Pool.Poll].
// It belongs to one pool from the Poll that queues it until the Poll that
// returns its outcome, or [Pool.Cancel]. At other times it is idle.
//
// The zero value is ready. A Request must not be copied after first use. It is
// safe for concurrent use.
type Request struct {
	// Ready, if not nil, says that it is time to poll again. It is called once
	// for each wait that ends in a grant or an error, outside the pool's lock,
	// on the goroutine whose call to the pool ended the wait. It must only
	// signal: it must not block, take locks that the pool's callers hold, or
	// call the pool. It may arrive after Cancel, or after the Poll that
	// collected the outcome. Set it only while the request is idle.
	//
	// If Ready panics, the other waiters are still signalled, the pool stays
	// usable, and the panic goes on up that goroutine. A call that was
	// acquiring then holds nothing; any other has had its full effect.
	Ready func()

	pool atomicOwner // nil while idle

	// The rest is guarded by the pool's lock.
	waiter      Waiter[*Request]
	least, most int
	granted     int
	err         error
	sleeps      bool // it is a sleeper's
	roused      bool // that sleeper was woken to take its units, and has yet to look
}

// collect returns the outcome of r's wait and forgets it.
func (r *Request) collect() (granted int, err error) {
	granted, err = r.granted, r.err
	r.granted, r.err = 0, nil
	return granted, err
}

// Poll asks for n units without blocking. If it returns 0 and no error, r is
// waiting: poll again after [Request.Ready] is called. Polling again, at any
// time, keeps r's place and its first n, which is the number granted in the
// end. After a grant or an error ([ErrClosed] or [ErrTooLarge]) r is idle.
//
// Poll panics if n is less than 1, or if r belongs to another pool.
func (p *Pool) Poll(r *Request, n int) (granted int, err error) {
	if n < 1 {
		panic("iowait: Poll for less than 1")
	}
	if r.pool.Load() == nil && p.tally.take(n) {
		return n, nil
	}
	p.lock()
	switch r.pool.Load() {
	case nil:
		if granted, err = p.admit(n, n); granted == 0 && err == nil {
			r.pool.Store(p)
			p.enqueue(r, n, n)
		}
	case p:
		if !r.waiter.parked {
			granted, err = r.collect()
			r.pool.Store(nil)
		}
	default:
		p.unlock()
		panic(foreignRequest)
	}
	p.unlock()
	return granted, err
}

// Cancel makes r idle: it leaves the queue, or gives back a grant that Poll has
// not collected. Waiters that then fit are served. Cancel does nothing if r is
// idle, and panics if r belongs to another pool.
func (p *Pool) Cancel(r *Request) {
	p.lock()
	defer p.unlock()
	switch r.pool.Load() {
	case nil:
	case p:
		p.withdraw(r)
		r.pool.Store(nil)
	default:
		panic(foreignRequest)
	}
}

const foreignRequest = "iowait: Request belongs to another Pool"
