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

// Peek returns the number that [Window.Next] would hand out, and whether it has
// been sent before. ok is false if the credit does not allow it yet, which
// counts as a refusal, like Next's.
func (w *Window) Peek() (psn PSN, resend, ok bool) {
	p := w.head()
	return w.mask.psn(p), p < w.next, w.admit(p)
}

// Next hands out the number of the packet to send, and says whether it must ask
// for an ACK. If ok is false the sender is refused: it should wait to be told
// to resume.
func (w *Window) Next() (psn PSN, ackReq, ok bool) {
	if w.next < w.quiet {
		w.next++
		return w.mask.psn(w.next - 1), false, true
	}
	psn, n, ackReq := w.take(1)
	return psn, ackReq, n > 0
}

// Take is up to count calls of [Window.Next] in one. It hands out n consecutive
// numbers from first, which is the one that [Window.Peek] gives. The burst ends
// early before a jump in the numbers, or at a packet that must ask for an ACK:
// ackReq is for its last packet. Resends may run on into new numbers, so count
// should not exceed the packets that the caller has from first on.
//
// An n of 0 is a refusal, unless count is less than 1, when Take does nothing.
func (w *Window) Take(count int) (first PSN, n int, ackReq bool) {
	if count < 1 {
		return w.mask.psn(w.head()), 0, false
	}
	if int64(count) <= w.quiet-w.next {
		first = w.mask.psn(w.next)
		w.next += int64(count)
		return first, count, false
	}
	return w.take(int64(count))
}

// take is Take for any state of the window. It also sets quiet, so that the
// packets that follow can do without it.
func (w *Window) take(count int64) (first PSN, n int, ackReq bool) {
	start := w.head()
	if !w.admit(start) {
		return w.mask.psn(start), 0, false
	}
	limit, untilAck := w.limit(), w.untilAck()
	end := start + min(count, untilAck, limit-start)
	head := end
	if start < w.next {
		end, head = w.resend(start, end)
	} else {
		w.next = end
	}
	w.stalled, w.probe = false, false
	if ackReq = end-start == untilAck || head >= limit; ackReq {
		w.asked = w.handed()
	} else if head == w.next {
		w.quiet = head + min(untilAck-(end-start), limit-head) - 1
	}
	return w.mask.psn(start), int(end - start), ackReq
}

// head returns the packet that goes next, credit permitting.
func (w *Window) head() int64 {
	if w.rewound == 0 && w.lost.empty() {
		return w.next
	}
	return w.resendHead()
}

func (w *Window) resendHead() int64 {
	if !w.lost.empty() {
		return w.lost.lo
	}
	// Skip what has been acknowledged since the rewind.
	p := w.acked.early.firstOut(max(w.rewoundTo(), w.acked.first), w.next)
	w.rewound = int32(w.next - p)
	return p
}

// resend hands out a burst that starts with a resend at p and stops before to,
// or at a jump. It returns the burst's end and the new head.
func (w *Window) resend(p, to int64) (end, head int64) {
	for sent := min(to, w.next); ; p = end {
		if w.lost.empty() {
			end = w.acked.early.firstIn(p, sent)
			w.rewound = int32(w.next - end)
		} else {
			end = w.lost.firstOut(p, sent)
			w.lost.remove(p, end)
		}
		w.stats.Resends += uint64(end - p)
		if end == w.next {
			w.next = to
			return to, to
		}
		if head = w.head(); head != end || end == to {
			return end, head
		}
	}
}

// admit reports whether the credit allows p, and notes a refusal.
func (w *Window) admit(p int64) bool {
	ok := p < w.limit()
	if !ok && !w.stalled {
		w.stalled = true
		w.stats.Stalls++
	}
	return ok
}

// limit returns the first packet that the credit does not allow.
func (w *Window) limit() int64 {
	if w.probe && w.credit == 0 {
		return w.acked.first + 1
	}
	return w.acked.first + int64(w.credit)
}

// untilAck returns how many more packets make it time to ask for an ACK.
func (w *Window) untilAck() int64 {
	every := int64(w.ackEvery)
	if every == 0 {
		every = int64(w.credit >> 2)
	}
	return max(every-(w.handed()-w.asked), 1)
}

// handed rises by one with each packet handed out.
func (w *Window) handed() int64 { return w.next + int64(w.stats.Resends) }

// rewoundTo returns how far resending has got since the window last went back.
func (w *Window) rewoundTo() int64 { return w.next - int64(w.rewound) }

