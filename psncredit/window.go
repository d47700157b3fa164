package psncredit

import "fmt"

// Config describes a [Window]. The zero value is valid.
type Config struct {
	// Space is the width of sequence numbers. The default is [Bits24].
	Space Space
	// First is the number of the first packet.
	First PSN
	// Credit is how many packets can be outstanding. It must be less than half
	// the space. The default is 2048, or the most that a narrower space allows.
	// To start with none, call [Window.SetCredit].
	Credit int
	// AckEvery is the most packets, resends included, from one request for an
	// ACK to the next. The default is a quarter of the current credit, and at
	// least 1.
	AckEvery int
}

// Stats are a [Window]'s running totals.
type Stats struct {
	Stalls  uint64 // waits for credit, however often the sender asked in each
	Resends uint64 // packets handed out again
	Stale   uint64 // answers ignored as [Stale]
	Unsent  uint64 // answers ignored as [Unsent]
}

// A Window is the sending end of a connection. It hands out sequence numbers,
// resends first and oldest first, as far as the credit allows. Make one with
// [NewWindow], and do not copy it. It is not safe for concurrent use.
type Window struct {
	next  int64 // the first packet never sent
	quiet int64 // until next gets here, packets are new, in credit and ask for no ACK
	mask  mask

	stalled bool // the sender was refused and has not been told to resume
	probe   bool // nothing has gone since Rewind

	// What is in flight runs from acked.first to next. Due to be resent are the
	// packets in lost, which are all before rewoundTo(), and then those from
	// there on that are not in acked.
	acked   ledger
	lost    bitset
	rewound int32 // from rewoundTo() to next

	credit   int32
	ackEvery int   // 0 follows the credit
	asked    int64 // handed() at the last request for an ACK
	stats    Stats
}

// NewWindow returns a Window with nothing in flight.
func NewWindow(c Config) (*Window, error) {
	if err := c.Space.check("Config.Space"); err != nil {
		return nil, err
	}
	credit, err := c.Space.windowSize("Config.Credit", c.Credit)
	if err != nil {
		return nil, err
	}
	if c.AckEvery < 0 {
		return nil, fmt.Errorf("psncredit: Config.AckEvery is %d, want at least 0", c.AckEvery)
	}
	first := int64(c.First)
	return &Window{
		next: first, acked: ledger{first: first}, asked: first,
		mask: c.Space.mask(), credit: credit, ackEvery: c.AckEvery,
	}, nil
}

// SetCredit changes the credit, which may fall below what is in flight. It
// clamps n, which may come from a peer, to between 0 and one less than half the
// space. It reports whether the sender was refused and can now send.
func (w *Window) SetCredit(n int) (resume bool) {
	w.credit, w.quiet = int32(min(max(n, 0), w.mask.maxWindow())), 0
	return w.resume()
}

// resume ends a stall if the sender can now send, and reports whether it did.
func (w *Window) resume() bool {
	if !w.stalled || w.head() >= w.limit() {
		return false
	}
	w.stalled = false
	return true
}

// Oldest returns the first packet not acknowledged, or the next new one if none
// is in flight. It never moves back.
func (w *Window) Oldest() PSN { return w.mask.psn(w.acked.first) }

// InFlight returns the number of packets from [Window.Oldest] through the
// highest ever sent. Neither a rewind nor a range acknowledged past Oldest
// lowers it.
func (w *Window) InFlight() int { return int(w.next - w.acked.first) }

// Available returns how many packets, resends included, [Window.Next] would
// hand out before it refused. Unlike a refusal, 0 does not arrange a resume.
func (w *Window) Available() int {
	limit := w.limit()
	return int(w.lost.count(w.acked.first, limit) + w.acked.missing(w.rewoundTo(), limit))
}

// Stats returns the totals since the Window was made.
func (w *Window) Stats() Stats { return w.stats }
