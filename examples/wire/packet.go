// Package wire reads and writes the model driver's packets: the reliable
// connection subset of RoCEv2, which is InfiniBand's transport inside UDP.
//
// A datagram holds, in order:
//
//	BTH     12 bytes  opcode, connection, sequence number
//	serial   4 bytes  in selective mode
//	RETH    16 bytes  in the first packet of a WRITE: where it goes
//	AETH     4 bytes  in an ACK: the verdict
//	payload           padded to a multiple of four bytes
//	ICRC     4 bytes  a CRC-32 that covers the IP and UDP headers too
//
// Selective mode is this project's extension. It uses the opcodes from 0xC0
// up, so no standard peer mistakes it for its own.
package wire

import (
	"encoding/binary"
	"iter"

	"github.com/sendpath/sendpath/psncredit"
)

// Port is RoCEv2's UDP port.
const Port = 4791

// PSNs is the space of packet sequence numbers.
const PSNs = psncredit.Bits24

// An Opcode says what a packet carries.
type Opcode uint8

// The opcodes. A message is one Only packet, or a First, any number of Middle
// and a Last.
const (
	SendFirst   Opcode = 0
	SendMiddle  Opcode = 1
	SendLast    Opcode = 2
	SendOnly    Opcode = 4
	WriteFirst  Opcode = 6
	WriteMiddle Opcode = 7
	WriteLast   Opcode = 8
	WriteOnly   Opcode = 10
	Ack         Opcode = 17
	Probe       Opcode = 31 // selective mode only: asks for an ACK and carries nothing
)

// DataOpcode returns the opcode for one packet of a SEND or a WRITE.
func DataOpcode(write, first, last bool) Opcode {
	op := SendMiddle
	switch {
	case first && last:
		op = SendOnly
	case first:
		op = SendFirst
	case last:
		op = SendLast
	}
	if write {
		op += WriteFirst
	}
	return op
}

// in reports whether op is in a set that has one bit for each opcode.
func (op Opcode) in(set uint32) bool { return set>>op&1 != 0 }

// First reports whether op begins a message.
func (op Opcode) First() bool {
	return op.in(1<<SendFirst | 1<<SendOnly | 1<<WriteFirst | 1<<WriteOnly)
}

// Last reports whether op ends a message.
func (op Opcode) Last() bool {
	return op.in(1<<SendLast | 1<<SendOnly | 1<<WriteLast | 1<<WriteOnly)
}

// Write reports whether op is part of a WRITE.
func (op Opcode) Write() bool {
	return op.in(1<<WriteFirst | 1<<WriteMiddle | 1<<WriteLast | 1<<WriteOnly)
}

func (op Opcode) hasRETH() bool { return op.First() && op.Write() }

func (op Opcode) known(selective bool) bool {
	return op <= SendLast || op == SendOnly || op.Write() || op == Ack || op == Probe && selective
}

// A Syndrome is an ACK packet's verdict: three bits of kind and five of value.
type Syndrome uint8

// The kinds of syndrome.
const (
	KindAck      Syndrome = 0x00 // all through the PSN is done; the value is a credit code
	KindNotReady Syndrome = 0x20 // send the PSN again later; the value is a delay code
	KindNak      Syndrome = 0x60 // the PSN was not accepted; the value says why
)

// The syndromes that the driver sends, besides KindNotReady with a delay.
const (
	Acked          = KindAck | 31 // says nothing about credit
	GoAhead        = KindAck | 1  // one message of credit: ends a not-ready wait early
	OutOfSequence  = KindNak
	InvalidRequest = KindNak | 1
	AccessDenied   = KindNak | 2
)

// Kind returns s without its value.
func (s Syndrome) Kind() Syndrome { return s &^ 31 }

// A Packet is the content of one datagram.
type Packet struct {
	Op     Opcode
	AckReq bool
	QP     uint32 // the connection's number at the receiving end; 24 bits
	PSN    psncredit.PSN

	// In selective mode every transmission has a new Serial, resends too,
	// and an ACK repeats the highest that has arrived.
	Selective bool
	Serial    uint32

	// The first packet of a WRITE says where the whole message goes.
	Offset uint64
	Key    uint32
	Length uint32

	// An ACK has a verdict and the count of messages done, in 24 bits.
	Syndrome Syndrome
	MSN      uint32

	Payload []byte
}

// RangeSize is the payload that one range takes in a selective ACK.
const RangeSize = 4

// AddRange appends to a selective ACK's payload a range of packets that have
// arrived. It is written as two 16-bit distances from p.PSN.
func (p *Packet) AddRange(r psncredit.Range) {
	p.Payload = binary.BigEndian.AppendUint16(p.Payload, uint16(r.First-p.PSN))
	p.Payload = binary.BigEndian.AppendUint16(p.Payload, uint16(r.Last-p.PSN))
}

// Ranges returns the ranges in a selective ACK.
func (p *Packet) Ranges() iter.Seq[psncredit.Range] {
	at := func(b []byte) psncredit.PSN { return PSNs.Add(p.PSN, int(binary.BigEndian.Uint16(b))) }
	return func(yield func(psncredit.Range) bool) {
		for b := p.Payload; len(b) >= RangeSize; b = b[RangeSize:] {
			if !yield(psncredit.Range{First: at(b), Last: at(b[2:])}) {
				return
			}
		}
	}
}
