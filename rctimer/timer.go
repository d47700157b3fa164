package rctimer

import "time"

// A Timer is a deadline that a [Wheel] watches. Embed one in each connection,
// with a Value that leads back to the connection.
//
// The zero value is ready, and not armed. A Timer must not be copied while it
// is armed. It is not safe for concurrent use.
type Timer[T any] struct {
	Value T

	wheel    *Wheel[T] // nil unless armed
	deadline time.Duration
	floor    time.Duration // the timer's slot comes up in time for any deadline after this
	next     *Timer[T]
	from     **Timer[T] // the list's head, or the next field, that points here
}

// Armed reports whether t has been given a deadline, and has been neither
// stopped nor popped since.
func (t *Timer[T]) Armed() bool {
	return t.wheel != nil
}

// link puts t at the front of a list.
func (t *Timer[T]) link(head **Timer[T]) {
	t.next, t.from = *head, head
	if t.next != nil {
		t.next.from = &t.next
	}
	*head = t
}

// unlink takes t out of its list, and leaves it pointing at no other timer.
func (t *Timer[T]) unlink() {
	*t.from = t.next
	if t.next != nil {
		t.next.from = t.from
	}
	t.next, t.from = nil, nil
}
