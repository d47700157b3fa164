package driver

import (
	"fmt"

	"github.com/sendpath/sendpath/examples/wire"
	"github.com/sendpath/sendpath/psncredit"
)

// receiveAck handles an ACK or a NAK. Either one acknowledges what came before.
func (c *Conn) receiveAck(p *wire.Packet) {
	d, kind := c.dev, p.Syndrome.Kind()
	last := p.PSN
	if kind != wire.KindAck {
		last = wire.PSNs.Add(last, -1)
	}
	done := c.unwrap(last) + 1
	if done < c.done || !c.wellFormed(p) {
		d.count(pktDrop, 1)
		return
	}
	result := c.window.Ack(last)
	if result.Verdict == psncredit.Unsent {
		d.count(pktDrop, 1)
		return
	}
	if result.Resume {
		c.kick()
	}
	progress := done > c.done
	if progress {
		c.advance(done)
	}
	if c.selective != nil {
		progress = c.receiveRanges(p) || progress
	}

	switch {
	case c.err != nil:
	case kind != wire.KindAck && c.done == c.oldest() && c.window.InFlight() == 0:
		d.count(pktDrop, 1) // it names a packet that was never sent
	case kind == wire.KindNotReady:
		c.waitUntilReady(uint8(p.Syndrome))
	case p.Syndrome == wire.GoAhead && c.pace == waiting:
		c.setPace(running)
	case p.Syndrome == wire.OutOfSequence:
		c.goBack(p.PSN, progress)
	case kind == wire.KindNak:
		d.count(otherNak, 1)
		c.fail(rejection(p.Syndrome))
	}
	c.setTimer(progress)
}

// wellFormed reports whether this connection's peer could have sent the ACK p.
func (c *Conn) wellFormed(p *wire.Packet) bool {
	if kind := p.Syndrome.Kind(); kind != wire.KindAck && kind != wire.KindNotReady && kind != wire.KindNak {
		return false
	}
	if c.selective == nil {
		return len(p.Payload) == 0
	}
	return len(p.Payload) <= c.cfg.MTU && p.Syndrome != wire.OutOfSequence && !after(p.Serial, c.serial)
}

// advance records that the peer has delivered all packets before done. Only
// such progress refills the retries.
func (c *Conn) advance(done int64) {
	c.done, c.retries, c.notReady = done, 0, 0
	c.dev.linkErr = nil
	for c.messages.Len() > 0 && c.messages.At(0).end <= done {
		m := c.messages.Pop()
		c.dev.completions.Push(Completion{Conn: c, Kind: m.kind, Data: m.data})
	}
	for c.selective == nil && c.flights.Len() > 0 && c.flights.At(0).end() <= done {
		c.land()
	}
	c.setPace(running)
}

// oldest returns the first packet that has not reached the peer. In selective
// mode that can be past c.done, when the peer holds packets it is not ready for.
func (c *Conn) oldest() int64 { return c.unwrap(c.window.Oldest()) }

func rejection(s wire.Syndrome) error {
	switch s {
	case wire.AccessDenied:
		return fmt.Errorf("the peer reports a %w", ErrAccess)
	case wire.InvalidRequest:
		return fmt.Errorf("the peer reports an %w: longer than its buffer, or of another MTU", ErrInvalidRequest)
	}
	return fmt.Errorf("the peer reports an %w: NAK %#x", ErrInvalidRequest, uint8(s))
}