// Ack records that everything through psn arrived. If that overtakes a rewind,
// those packets are not resent.
func (w *Window) Ack(psn PSN) Result {
	n := int64(w.mask.psn(int64(psn)-w.acked.first)) + 1
	if n <= w.next-w.acked.first && !w.stalled && w.acked.early.empty() && w.lost.empty() {
		w.acked.first += n
		return Result{Acked: int(n)}
	}
	_, end, v := w.locate(Range{psn, psn})
	if v != Accepted {
		return Result{Verdict: v}
	}
	return Result{Acked: w.ackBefore(end), Resume: w.resume()}
}

// Nak records that everything before psn arrived, and goes back to resend from
// psn, which must itself be in flight. It serves for a gap and for a receiver
// that is not ready; after the latter, wait before sending.
func (w *Window) Nak(psn PSN) Result {
	p, _, v := w.locate(Range{psn, psn})
	if v != Accepted {
		return Result{Verdict: v}
	}
	n := w.ackBefore(p)
	w.goBack()
	return Result{Acked: n, Resume: w.resume() || w.rewound > 0}
}

// AckRange records that the packets in r arrived. It needs no cumulative ACK:
// [Window.Oldest] passes whatever has been acknowledged. To abandon packets,
// acknowledge them locally.
//
// The part of r before Oldest is ignored. If r ends past the highest packet
// sent, or before it starts, all of it is [Unsent]. AckRange and
// [Window.NakRange] cost a step for every 64 packets and for each run of
// unacknowledged ones, so repeating a range is cheap.
//
// newly, unless nil, is called for each run that is acknowledged for the first
// time, oldest first, just after it is recorded. It may use the Window. If it
// panics, the runs after its own stay unacknowledged.
func (w *Window) AckRange(r Range, newly func(Range)) Result {
	from, to, v := w.locate(r)
	if v != Accepted {
		return Result{Verdict: v}
	}
	n := 0
	for start, end := w.acked.hole(from, to); start < end; start, end = w.acked.hole(end, to) {
		w.acked.record(start, end)
		w.lost.remove(start, end)
		n += int(end - start)
		if newly != nil {
			newly(w.mask.span(start, end))
		}
	}
	return Result{Acked: n, Resume: w.resume()}
}

// NakRange has the unacknowledged packets in r resent, oldest first and ahead
// of new ones. It acknowledges nothing, and judges r as [Window.AckRange] does.
// A packet that is already due goes once, but one that has been resent goes
// again: it is for the caller to ignore a report that is older than the resend.
// Finding each resend costs a step for every 64 packets since the one before.
func (w *Window) NakRange(r Range) Result {
	from, to, v := w.locate(r)
	if v != Accepted {
		return Result{Verdict: v}
	}
	due := false
	for start, end := w.acked.hole(from, to); start < end; start, end = w.acked.hole(end, to) {
		due, w.quiet = true, 0
		if stop := min(end, w.rewoundTo()); start < stop {
			w.lost.add(start, stop)
		}
	}
	return Result{Resume: w.resume() || due}
}

// Rewind goes back to resend everything unacknowledged, as after a timeout.
// One packet may then go even with no credit: the oldest, or a new one if none
// is in flight. So to probe a silent peer with a single packet, set the credit
// to 0, rewind, and restore the credit when an answer shows progress.
func (w *Window) Rewind() {
	w.goBack()
	w.probe = true
}

// SetCredit changes the credit, which may fall below what is in flight. It
// clamps n, which may come from a peer, to between 0 and one less than half the
// space. It reports whether the sender was refused and can now send.
func (w *Window) SetCredit(n int) (resume bool) {
	w.credit, w.quiet = int32(min(max(n, 0), w.mask.maxWindow())), 0
	return w.resume()
}

// locate judges r, counting it if it is to be ignored, and returns its positions.
func (w *Window) locate(r Range) (from, to int64, v Verdict) {
	last := w.acked.first + w.mask.delta(r.Last, w.acked.first)
	from = last - w.mask.delta(r.Last, int64(r.First))
	switch {
	case last >= w.next || from > last:
		w.stats.Unsent++
		v = Unsent
	case last < w.acked.first:
		w.stats.Stale++
		v = Stale
	}
	return from, last + 1, v
}

// ackBefore acknowledges everything before end and returns how much was new.
func (w *Window) ackBefore(end int64) int {
	n := w.acked.missing(w.acked.first, end)
	w.lost.remove(w.acked.first, end)
	w.acked.advance(end)
	return int(n)
}

// goBack makes everything unacknowledged due.
func (w *Window) goBack() {
	w.lost.remove(w.acked.first, w.next)
	w.rewound, w.quiet = int32(w.InFlight()), 0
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
