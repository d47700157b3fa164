package wire

import (
	"encoding/binary"
	"hash/crc32"
	"net/netip"
)

// icrc computes the invariant CRC: CRC-32 over eight bytes of ones, the IP and
// UDP headers and the packet, with every field that a router may change set to
// ones. The packets of a burst share those headers, so it remembers their CRC.
type icrc struct {
	from, to netip.AddrPort
	size     int
	seed     uint32
	scratch  [8 + ipv6Size + udpSize]byte
}

func (c *icrc) seal(b []byte, from, to netip.AddrPort) {
	binary.LittleEndian.PutUint32(b[len(b)-icrcSize:], c.sum(b, from, to))
}

func (c *icrc) valid(b []byte, from, to netip.AddrPort) bool {
	return binary.LittleEndian.Uint32(b[len(b)-icrcSize:]) == c.sum(b, from, to)
}

func (c *icrc) sum(b []byte, from, to netip.AddrPort) uint32 {
	if c.size != len(b) || c.from != from || c.to != to {
		c.size, c.from, c.to = len(b), from, to
		c.seed = headerSum(appendIPUDP(c.scratch[:8], from, to, len(b)))
	}
	return packetSum(c.seed, b)
}

// headerSum returns the CRC of b: eight spare bytes, then the IP and UDP
// headers. It overwrites the fields that do not count.
func headerSum(b []byte) uint32 {
	binary.BigEndian.PutUint64(b, 1<<64-1)
	ip := b[8:]
	if len(ip) == ipv4Size+udpSize {
		ip[1], ip[8], ip[10], ip[11] = 0xFF, 0xFF, 0xFF, 0xFF // TOS, TTL, checksum
	} else {
		binary.BigEndian.PutUint32(ip, 0x6FFFFFFF) // traffic class, flow label
		ip[7] = 0xFF                               // hop limit
	}
	binary.BigEndian.PutUint16(b[len(b)-2:], 0xFFFF) // UDP checksum
	return crc32.ChecksumIEEE(b)
}

// packetSum continues a header's CRC over the datagram b, up to its ICRC.
func packetSum(seed uint32, b []byte) uint32 {
	congestion := b[4]
	b[4] = 0xFF
	sum := crc32.Update(seed, crc32.IEEETable, b[:len(b)-icrcSize])
	b[4] = congestion
	return sum
}
