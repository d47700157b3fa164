package psncredit

// A Receiver is the receiving end of go-back-N. It takes packets only in order
// and calls for one NAK for each gap. Make one with [NewReceiver]. It is not
// safe for concurrent use.
type Receiver struct {
	expected PSN
	mask     mask
	asked    bool // the sender has been told to resend expected
}

// NewReceiver returns a Receiver that expects first.
func NewReceiver(space Space, first PSN) (*Receiver, error) {
	if err := space.check("space"); err != nil {
		return nil, err
	}
	return &Receiver{expected: space.Add(first, 0), mask: space.mask()}, nil
}

// Receive classifies a packet as [InOrder], [NotReady], [Duplicate], [Gap] or
// [Ahead]. ready says whether the caller could take the expected packet now.
//
// Only InOrder consumes a packet. After Gap or NotReady, later packets are
// Ahead until the next InOrder, so if the NAK or the resend is lost, it is the
// sender's timer that recovers.
func (r *Receiver) Receive(psn PSN, ready bool) Arrival {
	switch d := r.mask.delta(psn, int64(r.expected)); {
	case d == 0 && ready:
		r.expected, r.asked = r.mask.psn(int64(psn)+1), false
		return InOrder
	case d == 0:
		r.asked = true
		return NotReady
	case d < 0:
		return Duplicate
	case r.asked:
		return Ahead
	default:
		r.asked = true
		return Gap
	}
}

// Expected returns the first packet not yet taken. A NAK names it, and an ACK
// names the one before.
func (r *Receiver) Expected() PSN { return r.expected }
