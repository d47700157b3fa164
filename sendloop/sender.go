package sendloop

import "strconv"

// A Status is a sender's answer to the question "should I call you again?".
type Status uint8

const (
	// Idle means that there is nothing left to send.
	Idle Status = iota
	// More means that another Send could make progress at once.
	More
	// Blocked means that there is more to send, but the sender lacks something
	// such as credit or a buffer. Whoever supplies it must start the sender
	// again, as with [Flow.Kick].
	Blocked
)

// String returns the name of the constant.
func (s Status) String() string {
	switch s {
	case Idle:
		return "Idle"
	case More:
		return "More"
	case Blocked:
		return "Blocked"
	}
	return "Status(" + strconv.Itoa(int(s)) + ")"
}

// A Sender is the sending half of a connection.
type Sender interface {
	// Send sends at most one packet or one batch. It may be called when there
	// is nothing to send. This package calls it with no lock held, so it may
	// take the connection's. Nothing interrupts it: a write to a UDP socket is
	// fine, but it should answer Blocked rather than wait for the peer.
	Send() Status
}

// A SenderFunc is a function used as a [Sender].
type SenderFunc func() Status

// Send calls f.
func (f SenderFunc) Send() Status { return f() }
