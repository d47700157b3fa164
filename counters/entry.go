package counters

import "sync/atomic"

type kind uint8

const (
	counterKind kind = iota
	funcKind
	gaugeKind
)

// A label describes one registration of a name. Snapshots tell registrations
// apart by its address, and so keep no counter or callback alive.
type label struct {
	name, help string
	kind       kind
}

// An entry is a Counter, a Func or a Gauge in a set.
type entry struct {
	*label
	counter *Counter      // nil for a Func or a Gauge
	read    func() uint64 // nil for a Counter
	base    atomic.Uint64 // a Func's total at the last Reset
}

// A sample is one reading of an entry.
type sample struct {
	*label
	value uint64 // what a Snapshot shows
	total uint64 // the same, ignoring Reset
}

func (e *entry) sample() sample {
	if e.counter != nil {
		value, total := e.counter.read(false)
		return sample{e.label, value, total}
	}
	total := e.read()
	return sample{e.label, excess(total, e.base.Load()), total}
}

// reset clears e and returns what it cleared, without calling e.read. It is given
// a fresh sample, and what e.base was before that was taken.
func (e *entry) reset(s sample, oldBase uint64) sample {
	if e.counter != nil {
		s.value, s.total = e.counter.read(true)
		return s
	}
	for e.kind == funcKind {
		base := e.base.Load()
		s.value = excess(s.total, base)
		// A total below the baseline means that the source started again, unless
		// a concurrent Reset has cleared a later reading than this one.
		overtaken := s.total < base && base != oldBase
		if overtaken || e.base.CompareAndSwap(base, s.total) {
			break
		}
	}
	return s
}

// since returns the value of s counted from an earlier sample of the same entry.
func (s sample) since(earlier sample) uint64 {
	switch grown := s.total - earlier.total; {
	case s.kind == gaugeKind:
		return s.total
	case s.kind == counterKind && grown < 1<<63: // even across a wrap
		return grown
	}
	return excess(s.total, earlier.total)
}

// excess returns a - b, or 0 if b is larger.
func excess(a, b uint64) uint64 { return a - min(a, b) }
