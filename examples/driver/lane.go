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

// open reports whether any burst would fit. Until then none goes, so short
// bursts cannot keep slipping past long ones.
func (l *lane) open() bool { return l.free >= l.burst }

// wake wakes the head of the line. Nothing is reserved: the first to run may
// take all the room.
func (l *lane) wake() {
	if l.line.Len() == 0 || l.awake > 0 || !l.open() {
		return
	}
	var batch [wakeBatch]*iowait.Waiter[*Conn]
	l.awake = l.line.Wake(batch[:])
	for _, w := range batch[:l.awake] {
		w.Value.woken = true
		w.Value.turns.Kick()
	}
}

// isNext reports whether nobody who began to wait before c is still waiting.
func (l *lane) isNext(c *Conn) bool {
	head := l.line.Peek()
	if c.woken { // those woken with it ran in order, but one may have found no room
		return head == nil || head.Starved() == 0
	}
	return head == nil && l.awake == 0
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
	if l.open() && l.isNext(c) {
		c.leaveLine()
		return l, min(packets, max(1, l.burst/(c.cfg.MTU+wire.Overhead)))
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
func (c *Conn) refund(f *flight) {
	if f.lane != nil {
		f.lane.free += int(f.packets) * c.cfg.MTU
		f.lane = nil
	}
}

// land ends the oldest flight.
func (c *Conn) land() flight {
	f := c.flights.Pop()
	c.refund(&f)
	return f
}

// forgetFlights gives up on all that is in flight.
func (c *Conn) forgetFlights() {
	for c.flights.Len() > 0 {
		c.land()
	}
}
