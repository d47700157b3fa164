package tidflow

import "math/bits"

// A rankSet is a set of small integers that counts its members below any
// number in O(log n). It is a bitmap, with a Fenwick tree over its words.
type rankSet struct {
	len   int
	words []uint64
	tree  []int // tree[i] counts the members in words[i&(i+1) : i+1]
}

// newRankSet returns an empty set for numbers below size, a multiple of 64.
func newRankSet(size int) rankSet {
	return rankSet{words: make([]uint64, size/64), tree: make([]int, size/64)}
}

// add inserts a number that is not a member, and remove deletes one that is.
func (s *rankSet) add(n uint)    { s.flip(n, 1) }
func (s *rankSet) remove(n uint) { s.flip(n, -1) }

func (s *rankSet) flip(n uint, change int) {
	s.len += change
	s.words[n/64] ^= 1 << (n % 64)
	for i := n / 64; i < uint(len(s.tree)); i |= i + 1 {
		s.tree[i] += change
	}
}

// below returns how many members are less than n.
func (s *rankSet) below(n uint) int {
	count := bits.OnesCount64(s.words[n/64] & (1<<(n%64) - 1))
	for i := n / 64; i > 0; i &= i - 1 {
		count += s.tree[i-1]
	}
	return count
}

func (s *rankSet) clear() {
	s.len = 0
	clear(s.words)
	clear(s.tree)
}
