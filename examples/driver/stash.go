package driver

import "github.com/sendpath/sendpath/examples/wire"

// maxStashed bounds the early packets that one device keeps, in bytes. Past it
// they are dropped, and sent again.
const maxStashed = 32 << 20

// A stashPool recycles the copies of packets that came early.
type stashPool struct {
	free []*wire.Packet
	used int // bytes, at a full MTU a packet
}

func (s *stashPool) fits(mtu int) bool { return s.used+mtu <= maxStashed }

func (s *stashPool) clone(p *wire.Packet, mtu int) *wire.Packet {
	var clone *wire.Packet
	if last := len(s.free) - 1; last >= 0 {
		clone, s.free = s.free[last], s.free[:last]
	} else {
		clone = new(wire.Packet)
	}
	buf := clone.Payload[:0]
	*clone = *p
	buf = append(buf, p.Payload...)
	clone.Payload = buf
	s.used += mtu
	return clone
}

// recycle takes back a clone, or ignores nil.
func (s *stashPool) recycle(p *wire.Packet, mtu int) {
	if p != nil {
		s.free = append(s.free, p)
		s.used -= mtu
	}
}
