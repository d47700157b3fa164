package iowait

import (
	"cmp"
	"math"
	"math/bits"
)

const defaultQuantum = 1500

// A Share is a stream's entry in a [Picker]. It is in at most one picker at a
// time. Keep it for the life of the stream: it remembers what the stream owes.
//
// The zero value is ready. A Share must not be copied after first use. It is
// not safe for concurrent use.
type Share[T any] struct {
	// Value is the caller's, typically the stream that embeds the Share.
	Value T
	// Weight is the number of quanta that the share may send in each round.
	// Zero means 1, and a negative weight panics. A change counts from the
	// share's next turn.
	Weight int

	picker     *Picker[T]
	prev, next *Share[T]
	credit     int64 // bytes left in its turn; a debt if negative
}

// A Picker chooses the stream that sends next, so that backlogged streams get
// bytes in proportion to their weights whatever their packets' sizes. It is a
// deficit round robin that charges after sending, so it need not know a
// packet's size in advance.
//
// While two shares stay backlogged, their bytes divided by their weights differ
// by at most two quanta plus one packet of each. Idling earns no credit, and
// leaving and returning sheds no debt. A packet takes O(1 + bytes/Quantum)
// amortised time, whatever the number of shares.
//
// The zero value is ready. A Picker must not be copied after first use. It is
// not safe for concurrent use.
type Picker[T any] struct {
	// Quantum is the number of bytes that a share of weight 1 may send in each
	// round; about one full packet is best. Zero means 1500, and a negative
	// quantum panics.
	Quantum int

	head *Share[T] // of a ring; no other share has credit
}

// Push tells p that s has data; s joins the end of the round. Push does nothing
// if s is already in p, and panics if s is in another picker.
func (p *Picker[T]) Push(s *Share[T]) {
	if s.picker != nil {
		if s.picker != p {
			panic("iowait: Share is in another Picker")
		}
		return
	}
	s.picker = p
	if p.head == nil {
		p.head, s.prev, s.next = s, s, s
		return
	}
	s.prev, s.next = p.head.prev, p.head
	s.prev.next, s.next.prev = s, s
}

// Peek returns the share that sends next, or nil if none has data. The answer
// stays the same until [Picker.Pop] is called or that share is removed.
func (p *Picker[T]) Peek() *Share[T] {
	if s := p.head; s == nil || s.credit > 0 {
		return s
	}
	return p.startTurn()
}

// startTurn gives each share in turn its allowance until one is out of debt.
func (p *Picker[T]) startTurn() *Share[T] {
	if p.Quantum < 0 {
		panic("iowait: negative Picker.Quantum")
	}
	quantum := uint64(cmp.Or(p.Quantum, defaultQuantum))
	for s := p.head; ; s = s.next {
		p.head = s
		if s.Weight < 0 {
			panic("iowait: negative Share.Weight")
		}
		overflow, allowance := bits.Mul64(quantum, uint64(max(s.Weight, 1)))
		if overflow != 0 || allowance > math.MaxInt64 {
			allowance = math.MaxInt64
		}
		if s.credit += int64(allowance); s.credit > 0 {
			return s
		}
	}
}

// Pop charges the share that [Picker.Peek] returns for a packet of the given
// size. The share stays in p if it has more to send, and otherwise leaves until
// it is pushed again. Only bytes end a turn, so count a header if packets can
// be empty. Pop panics if p is empty or bytes is negative.
func (p *Picker[T]) Pop(bytes int, more bool) {
	if bytes < 0 {
		panic(negativeCount)
	}
	s := p.Peek()
	if s == nil {
		panic("iowait: Pop of an empty Picker")
	}
	s.credit -= int64(bytes)
	if !more {
		p.Remove(s)
	} else if s.credit <= 0 {
		p.head = s.next
	}
}

// Remove takes s out of p and reports whether it was there.
func (p *Picker[T]) Remove(s *Share[T]) bool {
	if s.picker != p {
		return false
	}
	switch s {
	case s.next:
		p.head = nil
	case p.head:
		p.head = s.next
	}
	s.prev.next, s.next.prev = s.next, s.prev
	s.picker, s.prev, s.next = nil, nil, nil
	s.credit = min(s.credit, 0)
	return true
}
