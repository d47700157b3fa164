package psncredit

import "math/bits"

// A bitset is a set of positions, held in a ring of bits that grows to span
// them. A call costs a step for every 64 positions it passes. The zero value is
// empty.
type bitset struct {
	// Every member is in [lo, hi), and lo is one unless the set is empty.
	lo, hi int64
	// Position p is bit p%64 of word p/64, modulo a length that is a power of
	// two. Bits that stand for no member are zero.
	words []uint64
}

func (s *bitset) empty() bool { return s.lo == s.hi }

// add puts in [from, to), which must not be empty.
func (s *bitset) add(from, to int64) {
	lo, hi := from, to
	if !s.empty() {
		lo, hi = min(lo, s.lo), max(hi, s.hi)
	}
	if hi-lo > 64*int64(len(s.words)) {
		s.grow(hi - lo)
	}
	s.lo, s.hi = lo, hi
	for p := from; p < to; p = nextWord(p) {
		*s.word(p) |= wordMask(p, to)
	}
}

// grow makes room for members that span n positions.
func (s *bitset) grow(n int64) {
	old := *s
	s.words = make([]uint64, 1<<bits.Len64(uint64(n-1)/64))
	for p := s.lo; p < s.hi; p = nextWord(p) {
		*s.word(p) |= *old.word(p) & wordMask(p, s.hi)
	}
}

// remove takes out [from, to).
func (s *bitset) remove(from, to int64) {
	from, to = max(from, s.lo), min(to, s.hi)
	if from >= to {
		return
	}
	for p := from; p < to; p = nextWord(p) {
		*s.word(p) &^= wordMask(p, to)
	}
	if from == s.lo {
		s.lo = s.scan(to, s.hi, 0)
	}
}

// count returns the number of members in [from, to).
func (s *bitset) count(from, to int64) (n int64) {
	to = min(to, s.hi)
	for p := max(from, s.lo); p < to; p = nextWord(p) {
		n += int64(bits.OnesCount64(*s.word(p) & wordMask(p, to)))
	}
	return n
}

// firstIn returns the first member in [from, to), or else to.
func (s *bitset) firstIn(from, to int64) int64 {
	if p := s.scan(max(from, s.lo), min(to, s.hi), 0); p < s.hi {
		return p
	}
	return to
}

// firstOut returns the first position in [from, to) that is not a member, or
// else to. It needs from <= to.
func (s *bitset) firstOut(from, to int64) int64 {
	if from < s.lo || from >= s.hi {
		return from
	}
	return s.scan(from, min(to, s.hi), ^uint64(0))
}

// scan returns the first position in [from, to) whose bit differs from those of
// skip, or else to. The interval must be empty or lie within [lo, hi).
func (s *bitset) scan(from, to int64, skip uint64) int64 {
	for p := from; p < to; p = nextWord(p) {
		if w := (*s.word(p) ^ skip) >> (p & 63); w != 0 {
			return min(p+int64(bits.TrailingZeros64(w)), to)
		}
	}
	return to
}

func (s *bitset) word(p int64) *uint64 { return &s.words[int(p>>6)&(len(s.words)-1)] }

// nextWord returns the first position of the word after p's.
func nextWord(p int64) int64 { return p | 63 + 1 }

// wordMask returns the bits of p's word that stand for [p, to).
func wordMask(p, to int64) uint64 { return ^uint64(0) >> (max(64-(to-p), 0) & 63) << (p & 63) }
