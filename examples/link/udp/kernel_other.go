//go:build !linux

package udp

import "net/netip"

// kernel is empty where only plain datagrams are used.
type kernel struct{}

func (s *Socket) configure(bool) error { return nil }

func (s *Socket) readable() bool { return false }

func (s *Socket) readSegments() (n, segment int, from netip.AddrPort, err error) {
	n, from, err = s.conn.ReadFromUDPAddrPort(s.in[:])
	return n, n, from, err
}

func (s *Socket) writeSegments([]byte, int, netip.AddrPort) bool { return false }
