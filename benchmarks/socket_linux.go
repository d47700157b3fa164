package main

import (
	"math"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// socketBuffer is asked for in each direction. The kernel may grant less.
const socketBuffer = 4 << 20

// listen returns a loopback socket that loses a fraction of what arrives.
//
// The kernel does the dropping, in a socket filter. It runs once a GSO buffer
// is cut into datagrams, so it drops by segment, and the peer keeps the real
// [net.UDPConn] that its batched system calls need.
func listen(tb testing.TB, loss float64) *net.UDPConn {
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = conn.Close() })
	require.NoError(tb, conn.SetReadBuffer(socketBuffer))
	require.NoError(tb, conn.SetWriteBuffer(socketBuffer))
	if loss == 0 {
		return conn
	}
	const random = 1<<32 - 0x1000 + 56 // SKF_AD_OFF + SKF_AD_RANDOM in linux/filter.h
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: random},
		{Code: unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K, K: uint32(loss * math.MaxUint32), Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: math.MaxUint32}, // keep
		{Code: unix.BPF_RET | unix.BPF_K, K: 0},              // drop
	}
	control(tb, conn, func(fd int) error {
		program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
		return unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &program)
	})
	return conn
}

// control calls f with conn's descriptor.
func control(tb testing.TB, conn *net.UDPConn, f func(fd int) error) {
	raw, err := conn.SyscallConn()
	require.NoError(tb, err)
	require.NoError(tb, raw.Control(func(fd uintptr) { err = f(int(fd)) }))
	require.NoError(tb, err)
}

// setUDPOption sets a socket option of the UDP level.
func setUDPOption(tb testing.TB, conn *net.UDPConn, option, value int) {
	control(tb, conn, func(fd int) error { return unix.SetsockoptInt(fd, unix.IPPROTO_UDP, option, value) })
}
