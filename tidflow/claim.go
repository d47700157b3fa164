package tidflow

// A Flow names one of a table's flows for as long as one claim holds it. The
// zero Flow is never granted.
type Flow struct {
	Index      int    // from 0 to Config.Flows - 1
	Generation uint32 // changes each time the index is granted; never 0
}

// A Claim is one connection's need for a flow. It is idle, queued, or holds a
// flow. Embed one in each connection, with a Value that leads back to the
// connection.
//
// The zero value is ready, and idle. A Claim must not be copied unless it is
// idle. It is not safe for concurrent use.
type Claim[T any] struct {
	Value T

	table *Table[T] // nil when idle
	place uint      // its ticket in the queue, or the index of its flow
	mtu   int       // 0 unless queued
}

func (c *Claim[T]) queued() bool {
	return c.mtu != 0
}
