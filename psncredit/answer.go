package psncredit

// Ack records that everything through psn arrived. If that overtakes a rewind,
// those packets are not resent.
//
// A repeat of the latest ACK is [Stale], but may bring news of room at the peer.
// So apply the credit that an ACK carries whenever, after this call, the packet
// after psn is [Window.Oldest].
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
// psn. It serves for a gap and for a receiver that is not ready; after the
// latter, wait before sending. The resends need credit, so a sender that Nak
// resumes may still be refused.
//
// psn must itself be in flight. If the peer can also name the packet after the
// last one sent, first pass the one before psn to [Window.Ack].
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
