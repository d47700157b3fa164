package udp

import (
	"encoding/binary"
	"net/netip"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// kernel holds what Linux's socket extensions need.
type kernel struct {
	raw       syscall.RawConn
	offload   bool   // the kernel knows GSO and GRO
	gsoOption []byte // a UDP_SEGMENT control message
	groOption []byte // room for a UDP_GRO control message
	poll      func(fd uintptr)
	polled    [1]unix.PollFd
}

// configure asks for the extensions. The socket works without any of them.
func (s *Socket) configure(offload bool) (err error) {
	if s.raw, err = s.conn.SyscallConn(); err != nil {
		return err
	}
	s.poll = func(fd uintptr) {
		s.polled[0] = unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}
		_, _ = unix.Poll(s.polled[:], 0) // a failure reads as "nothing there"
	}
	s.groOption = make([]byte, unix.CmsgSpace(4))
	s.gsoOption = make([]byte, unix.CmsgSpace(2))
	h := (*unix.Cmsghdr)(unsafe.Pointer(&s.gsoOption[0]))
	h.Level, h.Type = unix.SOL_UDP, unix.UDP_SEGMENT
	h.SetLen(unix.CmsgLen(2))

	return s.raw.Control(func(fd uintptr) {
		set := func(option, value int) bool {
			return unix.SetsockoptInt(int(fd), unix.SOL_UDP, option, value) == nil
		}
		// RoCE peers send a UDP checksum of 0; the ICRC covers the packet.
		set(unix.UDP_NO_CHECK6_RX, 1)
		// A kernel that does not know UDP_SEGMENT would ignore the control
		// message and send a burst as one huge datagram, so ask first.
		s.offload = offload && set(unix.UDP_SEGMENT, 0) && set(unix.UDP_GRO, 1)
	})
}

// readable reports whether a datagram is waiting.
func (s *Socket) readable() bool {
	return s.raw.Control(s.poll) == nil && s.polled[0].Revents != 0
}

// readSegments fills s.in with n bytes of datagrams of one size.
func (s *Socket) readSegments() (n, segment int, from netip.AddrPort, err error) {
	n, optionSize, _, from, err := s.conn.ReadMsgUDPAddrPort(s.in[:], s.groOption)
	if optionSize >= unix.CmsgLen(4) { // UDP_GRO is the only one asked for
		return n, int(binary.NativeEndian.Uint32(s.groOption[unix.CmsgLen(0):])), from, err
	}
	return n, n, from, err
}

// writeSegments sends data as datagrams of one size in one call, if it can.
// The kernel may refuse for one route or size and not for another.
func (s *Socket) writeSegments(data []byte, segment int, to netip.AddrPort) bool {
	if !s.offload {
		return false
	}
	binary.NativeEndian.PutUint16(s.gsoOption[unix.CmsgLen(0):], uint16(segment))
	_, _, err := s.conn.WriteMsgUDPAddrPort(data, s.gsoOption, to)
	return err == nil
}
