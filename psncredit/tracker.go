package psncredit

import "iter"

// A Tracker is the receiving end of selective repeat. It remembers which
// packets came early, and the caller keeps their contents. Make one with
// [NewTracker], and do not copy it. It is not safe for concurrent use.
type Tracker struct {
	got  ledger
	mask mask
	size int32
}

// NewTracker returns a Tracker that expects first and takes packets fewer than
// size past the expected one. The size should be at least the sender's credit
// and must be less than half the space; 0 means the default of [Config.Credit].
func NewTracker(space Space, first PSN, size int) (*Tracker, error) {
	if err := space.check("space"); err != nil {
		return nil, err
	}
	n, err := space.windowSize("size", size)
	if err != nil {
		return nil, err
	}
	return &Tracker{got: ledger{first: int64(first)}, mask: space.mask(), size: n}, nil
}

// Receive classifies a packet as [InOrder], [Stored], [Duplicate] or [TooFar].
// After InOrder, [Tracker.Expected] has also passed the stored packets that
// directly follow: deliver everything before it.
func (t *Tracker) Receive(psn PSN) Arrival {
	d := t.mask.delta(psn, t.got.first)
	p := t.got.first + d
	switch {
	case d == 0:
		t.got.advance(p + 1)
		return InOrder
	case d >= int64(t.size):
		return TooFar
	case d < 0 || t.got.missing(p, p+1) == 0:
		return Duplicate
	default:
		t.got.early.add(p, p+1)
		return Stored
	}
}

// Expected returns the first packet that has neither arrived nor been skipped.
func (t *Tracker) Expected() PSN { return t.mask.psn(t.got.first) }

// Received yields the runs of stored packets, all past [Tracker.Expected],
// oldest first. The loop's body may use the Tracker.
func (t *Tracker) Received() iter.Seq[Range] {
	return func(yield func(Range) bool) {
		early := &t.got.early
		for end := early.lo; ; {
			start := early.firstIn(end, early.hi)
			end = early.firstOut(start, early.hi)
			if start == end || !yield(t.mask.span(start, end)) {
				return
			}
		}
	}
}

// Missing yields the gaps from [Tracker.Expected] to the highest packet
// received, oldest first. The loop's body may use the Tracker.
func (t *Tracker) Missing() iter.Seq[Range] {
	return func(yield func(Range) bool) {
		for start, end := t.got.hole(t.got.first, t.got.early.hi); start < end; start, end = t.got.hole(end, t.got.early.hi) {
			if !yield(t.mask.span(start, end)) {
				return
			}
		}
	}
}

// SkipTo gives up on everything before psn, and passes the stored packets that
// directly follow. It does nothing if psn is not past [Tracker.Expected].
func (t *Tracker) SkipTo(psn PSN) {
	t.got.advance(t.got.first + max(t.mask.delta(psn, t.got.first), 0))
}
