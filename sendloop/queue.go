package sendloop

import "sync/atomic"

// An inbox is a lock-free stack of flows that any goroutine may push on. It is
// only ever emptied whole, so a top that left and came back misleads no push.
type inbox struct {
	top atomic.Pointer[Flow]
}

func (in *inbox) push(f *Flow) {
	for {
		f.next = in.top.Load()
		if in.top.CompareAndSwap(f.next, f) {
			return
		}
	}
}

func (in *inbox) empty() bool { return in.top.Load() == nil }

// drain empties the inbox and returns its flows, oldest first.
func (in *inbox) drain() queue {
	f := in.top.Swap(nil)
	q := queue{tail: f}
	for f != nil {
		older := f.next
		f.next, q.head = q.head, f
		f = older
	}
	return q
}

// A queue is a first-in, first-out list of flows.
type queue struct {
	head, tail *Flow
}

func (q *queue) empty() bool { return q.head == nil }

func (q *queue) push(f *Flow) {
	if q.empty() {
		q.head = f
	} else {
		q.tail.next = f
	}
	q.tail = f
}

// pop removes the head, which must exist.
func (q *queue) pop() *Flow {
	f := q.head
	q.head, f.next = f.next, nil
	if q.empty() {
		q.tail = nil
	}
	return f
}
