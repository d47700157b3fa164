package tidflow

import "time"

// A Table grants a fixed number of flows to claims, in order of arrival.
//
// Make one with [NewTable] and do not copy it. It is not safe for concurrent
// use.
type Table[T any] struct {
	config Config
	flows  []flowState // by index; grows as flows are first needed
	free   []uint      // indexes of flows that are not held; empty if claims are queued
	queue  queue[T]
	pace   pace // used only when LinkRate is 0
}

// A flowState is the latest generation of one flow.
type flowState struct {
	generation uint32
	held       bool
	reserved   int // sequence numbers given out in this generation
}

// NewTable returns a table with every flow free. It returns an error if a field
// of config is negative.
func NewTable[T any](config Config) (*Table[T], error) {
	if err := config.validate(); err != nil {
		return nil, err
	}
	if config.Now == nil {
		origin := time.Now()
		config.Now = func() time.Duration { return time.Since(origin) }
	}
	return &Table[T]{config: config.withDefaults()}, nil
}

// Acquire returns the flow that c holds, granting it one if one is free.
// Otherwise it queues c and reports false. Asking again keeps the flow or the
// place in line. A queued claim waits until it is released, however long its
// peer stays away.
//
// mtu is the connection's payload bytes in a packet, and the latest one given
// counts for [Table.RetryAfter]. Acquire panics if mtu is below 1, or if c is
// in use in another table.
func (t *Table[T]) Acquire(c *Claim[T], mtu int) (Flow, bool) {
	if mtu < 1 {
		panic("tidflow: Acquire with an MTU below 1")
	}
	if !t.has(c) {
		t.admit(c, mtu)
	}
	if c.queued() {
		c.mtu = mtu
		return Flow{}, false
	}
	return Flow{int(c.place), t.flows[c.place].generation}, true
}

// has reports whether c is queued or holds a flow.
func (t *Table[T]) has(c *Claim[T]) bool {
	if c.table != nil && c.table != t {
		panic("tidflow: claim is in use in another table")
	}
	return c.table != nil
}

// admit gives an idle claim a flow or a place in line.
func (t *Table[T]) admit(c *Claim[T], mtu int) {
	switch last := len(t.free) - 1; {
	case last >= 0:
		t.grant(c, t.free[last])
		t.free = t.free[:last]
	case len(t.flows) < t.config.Flows:
		t.flows = append(t.flows, flowState{})
		t.grant(c, uint(len(t.flows)-1))
	default:
		if t.learns() && t.queue.len() == 0 {
			t.pace.resume(t.config.Now(), t.config.Flows)
		}
		t.queue.push(c)
		c.mtu = mtu
	}
	c.table = t
}

// grant starts the next generation of a flow, held by c.
func (t *Table[T]) grant(c *Claim[T], index uint) {
	f := &t.flows[index]
	*f = flowState{generation: max(f.generation+1, 1), held: true}
	c.place, c.mtu = index, 0
}

// Release makes c idle: it frees c's flow, or takes c out of the queue. It does
// nothing if c is idle already, and panics if c is in use in another table.
//
// A freed flow goes straight to the head of the queue, which Release returns.
// Tell that claim's peer at once; [Table.Acquire] gives its flow. If no flow
// changed hands, next is nil.
func (t *Table[T]) Release(c *Claim[T]) (next *Claim[T]) {
	switch {
	case !t.has(c):
	case c.queued():
		if t.learns() && t.queue.len() == 1 {
			t.pace.advance(t.config.Now())
		}
		t.queue.remove(c)
	case t.queue.len() == 0:
		t.flows[c.place].held = false
		t.free = append(t.free, c.place)
	default:
		if t.learns() {
			t.pace.advance(t.config.Now())
			t.pace.handOver()
		}
		next = t.queue.first()
		t.queue.remove(next)
		t.grant(next, c.place)
	}
	c.table, c.mtu = nil, 0
	return next
}

// Position returns c's place in line, where the head is 1, or 0 if c is not
// queued in t.
func (t *Table[T]) Position(c *Claim[T]) int {
	if c.table != t || !c.queued() {
		return 0
	}
	return t.queue.rank(c)
}

// RetryAfter returns how long c's peer should wait before it asks again. That
// is 0 if c is not queued in t, and otherwise from 1 ns to 1<<62 - 1.
//
// With a LinkRate, it is the time that the link takes to carry a whole
// generation at c's MTU for each place in line, rounded up:
//
//	position × FlowPackets × mtu × 8 / LinkRate seconds
//
// Without one, it is position × the mean time between the last max(16,
// 2 × Flows) hand-overs of a flow, so it has fully followed a change of pace
// after that many. A claim that leaves the queue is not a hand-over, and time
// with an empty queue does not count. The mean starts at 1 ms, and rises while
// a hand-over is overdue. It is a mean: where flows are released in bursts, one
// wait can be off by the time between two bursts.
func (t *Table[T]) RetryAfter(c *Claim[T]) time.Duration {
	position := uint64(t.Position(c))
	if position == 0 {
		return 0
	}
	var wait uint64
	var exact bool
	if t.learns() {
		t.pace.advance(t.config.Now())
		sum, count := t.pace.mean()
		wait, exact = mulDiv(uint64(sum), position, 1, uint64(count))
	} else {
		const byteAtOneBitPerSecond = uint64(8 * time.Second)
		wait, exact = mulDiv(uint64(t.config.FlowPackets), uint64(c.mtu), position*byteAtOneBitPerSecond, uint64(t.config.LinkRate))
	}
	const longest = 1<<62 - 1 // so that adding the present time does not overflow
	if !exact && wait < longest {
		wait++
	}
	return time.Duration(min(max(wait, 1), longest))
}

func (t *Table[T]) learns() bool {
	return t.config.LinkRate == 0
}

// Reserve takes sequence numbers for a run of packets from c's flow, and
// returns the first. They count from 0 in each generation. If too few are left
// it takes none and reports false: let the packets under way arrive, release c,
// and acquire again.
//
// Reserve panics if c holds no flow of t, or if packets is not from 1 to
// FlowPackets.
func (t *Table[T]) Reserve(c *Claim[T], packets int) (first int, ok bool) {
	switch {
	case c.table != t || c.queued():
		panic("tidflow: Reserve without a flow")
	case packets < 1 || packets > t.config.FlowPackets:
		panic("tidflow: Reserve of packets outside 1 to Config.FlowPackets")
	}
	f := &t.flows[c.place]
	if packets > t.config.FlowPackets-f.reserved {
		return 0, false
	}
	first = f.reserved
	f.reserved += packets
	return first, true
}

// Current reports whether f is held now. It takes any value, so f may come
// straight from a packet. A generation recurs only after its index has been
// granted 2^32 - 1 more times.
func (t *Table[T]) Current(f Flow) bool {
	if f.Index < 0 || f.Index >= len(t.flows) {
		return false
	}
	state := t.flows[f.Index]
	return state.held && state.generation == f.Generation
}
