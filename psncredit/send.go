package psncredit

// Peek returns the number that [Window.Next] would hand out, and whether it has
// been sent before. If the credit does not allow it yet, both are still right
// but ok is false. That is a refusal, like Next's, and counts as a stall even if
// the caller had nothing to send.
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
