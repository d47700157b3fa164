package minimal

import "github.com/sendpath/sendpath/psncredit"

// MaxMessage is the size of the largest message, in bytes.
const MaxMessage = 1200

// space is the width of header.PSN and header.Expected.
const space = psncredit.Bits16

// A kind says what a packet is for. All kinds but kindAck are numbered, and
// are resent until they are acknowledged.
type kind uint8

const (
	kindAck   kind = iota // only the header
	kindData              // a message
	kindPing              // tests an idle connection
	kindClose             // the last packet
)

// A header starts every packet, in big-endian order. Its second half
// acknowledges the opposite direction.
type header struct {
	ID     uint32
	Kind   kind
	PSN    uint16
	AckReq bool // asks for an answer at once

	Expected uint16 // everything before this has arrived
	Room     uint16 // how many messages from Expected on would fit
	Nak      bool   // asks to go back to Expected
}

// A packet is what a sender keeps until the peer acknowledges it.
type packet struct {
	kind kind
	body []byte
}
