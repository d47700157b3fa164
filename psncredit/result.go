package psncredit

// A Result is what a [Window] made of an ACK or a NAK.
type Result struct {
	Verdict Verdict
	// Acked is the number of packets acknowledged for the first time. Only an
	// answer with some is progress, a reason to restart the retry timer and
	// refill the retries. The exception is a peer which answers that it is
	// full: it is slow, not dead, so probing it should use up none.
	Acked int
	// Resume says to kick the sender: it was refused and can now send, or a NAK
	// gave it packets to resend.
	Resume bool
}

// A Verdict says whether an ACK or a NAK was about packets in flight.
type Verdict uint8

const (
	// Accepted is an answer about packets in flight. It was applied.
	Accepted Verdict = iota
	// Stale is an answer about packets before [Window.Oldest], as a duplicated
	// or overtaken one is. It was ignored.
	Stale
	// Unsent is an answer about packets not yet sent, or a range that ends
	// before it starts. It was ignored.
	Unsent
)

// String returns the constant's name.
func (v Verdict) String() string {
	return enumName("Verdict", uint8(v), "Accepted", "Stale", "Unsent")
}
