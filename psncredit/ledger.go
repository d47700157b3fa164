package psncredit

// A ledger records which packets have arrived: all before first, and those in
// early, which are all past first. Both ends of a connection keep one.
type ledger struct {
	first int64
	early bitset
}

// advance records everything before to, which must not be before first.
func (l *ledger) advance(to int64) {
	l.first = to
	if !l.early.empty() {
		l.first = l.early.firstOut(to, max(to, l.early.hi))
		l.early.remove(l.early.lo, l.first)
	}
}

// record records [from, to), which must not be empty or start before first.
func (l *ledger) record(from, to int64) {
	if from == l.first {
		l.advance(to)
	} else {
		l.early.add(from, to)
	}
}

// hole returns the first run of packets in [from, to) that have not arrived.
// The run is empty if there is none.
func (l *ledger) hole(from, to int64) (start, end int64) {
	start = l.early.firstOut(min(max(from, l.first), to), to)
	if start == to {
		return to, to
	}
	return start, l.early.firstIn(start, to)
}

// missing returns how many packets in [from, to) have not arrived.
func (l *ledger) missing(from, to int64) int64 {
	from = max(from, l.first)
	return max(to-from, 0) - l.early.count(from, to)
}
