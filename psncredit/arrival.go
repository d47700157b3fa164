package psncredit

import "fmt"

// An Arrival says what to do with a packet, according to a [Receiver] or a
// [Tracker].
type Arrival uint8

const (
	// InOrder is the expected packet. Deliver it.
	InOrder Arrival = iota
	// NotReady is the expected packet at a Receiver that cannot take it yet.
	// Drop it and ask the sender to try again later.
	NotReady
	// Duplicate is a packet that came before, or was skipped. Drop it, but
	// acknowledge again: the first ACK may have been lost.
	Duplicate
	// Gap is the first packet to show a Receiver that one is missing. Drop it
	// and send a NAK for the expected one.
	Gap
	// Ahead is a packet past one that a Receiver has already asked for. Drop it
	// and stay silent.
	Ahead
	// Stored is an early packet that a Tracker has noted. Keep it.
	Stored
	// TooFar is a packet beyond a Tracker's size. Drop it.
	TooFar
)

// String returns the constant's name.
func (a Arrival) String() string {
	return enumName("Arrival", uint8(a), "InOrder", "NotReady", "Duplicate", "Gap", "Ahead", "Stored", "TooFar")
}

func enumName(kind string, value uint8, names ...string) string {
	if int(value) < len(names) {
		return names[value]
	}
	return fmt.Sprintf("%s(%d)", kind, value)
}
