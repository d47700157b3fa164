package driver

import (
	"time"

	"github.com/sendpath/sendpath/rctimer"
)

const (
	// segmentSize is how much of a WRITE one reservation covers. A WRITE of at
	// least this size needs a flow.
	segmentSize = 256 << 10
	// flowLease is how long a flow is kept for a segment that does not finish.
	// Without it, a peer that died in mid-WRITE would hold its flow for ever.
	flowLease = time.Second
)

// useFlow takes one packet of a large WRITE, of which rest bytes are still to
// come, under a flow. If it reports false the connection is queued for one.
func (c *Conn) useFlow(rest int) bool {
	d, mtu := c.dev, c.cfg.MTU
	if d.cfg.Flaws.AssumeMTU4096 {
		mtu = 4096
	}
	if c.lease == nil {
		c.lease = &rctimer.Timer[*Conn]{Value: c}
	}
	for c.reserved == 0 {
		queued := d.flows.Position(&c.claim) > 0
		if _, ok := d.flows.Acquire(&c.claim, mtu); !ok {
			if !queued {
				d.count(tidWait, 1)
			}
			return false
		}
		packets := c.packets(min(rest, segmentSize))
		if _, ok := d.flows.Reserve(&c.claim, packets); ok {
			c.reserved = int32(packets)
			c.renewLease()
		} else {
			c.releaseFlow() // its sequence numbers are used up: others go first
		}
	}
	c.reserved--
	return true
}

// releaseFlow gives up the flow or the place in its queue.
func (c *Conn) releaseFlow() {
	if c.lease == nil {
		return
	}
	c.reserved = 0
	c.dev.timers.Stop(c.lease)
	if next := c.dev.flows.Release(&c.claim); next != nil {
		next.Value.renewLease()
		next.Value.goAhead()
	}
}

func (c *Conn) renewLease() { c.dev.timers.ResetAt(c.lease, c.dev.link.Now()+flowLease) }
