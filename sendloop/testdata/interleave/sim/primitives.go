package sim

import (
	"context"
	"hash/maphash"
)

// Do runs f as one step, which may read and write shared variables.
func Do(f func()) {
	step(always)
	f()
}

// Get is like Do, for a step whose result the thread keeps.
func Get[T comparable](f func() T) T {
	step(always)
	v := f()
	saw(maphash.Comparable(seed, v))
	return v
}

// Block never returns.
func Block() { step(func() bool { return false }) }

type cell[T comparable] struct{ v T }

func (c *cell[T]) Load() T    { return Get(func() T { return c.v }) }
func (c *cell[T]) Store(v T)  { Do(func() { c.v = v }) }
func (c *cell[T]) Swap(v T) T { old := c.Load(); c.v = v; return old }

func (c *cell[T]) CompareAndSwap(old, v T) bool {
	ok := Get(func() bool { return c.v == old })
	if ok {
		c.v = v
	}
	return ok
}

type integer[T int32 | uint32 | uint64] struct{ cell[T] }

func (c *integer[T]) Add(n T)   { Do(func() { c.v += n }) }
func (c *integer[T]) And(m T) T { old := c.Load(); c.v &= m; return old }
func (c *integer[T]) Or(m T) T  { old := c.Load(); c.v |= m; return old }

// These stand in for the types of package atomic.
type (
	Bool           = cell[bool]
	Int32          = integer[int32]
	Uint32         = integer[uint32]
	Uint64         = integer[uint64]
	Pointer[T any] = cell[*T]
)

// A Mutex stands in for sync.Mutex. It guards the fields that follow it.
type Mutex struct{ held bool }

func (m *Mutex) Lock() {
	step(func() bool { return !m.held })
	if current != nil {
		saw(hashFrom(m))
	}
	m.held = true
}

// Unlock is no step of its own: others could only wait while it was delayed.
func (m *Mutex) Unlock() { m.held = false }

type channel struct {
	buffered int
	closed   bool
}

func (c *channel) ready() bool { return c.buffered > 0 || c.closed }

// channels holds the state of each channel; the real ones serve only as names.
var channels map[<-chan struct{}]*channel

// Channel declares a channel that was made during the set-up.
func Channel(ch chan struct{}) { channels[ch] = Share(new(channel)) }

// OwnChannel stands in for making a channel, which a thread may do once.
func OwnChannel() *chan struct{} { return &current.channel }

// Close stands in for close.
func Close(ch chan struct{}) {
	step(always)
	Check(!channels[ch].closed, "a channel was closed twice")
	channels[ch].closed = true
}

// TrySend stands in for a select with a default that sends on a buffered channel.
func TrySend(ch chan struct{}) {
	step(always)
	channels[ch].buffered = min(channels[ch].buffered+1, cap(ch))
}

// Receive stands in for a select that receives from a or b. It returns 0 for a.
func Receive(a, b <-chan struct{}) int {
	cs := [2]*channel{channels[a], channels[b]}
	i := step(cs[0].ready, cs[1].ready)
	cs[i].buffered = max(cs[i].buffered-1, 0)
	return i
}

type cancellable struct {
	context.Context
	done chan struct{}
}

// WithCancel stands in for context.WithCancel, during the set-up.
func WithCancel() (context.Context, func()) {
	ctx := cancellable{context.Background(), make(chan struct{})}
	Channel(ctx.done)
	return ctx, func() { Close(ctx.done) }
}

func (ctx cancellable) Done() <-chan struct{} { return ctx.done }

// Err on a live context is called only at the top of a worker's loop, where the
// worker has no local state, so the thread forgets what it has seen.
func (ctx cancellable) Err() error {
	c := channels[ctx.done]
	if !c.closed && current != nil {
		current.memory = 2
	}
	step(always)
	if c.closed {
		saw(1)
		return context.Canceled
	}
	return nil
}
