package psncredit

import "fmt"

// A PSN is a packet sequence number. Bits above its [Space] are ignored in
// arguments and zero in results.
type PSN uint32

// A Range is the packets from First through Last, both included. It may cross
// the wrap. One of more than half the space reads as ending before it starts.
type Range struct{ First, Last PSN }

// A Space is the width of sequence numbers in bits, from 2 to 32. The zero
// value means [Bits24]. Constructors refuse any other width, and the methods
// panic on one above 32. It is safe for concurrent use.
type Space uint8

// Common widths.
const (
	Bits16 Space = 16 // RTP, uTP
	Bits24 Space = 24 // InfiniBand, RoCE, RakNet
	Bits31 Space = 31 // SRT, Omni-Path
	Bits32 Space = 32 // SCTP, KCP
)

// Add returns the number n after p, or before it if n is negative.
func (s Space) Add(p PSN, n int) PSN { return s.mask().psn(int64(p) + int64(n)) }

// Delta returns how far a is after b, the shorter way round: negative if a
// comes first. Numbers exactly half the space apart give a negative result in
// either order.
func (s Space) Delta(a, b PSN) int { return int(s.mask().delta(a, int64(b))) }

// Unwrap returns the full count that ends in p and is nearest to near, or the
// lower of two that are equally near. It can be negative.
func (s Space) Unwrap(near int64, p PSN) int64 { return near + s.mask().delta(p, near) }

func (s Space) mask() mask {
	if s == 0 {
		s = Bits24
	}
	if s > Bits32 {
		panic("psncredit: Space is wider than 32 bits")
	}
	return 1<<s - 1
}

// check refuses a width that is out of range, calling it name.
func (s Space) check(name string) error {
	if s == 1 || s > Bits32 {
		return fmt.Errorf("psncredit: %s is %d, want 2 to 32, or 0 for 24", name, s)
	}
	return nil
}

// windowSize checks a window of n packets, calling it name, and gives 0 its
// default.
func (s Space) windowSize(name string, n int) (int32, error) {
	const defaultSize = 2048
	most := s.mask().maxWindow()
	if n < 0 || n > most {
		return 0, fmt.Errorf("psncredit: %s is %d, want 0 to %d (less than half the space)", name, n, most)
	}
	if n == 0 {
		n = min(defaultSize, most)
	}
	return int32(n), nil
}

// A mask is a Space in the form that arithmetic needs: its highest number.
//
// Inside the package a packet is a position, an int64 that never wraps and ends
// in the packet's PSN. Intervals of positions include their start and not their
// end. A mask converts at the border.
type mask uint32

func (m mask) maxWindow() int { return int(m >> 1) }

func (m mask) psn(pos int64) PSN { return PSN(pos) & PSN(m) }

func (m mask) span(from, to int64) Range { return Range{m.psn(from), m.psn(to - 1)} }

// delta returns how far p is after pos, the shorter way round.
func (m mask) delta(p PSN, pos int64) int64 {
	half := int64(m>>1) + 1
	return (int64(p)-pos+half)&int64(m) - half
}
