// Package ring provides a queue that stops allocating once it has grown to its
// working size.
package ring

// A Queue is a first-in, first-out queue with access by position.
// The zero value is empty. It is not safe for concurrent use.
type Queue[T any] struct {
	items   []T // a power of two of them
	head, n int32
}

// Len returns the number of items.
func (q *Queue[T]) Len() int { return int(q.n) }

// At returns the item i places from the front. The pointer is valid until the
// next Push.
func (q *Queue[T]) At(i int) *T { return &q.items[(int(q.head)+i)&(len(q.items)-1)] }

// Push adds v at the back.
func (q *Queue[T]) Push(v T) {
	if q.Len() == len(q.items) {
		grown := make([]T, max(1, 2*q.Len()))
		copy(grown[copy(grown, q.items[q.head:]):], q.items[:q.head])
		q.items, q.head = grown, 0
	}
	*q.At(q.Len()) = v
	q.n++
}

// Pop removes the front item, which must exist.
func (q *Queue[T]) Pop() (v T) {
	front := q.At(0)
	v, *front = *front, v
	q.head = (q.head + 1) & int32(len(q.items)-1)
	q.n--
	return v
}
