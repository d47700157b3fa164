package wire

import (
	"encoding/binary"
	"net/netip"
)

const (
	ipv4Size = 20
	ipv6Size = 40
	udpSize  = 8
)

// appendIPUDP appends the IP and UDP headers of a datagram of size bytes.
// A socket can neither set nor see an IPv4 header's ID and flags, so both ends
// take them as 0 and "don't fragment".
func appendIPUDP(b []byte, from, to netip.AddrPort, size int) []byte {
	const hops, udp = 64, 17
	size += udpSize
	if from.Addr().Is4() && to.Addr().Is4() {
		start := len(b)
		src, dst := from.Addr().As4(), to.Addr().As4()
		b = binary.BigEndian.AppendUint16(append(b, 0x45, 0), uint16(ipv4Size+size))
		b = append(b, 0, 0, 0x40, 0, hops, udp, 0, 0)
		b = append(append(b, src[:]...), dst[:]...)
		binary.BigEndian.PutUint16(b[start+10:], ipChecksum(b[start:]))
	} else {
		src, dst := from.Addr().As16(), to.Addr().As16()
		b = binary.BigEndian.AppendUint16(append(b, 0x60, 0, 0, 0), uint16(size))
		b = append(append(append(b, udp, hops), src[:]...), dst[:]...)
	}
	for _, field := range [...]uint16{from.Port(), to.Port(), uint16(size), 0} {
		b = binary.BigEndian.AppendUint16(b, field)
	}
	return b
}

// ipChecksum is the ones' complement sum of RFC 1071.
func ipChecksum(header []byte) uint16 {
	var sum uint32
	for ; len(header) > 0; header = header[2:] {
		sum += uint32(binary.BigEndian.Uint16(header))
	}
	sum = sum>>16 + sum&0xFFFF
	return ^uint16(sum + sum>>16)
}
