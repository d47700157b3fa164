package iowait

// A heap is a pairing heap of waiters, lowest ticket first. A waiter's children
// are a list that starts at child and runs through next; prev is the previous
// sibling or, for a first child, the parent.
type heap[T any] struct{ root *Waiter[T] }

func (h *heap[T]) push(w *Waiter[T]) { h.root = meld(h.root, w) }

func (h *heap[T]) remove(w *Waiter[T]) {
	switch w {
	case h.root:
		h.root = nil
	case w.prev.child:
		w.prev.child = w.next
	default:
		w.prev.next = w.next
	}
	if w.next != nil {
		w.next.prev = w.prev
	}
	h.root = meld(h.root, meldSiblings(w.child))
	w.prev, w.next, w.child = nil, nil, nil
}

// meld joins two trees, either of which may be nil, and returns the root.
func meld[T any](a, b *Waiter[T]) *Waiter[T] {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	if b.ticket < a.ticket {
		a, b = b, a
	}
	b.prev, b.next = a, a.child
	if a.child != nil {
		a.child.prev = b
	}
	a.child = b
	return a
}

// meldSiblings joins w and its later siblings into one tree: in pairs going
// forwards, then the pairs going backwards. The amortised bound needs both
// passes.
func meldSiblings[T any](w *Waiter[T]) (root *Waiter[T]) {
	var pairs *Waiter[T]
	for w != nil {
		a, b := w, w.next
		if w = nil; b != nil {
			w = b.next
		}
		a = meld(a, b)
		a.next, pairs = pairs, a
	}
	for pairs != nil {
		a := pairs
		pairs, a.prev, a.next = a.next, nil, nil
		root = meld(root, a)
	}
	return root
}
