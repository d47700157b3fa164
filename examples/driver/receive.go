package driver

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/sendpath/sendpath/examples/internal/ring"
	"github.com/sendpath/sendpath/examples/wire"
	"github.com/sendpath/sendpath/psncredit"
	"github.com/sendpath/sendpath/rctimer"
	"github.com/sendpath/sendpath/tidflow"
)

// responder is the receiving half of a connection.
type responder struct {
	receiver *psncredit.Receiver
	buffers  ring.Queue[[]byte]

	// The message that is arriving, if midMessage.
	rest                       []byte // the part of its destination still to fill
	midMessage, writing, large bool

	owesAck  bool
	refusing bool // the expected packet came and could not be taken
	relented bool // and now it can, which the next ACK says

	msn      uint32 // messages delivered
	reserved int32  // packets that may still arrive under the flow
	claim    tidflow.Claim[*Conn]
	lease    *rctimer.Timer[*Conn] // made for the first large WRITE
}

// receiveData handles a packet of a SEND or a WRITE in standard mode.
func (c *Conn) receiveData(p *wire.Packet) {
	ready := p.PSN != c.receiver.Expected() || c.deliver(p)
	if c.err != nil {
		return
	}
	switch c.receiver.Receive(p.PSN, ready) {
	case psncredit.Duplicate:
		c.dev.count(rcDuplicate, 1)
		fallthrough
	case psncredit.InOrder:
		if p.AckReq {
			c.oweAck()
		}
	case psncredit.NotReady:
		c.answer()
	case psncredit.Gap:
		c.dev.count(rcSeqNak, 1)
		c.sendAck(wire.OutOfSequence)
		fallthrough
	default:
		c.dev.count(rcAhead, 1)
	}
}

// deliver copies the expected packet to its destination. It reports false if
// the connection is not ready for it, or has failed because of it.
func (c *Conn) deliver(p *wire.Packet) bool {
	dst, ready, err := c.destination(p)
	if err != nil {
		c.reject(err)
		return false
	}
	if p.Op.First() {
		c.writing, c.large = p.Op.Write(), p.Op.Write() && len(dst) >= segmentSize
	}
	c.refusing = !ready || c.large && !c.useFlow(len(dst))
	if c.refusing {
		return false
	}
	c.rest, c.midMessage = dst[copy(dst, p.Payload):], !p.Op.Last()
	c.dev.count(rcDelivered, 1)
	if p.Op.Last() {
		c.endMessage()
	}
	return true
}

// destination checks the expected packet and returns the memory for it and the
// rest of its message, unless that is a buffer which has not been posted.
func (c *Conn) destination(p *wire.Packet) (dst []byte, ready bool, err error) {
	op, size, region := p.Op, len(p.Payload), c.cfg.Region
	switch {
	case op.First() == c.midMessage || c.midMessage && op.Write() != c.writing:
		return nil, false, fmt.Errorf("%w: opcode %d is out of place", ErrInvalidRequest, op)
	case size > c.cfg.MTU || size < c.cfg.MTU && !op.Last() || size == 0 && !op.First():
		return nil, false, fmt.Errorf("%w: a packet of %d bytes at MTU %d", ErrInvalidRequest, size, c.cfg.MTU)
	case c.midMessage:
		dst = c.rest
	case !op.Write():
		if c.buffers.Len() == 0 {
			return nil, false, nil
		}
		dst = *c.buffers.At(0)
	case p.Length == 0: // touches no memory, so any key will do
	case p.Key != c.cfg.Key || p.Offset > uint64(len(region)) || uint64(p.Length) > uint64(len(region))-p.Offset:
		return nil, false, fmt.Errorf("%w: %d bytes at %d of %d", ErrAccess, p.Length, p.Offset, len(region))
	default:
		dst = region[p.Offset:][:p.Length]
	}
	switch {
	case size > len(dst):
		return nil, false, fmt.Errorf("%w: longer than its buffer", ErrInvalidRequest)
	case size < len(dst) && op.Write() && op.Last():
		return nil, false, fmt.Errorf("%w: a WRITE shorter than it said", ErrInvalidRequest)
	}
	return dst, true, nil
}

func (c *Conn) endMessage() {
	if c.large {
		c.releaseFlow()
	} else if !c.writing {
		buf := c.buffers.Pop()
		c.dev.completions.Push(Completion{Conn: c, Kind: Recv, Data: buf[:len(buf)-len(c.rest)]})
	}
	c.msn++
	c.rest = nil
}

// reject fails the connection at both ends.
func (c *Conn) reject(err error) {
	c.dev.count(rcRejected, 1)
	if errors.Is(err, ErrAccess) {
		c.sendAck(wire.AccessDenied)
	} else {
		c.sendAck(wire.InvalidRequest)
	}
	c.fail(err)
}

// oweAck has the next Poll answer, once for the whole batch of packets.
func (c *Conn) oweAck() {
	if !c.owesAck {
		c.owesAck = true
		c.dev.owing.Push(c)
	}
}

// goAhead tells a peer that was refused not to wait out its delay.
func (c *Conn) goAhead() {
	c.refusing, c.relented = false, true
	c.oweAck()
}

// answer tells the peer how far its packets have been delivered.
func (c *Conn) answer() {
	if c.deliverStash(); c.err != nil {
		return
	}
	switch {
	case c.refusing:
		delay := cmp.Or(c.dev.flows.RetryAfter(&c.claim), c.dev.cfg.NotReadyDelay)
		c.sendAck(wire.KindNotReady | wire.Syndrome(rctimer.RNRCode(delay)))
	case c.relented:
		c.sendAck(wire.GoAhead)
	default:
		c.sendAck(wire.Acked)
	}
	c.owesAck, c.relented = false, false
}

// sendAck sends an ACK, which names the last packet delivered, or a NAK, which
// names the one after.
func (c *Conn) sendAck(s wire.Syndrome) {
	p := wire.Packet{Op: wire.Ack, PSN: c.receiver.Expected(), Syndrome: s, MSN: c.msn}
	if s.Kind() == wire.KindAck {
		p.PSN = wire.PSNs.Add(p.PSN, -1)
	}
	if c.selective != nil {
		c.describeStash(&p)
	}
	c.emit(&p)
}
