package driver

import (
	"github.com/sendpath/sendpath/examples/wire"
	"github.com/sendpath/sendpath/iowait"
)

const (
	wakeBatch    = 5     // senders woken together, as in Linux
	maxBurst     = 65507 // bytes that one system call can carry
	smallBacklog = 4     // packets; a connection with no more takes the express lane
)

// A lane is a budget of bytes in flight, and the line of connections that wait
// for it. Small messages have their own, so they never queue behind bulk ones.
type lane struct {
	free  int
	burst int // the most that one connection takes at a time
	line  iowait.Queue[*Conn]
	awake int // woken, and yet to run
}

func newLane(bytes int) lane { return lane{free: bytes, burst: min(maxBurst, bytes/2)} }

// wake wakes the head of the line once there is room for any burst. Nothing is
// reserved: the first to run may take it all.
func (l *lane) wake() {
	if l.line.Len() == 0 || l.awake > 0 || l.free < l.burst {
		return
	}
	var batch [wakeBatch]*iowait.Waiter[*Conn]
	l.awake = l.line.Wake(batch[:])
	for _, w := range batch[:l.awake] {
		w.Value.woken = true
		w.Value.turns.Kick()
	}
}

// takeTurn returns how many of its packets c may send now, and in which lane.
// If none, c has joined the line.
func (c *Conn) takeTurn(packets int) (*lane, int) {
	d, l := c.dev, c.lane
	if l == nil {
		if l = &d.bulk; c.posted-c.done <= smallBacklog {
			l = &d.express
		}
	}
	packets = min(packets, max(1, l.burst/(c.cfg.MTU+wire.Overhead)))
	if first := c.woken || l.line.Len()+l.awake == 0; first && packets*c.cfg.MTU <= l.free {
		c.leaveLine()
		return l, packets
	}

	if !c.woken {
		d.count(pioWait, 1)
	}
	if c.woken && !d.cfg.Flaws.LosePlace {
		l.line.ParkStarved(&c.waiter)
	} else {
		l.line.Park(&c.waiter)
	}
	c.lane = l
	c.endWake()
	return l, 0
}

func (c *Conn) leaveLine() {
	if c.lane != nil {
		c.endWake()
		c.lane.line.Remove(&c.waiter)
		c.lane = nil
	}
}

func (c *Conn) endWake() {
	if c.woken {
		c.woken = false
		c.lane.awake--
	}
}

// refund gives back what f holds of its lane.
func (f *flight) refund() {
	if f.bytes > 0 {
		f.lane.free += f.bytes
		f.bytes = 0
	}
}

// land ends the oldest flight.
func (c *Conn) land() flight {
	f := c.flights.Pop()
	f.refund()
	return f
}

// forgetFlights gives up on all that is in flight.
func (c *Conn) forgetFlights() {
	for c.flights.Len() > 0 {
		c.land()
	}
}
