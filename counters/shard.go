package counters

import "sync/atomic"

// A Shard is a part of a [Counter] in a cache line of its own, so that workers
// with one each do not slow each other down. Make one with [Counter.Shard].
//
// It must not be copied. It is safe for concurrent use.
type Shard struct {
	n       atomic.Uint64
	closed  atomic.Bool // set under counter.mu
	counter *Counter
	index   int      // in counter.shards; guarded by counter.mu
	_       [96]byte // to 128 bytes, the widest common cache line
}

// Add adds n to the shard's counter.
func (h *Shard) Add(n uint64) {
	// Add writes and then looks at closed, while Close sets closed and then
	// collects, so at least one of the two moves n to the counter.
	h.n.Add(n)
	if h.closed.Load() {
		h.Close()
	}
}

// Close moves the shard's count to the counter, which then forgets the shard. It
// may be called more than once. An Add during or after Close still counts.
func (h *Shard) Close() {
	c := h.counter
	c.mu.Lock()
	defer c.mu.Unlock()
	if !h.closed.Swap(true) {
		end := len(c.shards) - 1
		last := c.shards[end]
		c.shards[h.index], last.index = last, h.index
		c.shards[end] = nil
		c.shards = c.shards[:end]
	}
	c.n.Add(h.n.Swap(0))
}
