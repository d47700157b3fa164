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

	table    *Table[T] // nil when idle
	flow     Flow      // zero unless held
	reserved int       // sequence numbers given out in this generation
	ticket   uint      // its place in the queue's ring
	mtu      int
}

func (c *Claim[T]) holds() bool {
	return c.flow.Generation != 0
}
