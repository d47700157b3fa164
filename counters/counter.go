package counters

import (
	"sync"
	"sync/atomic"
)

// A Counter is a count that only grows, modulo 2⁶⁴. [Set.Counter] returns one
// with a name.
//
// The zero value is ready and belongs to no set. It must not be copied. It is
// safe for concurrent use.
type Counter struct {
	n atomic.Uint64 // everything added, except what open shards hold

	mu     sync.Mutex
	base   uint64   // the total at the last Reset, which clears nothing
	shards []*Shard // the open ones
}

// Add adds n to the counter.
func (c *Counter) Add(n uint64) { c.n.Add(n) }

// Load returns what was added since the last [Set.Reset], through shards too. It
// takes time in proportion to the number of open shards.
func (c *Counter) Load() uint64 {
	value, _ := c.read(false)
	return value
}

// Shard returns a new shard of c. The counter keeps it until [Shard.Close].
func (c *Counter) Shard() *Shard {
	c.mu.Lock()
	defer c.mu.Unlock()
	h := &Shard{counter: c, index: len(c.shards)}
	c.shards = append(c.shards, h)
	return h
}

// read returns the count since the last reset and since the start, and then
// resets if asked to.
func (c *Counter) read(reset bool) (value, total uint64) {
	c.mu.Lock()
	total = c.n.Load()
	for _, h := range c.shards {
		total += h.n.Load()
	}
	value = total - c.base
	if reset {
		c.base = total
	}
	c.mu.Unlock()
	return value, total
}
