package wire

import (
	"encoding/binary"
	"errors"
	"net/netip"

	"github.com/sendpath/sendpath/psncredit"
)

const (
	bthSize    = 12
	serialSize = 4
	rethSize   = 16
	aethSize   = 4
	icrcSize   = 4

	selectiveBits = 0xC0   // in the opcode
	partitionKey  = 0xFFFF // the default partition
	low24         = 1<<24 - 1
	ackReqBit     = 1 << 31
)

// Overhead is the most that a datagram adds to a full payload, a RETH aside.
const Overhead = bthSize + serialSize + icrcSize

// The reasons for which [Codec.Decode] refuses a datagram.
var (
	ErrMalformed = errors.New("wire: malformed packet")
	ErrChecksum  = errors.New("wire: wrong ICRC")
)

// A Codec encodes and decodes the packets of one UDP socket.
// It is not safe for concurrent use.
type Codec struct {
	Local   netip.AddrPort // the socket's address, which the ICRC covers
	in, out icrc
}

// Size returns the length of p's datagram.
func (p *Packet) Size() int { return p.headerSize() + (len(p.Payload)+3)&^3 + icrcSize }

func (p *Packet) headerSize() int {
	n := bthSize
	if p.Selective {
		n += serialSize
	}
	if p.Op.hasRETH() {
		n += rethSize
	} else if p.Op == Ack {
		n += aethSize
	}
	return n
}

// Encode fills b, which must be p.Size() long, with the datagram that carries
// p to an address.
func (c *Codec) Encode(b []byte, to netip.AddrPort, p *Packet) {
	pad := -len(p.Payload) & 3
	psn := uint32(p.PSN) & low24
	if p.AckReq {
		psn |= ackReqBit
	}
	b[0], b[1] = byte(p.Op), byte(pad<<4)
	binary.BigEndian.PutUint16(b[2:], partitionKey)
	binary.BigEndian.PutUint32(b[4:], p.QP&low24)
	binary.BigEndian.PutUint32(b[8:], psn)
	rest := b[bthSize:]
	if p.Selective {
		b[0] |= selectiveBits
		binary.BigEndian.PutUint32(rest, p.Serial)
		rest = rest[serialSize:]
	}
	if p.Op.hasRETH() {
		binary.BigEndian.PutUint64(rest, p.Offset)
		binary.BigEndian.PutUint32(rest[8:], p.Key)
		binary.BigEndian.PutUint32(rest[12:], p.Length)
		rest = rest[rethSize:]
	} else if p.Op == Ack {
		binary.BigEndian.PutUint32(rest, uint32(p.Syndrome)<<24|p.MSN&low24)
		rest = rest[aethSize:]
	}
	rest = rest[copy(rest, p.Payload):]
	binary.BigEndian.PutUint32(rest, 0) // the padding, if any
	c.out.seal(b, c.Local, to)
}

// Decode sets p from a datagram that came from an address. p.Payload points
// into b. Decode needs to write to b, but leaves it as it was.
func (c *Codec) Decode(b []byte, from netip.AddrPort, p *Packet) error {
	if len(b) < bthSize+icrcSize || len(b)%4 != 0 {
		return ErrMalformed
	}
	if !c.in.valid(b, from, c.Local) {
		return ErrChecksum
	}
	return p.parse(b[:len(b)-icrcSize])
}

// parse sets p from at least bthSize bytes, without the ICRC.
func (p *Packet) parse(b []byte) error {
	psn := binary.BigEndian.Uint32(b[8:])
	*p = Packet{}
	p.Op, p.QP = Opcode(b[0]), binary.BigEndian.Uint32(b[4:])&low24
	p.PSN, p.AckReq = psncredit.PSN(psn&low24), psn&ackReqBit != 0
	if p.Op >= selectiveBits {
		p.Op, p.Selective = p.Op-selectiveBits, true
	}
	version, pad := b[1]&15, int(b[1]>>4&3)
	if version != 0 || !p.Op.known(p.Selective) || len(b) < p.headerSize()+pad {
		return ErrMalformed
	}
	rest := b[bthSize : len(b)-pad]
	if p.Selective {
		p.Serial = binary.BigEndian.Uint32(rest)
		rest = rest[serialSize:]
	}
	if p.Op.hasRETH() {
		p.Offset = binary.BigEndian.Uint64(rest)
		p.Key = binary.BigEndian.Uint32(rest[8:])
		p.Length = binary.BigEndian.Uint32(rest[12:])
		rest = rest[rethSize:]
	} else if p.Op == Ack {
		p.Syndrome, p.MSN = Syndrome(rest[0]), binary.BigEndian.Uint32(rest)&low24
		rest = rest[aethSize:]
	}
	p.Payload = rest
	return nil
}
