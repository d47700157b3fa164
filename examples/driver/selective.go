package driver

import (
	"github.com/sendpath/sendpath/examples/internal/ring"
	"github.com/sendpath/sendpath/examples/wire"
	"github.com/sendpath/sendpath/psncredit"
	"github.com/sendpath/sendpath/rctimer"
)

// In selective mode the responder stashes packets that come early, and every
// ACK lists them. It also repeats the highest serial that has arrived, and
// every transmission has a new one. So whatever was sent up to that serial and
// is not listed has been lost, even if it was itself a resend, and a lost ACK
// is made good by the next. A timeout resends nothing: it asks for an ACK.
type selective struct {
	rtt     rctimer.RTT
	tracker *psncredit.Tracker       // made for the first early packet
	echo    uint32                   // the highest serial that has arrived
	stash   ring.Queue[*wire.Packet] // from the expected packet on; nil where one is missing
}

func after(serial, other uint32) bool {
	return psncredit.Bits32.Delta(psncredit.PSN(serial), psncredit.PSN(other)) > 0
}

// receiveSelective handles a packet of a SEND or a WRITE, or a probe.
func (c *Conn) receiveSelective(p *wire.Packet) {
	s := c.selective
	if after(p.Serial, s.echo) {
		s.echo = p.Serial
	}
	if p.AckReq {
		c.oweAck()
	}
	switch ahead := wire.PSNs.Delta(p.PSN, c.receiver.Expected()); {
	case p.Op == wire.Probe:
	case ahead < 0 || ahead < s.stash.Len() && *s.stash.At(ahead) != nil:
		c.dev.count(rcDuplicate, 1)
	case ahead == 0 && c.deliverNext(p):
		if s.tracker != nil {
			s.tracker.Receive(p.PSN)
			c.deliverStash()
		}
	case c.err != nil:
	case len(p.Payload) > c.cfg.MTU:
		c.dev.count(pktDrop, 1)
	case ahead >= c.dev.cfg.Credit || !c.dev.spare.fits(c.cfg.MTU):
		c.dev.count(rcAhead, 1)
	default:
		c.keep(p, ahead)
	}
}

// keep stashes a packet that is ahead of the expected one, or was refused.
func (c *Conn) keep(p *wire.Packet, ahead int) {
	s := c.selective
	if s.tracker == nil {
		var err error
		if s.tracker, err = psncredit.NewTracker(wire.PSNs, c.receiver.Expected(), c.dev.cfg.Credit); err != nil {
			c.fail(err)
			return
		}
	}
	s.tracker.Receive(p.PSN)
	for s.stash.Len() <= ahead {
		s.stash.Push(nil)
	}
	*s.stash.At(ahead) = c.dev.spare.clone(p, c.cfg.MTU)
}

// deliverNext delivers the expected packet, if it can, and expects the next.
func (c *Conn) deliverNext(p *wire.Packet) bool {
	if !c.deliver(p) {
		return false
	}
	c.receiver.Receive(p.PSN, true)
	if stash := &c.selective.stash; stash.Len() > 0 {
		c.dev.spare.recycle(stash.Pop(), c.cfg.MTU)
	}
	return true
}

// deliverStash delivers the stashed packets that are next in order.
func (c *Conn) deliverStash() {
	for s := c.selective; s != nil && s.stash.Len() > 0; {
		if p := *s.stash.At(0); p == nil || !c.deliverNext(p) {
			return
		}
	}
}

func (c *Conn) emptyStash() {
	for s := c.selective; s != nil && s.stash.Len() > 0; {
		c.dev.spare.recycle(s.stash.Pop(), c.cfg.MTU)
	}
}

// describeStash adds the echo and the stashed ranges to an ACK, as many of the
// oldest as fit in an MTU.
func (c *Conn) describeStash(ack *wire.Packet) {
	s := c.selective
	ack.Serial, ack.Payload = s.echo, c.dev.ackPayload[:0]
	if s.stash.Len() == 0 {
		return
	}
	if first, end := c.receiver.Expected(), s.tracker.Expected(); first != end { // in order, but refused
		ack.AddRange(psncredit.Range{First: first, Last: wire.PSNs.Add(end, -1)})
	}
	for r := range s.tracker.Received() {
		if len(ack.Payload)+wire.RangeSize > c.cfg.MTU {
			break
		}
		ack.AddRange(r)
	}
	c.dev.ackPayload = ack.Payload
}

// receiveRanges applies an ACK's ranges, has the lost packets resent, and
// reports whether any packet was newly acknowledged.
func (c *Conn) receiveRanges(ack *wire.Packet) (progress bool) {
	resume, lost, lostOldest := false, false, false
	for r := range ack.Ranges() {
		result := c.window.AckRange(r, nil)
		progress, resume = progress || result.Acked > 0, resume || result.Resume
	}
	for c.flights.Len() > 0 && !after(c.flights.At(0).serial, ack.Serial) {
		f := c.land()
		if f.serial == ack.Serial {
			c.selective.rtt.Sample(c.dev.link.Now() - f.sent)
		}
		whole := psncredit.Range{First: psncredit.PSN(f.first), Last: psncredit.PSN(f.end() - 1)}
		if f.packets > 0 && c.window.NakRange(whole).Resume {
			lost, lostOldest = true, lostOldest || f.first <= c.oldest()
		}
	}
	if lost {
		c.dev.count(seqNak, 1)
	}
	if resume || lost {
		c.kick()
	}
	switch {
	case progress:
		c.retries = 0
	case lostOldest && c.pace == running && ack.Syndrome == wire.Acked && !c.spendRetry():
		return false
	}
	if c.pace == probing && c.flights.Len() == 0 {
		c.setPace(running)
	}
	return progress
}

// sendProbe asks for an ACK with a packet that has no data.
func (c *Conn) sendProbe() {
	c.serial++
	c.emit(&wire.Packet{Op: wire.Probe, PSN: c.window.Oldest(), Serial: c.serial, AckReq: true})
	c.flights.Push(flight{serial: c.serial, sent: c.dev.link.Now()})
}
