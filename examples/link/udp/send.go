package udp

import (
	"cmp"
	"net/netip"
)

// What one GSO call carries at most. Newer kernels take more segments.
const (
	maxBurstBytes    = 65507
	maxBurstSegments = 64
)

// A burst is datagrams for one address, all of one size but for a shorter
// last one: what GSO can send in one call.
type burst struct {
	to       netip.AddrPort
	segment  int // the size of the first datagram
	segments int
	size     int
	err      error // the first since Flush
	buf      [maxBurstBytes]byte
}

func (b *burst) fits(to netip.AddrPort, size int) bool {
	return size <= b.segment && b.size == b.segments*b.segment &&
		b.size+size <= len(b.buf) && b.segments < maxBurstSegments && to == b.to
}

// Next implements [link.Link].
func (s *Socket) Next(to netip.AddrPort, size int) []byte {
	b := &s.out
	if !b.fits(to, size) {
		s.send()
		b.to, b.segment = to, size
	}
	b.segments++
	b.size += size
	return b.buf[b.size-size : b.size]
}

// Flush implements [link.Link].
func (s *Socket) Flush() error {
	s.send()
	err := s.out.err
	s.out.err = nil
	return err
}

func (s *Socket) send() {
	b := &s.out
	data := b.buf[:b.size]
	b.size, b.segments = 0, 0
	if len(data) > b.segment && s.writeSegments(data, b.segment, b.to) {
		s.offloaded.Add(1)
		return
	}
	for ; len(data) > 0; data = data[min(b.segment, len(data)):] {
		_, err := s.conn.WriteToUDPAddrPort(data[:min(b.segment, len(data))], b.to)
		b.err = cmp.Or(b.err, err)
	}
}

// Offloaded returns the number of bursts that went through GSO.
func (s *Socket) Offloaded() uint64 { return s.offloaded.Load() }
