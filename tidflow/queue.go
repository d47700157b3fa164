package tidflow

// A queue is a first-in, first-out line of claims that knows each one's rank.
//
// Claims take consecutive tickets, which index a ring. One that leaves from the
// middle leaves a hole, so a rank is the distance from the head less the holes
// on the way. A queue without holes does everything in constant time.
type queue[T any] struct {
	ring       []*Claim[T] // its length is a power of two
	head, tail uint        // the first ticket, never a hole, and the next to give out; they wrap
	holes      rankSet     // indexes of ring
}

func (q *queue[T]) len() int {
	return int(q.tail-q.head) - q.holes.len
}

func (q *queue[T]) index(ticket uint) uint {
	return ticket & uint(len(q.ring)-1)
}

// first returns the head of a queue that is not empty.
func (q *queue[T]) first() *Claim[T] {
	return q.ring[q.index(q.head)]
}

func (q *queue[T]) push(c *Claim[T]) {
	if int(q.tail-q.head) == len(q.ring) {
		q.compact()
	}
	q.append(c)
}

func (q *queue[T]) append(c *Claim[T]) {
	c.place = q.tail
	q.ring[q.index(q.tail)] = c
	q.tail++
}

// compact closes the holes of a full ring, and doubles it if that would free
// less than half. The pushes that fill it again pay for the pass.
func (q *queue[T]) compact() {
	old := *q
	if 2*q.len() >= len(q.ring) {
		size := max(2*len(q.ring), 64)
		q.ring, q.holes = make([]*Claim[T], size), newRankSet(size)
	}
	q.holes.clear()
	q.tail = q.head
	for ticket := old.head; ticket != old.tail; ticket++ {
		if c := old.ring[old.index(ticket)]; c != nil {
			old.ring[old.index(ticket)] = nil
			q.append(c)
		}
	}
}

func (q *queue[T]) remove(c *Claim[T]) {
	q.ring[q.index(c.place)] = nil
	if c.place != q.head {
		q.holes.add(q.index(c.place))
		return
	}
	for q.head++; q.holes.len > 0 && q.first() == nil; q.head++ {
		q.holes.remove(q.index(q.head))
	}
}

// rank returns 1 for the head, 2 for the claim behind it, and so on.
func (q *queue[T]) rank(c *Claim[T]) int {
	rank := int(c.place-q.head) + 1
	if q.holes.len > 0 {
		from, to := q.index(q.head), q.index(c.place)
		rank -= q.holes.below(to) - q.holes.below(from)
		if to < from { // the way leads round the end of the ring
			rank -= q.holes.len
		}
	}
	return rank
}
