package iowait

import "math"

// A Waiter is a sender's entry in a [Queue]. It is in at most one queue at a
// time.
//
// The zero value is ready. A Waiter must not be copied after first use. It is
// not safe for concurrent use.
type Waiter[T any] struct {
	// Value is the caller's, typically the connection that embeds the Waiter.
	Value T

	queue             *Queue[T] // where it has a place, parked or woken
	prev, next, child *Waiter[T]
	ticket            uint64 // its place: lower goes first
	starved           int32  // if parked, nonzero means in the heap
	parked            bool
}

// Starved returns how many times in a row w was woken and got nothing. It
// stops at [math.MaxInt32]. The count only reports; it does not decide the
// order.
func (w *Waiter[T]) Starved() int { return int(w.starved) }

// A Queue orders waiters by how long they have gone unserved.
//
// A waiter that [Queue.Pop] or [Queue.Wake] returns is out of the queue but
// keeps its place, until the caller says how it fared: [Queue.ParkStarved] if
// it got nothing, [Queue.Park] if it was served and wants more, or
// [Queue.Remove] if it stays away.
//
// Parking takes O(1) time, and nothing takes more than O(log n) amortised.
//
// The zero value is ready. A Queue must not be copied after first use. It is
// not safe for concurrent use.
type Queue[T any] struct {
	// Only the oldest waiter is ever woken, so all that come back starved are
	// older than all of the arrivals.
	starved    heap[T]
	head, tail *Waiter[T] // the arrivals
	tickets    uint64
	len        int
}

// Len returns the number of parked waiters.
func (q *Queue[T]) Len() int { return q.len }

// Park puts w at the tail, as a new arrival or one that was served, and zeroes
// its [Waiter.Starved]. It does nothing if w is already parked in q, and panics
// if w is parked in another queue.
func (q *Queue[T]) Park(w *Waiter[T]) {
	if w.parked {
		if w.queue != q {
			panic("iowait: Waiter is parked in another Queue")
		}
		return
	}
	w.queue, w.ticket, w.starved, w.parked = q, q.tickets, 0, true
	q.tickets++
	q.len++
	if w.prev = q.tail; w.prev == nil {
		q.head = w
	} else {
		w.prev.next = w
	}
	q.tail = w
}

// ParkStarved returns w, which was woken but got nothing, to its old place:
// ahead of all that began to wait after it. Unless w was woken from q and still
// has that place, ParkStarved acts as [Queue.Park].
func (q *Queue[T]) ParkStarved(w *Waiter[T]) {
	if w.parked || w.queue != q {
		q.Park(w)
		return
	}
	if w.starved < math.MaxInt32 {
		w.starved++
	}
	w.parked = true
	q.len++
	q.starved.push(w)
}

// Peek returns the waiter unserved for longest, or nil if q is empty.
func (q *Queue[T]) Peek() *Waiter[T] {
	if w := q.starved.root; w != nil {
		return w
	}
	return q.head
}

// Pop takes out and returns the waiter unserved for longest, or nil if q is
// empty.
func (q *Queue[T]) Pop() *Waiter[T] {
	w := q.Peek()
	if w != nil {
		q.unlink(w)
	}
	return w
}

// Wake pops up to len(dst) waiters into dst, most starved first, and returns
// how many it popped.
func (q *Queue[T]) Wake(dst []*Waiter[T]) int {
	n := min(len(dst), q.len)
	for i := range n {
		dst[i] = q.Pop()
	}
	return n
}

// Remove takes w out of q and reports whether it was parked there. Parked or
// woken, w loses its place and its [Waiter.Starved] is zeroed. A waiter that is
// parked in another queue is left as it is.
func (q *Queue[T]) Remove(w *Waiter[T]) bool {
	parked := w.parked
	if parked {
		if w.queue != q {
			return false
		}
		q.unlink(w)
	}
	w.queue, w.starved = nil, 0
	return parked
}

func (q *Queue[T]) unlink(w *Waiter[T]) {
	w.parked = false
	q.len--
	if w.starved > 0 {
		q.starved.remove(w)
		return
	}
	prev, next := w.prev, w.next
	w.prev, w.next = nil, nil
	if prev == nil {
		q.head = next
	} else {
		prev.next = next
	}
	if next == nil {
		q.tail = prev
	} else {
		next.prev = prev
	}
}
