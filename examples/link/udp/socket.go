// Package udp is a link on a real UDP socket. On Linux a burst of packets
// crosses the kernel as one buffer (GSO and GRO). Elsewhere, and where the
// kernel refuses, each packet is a system call.
package udp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sendpath/sendpath/examples/link"
)

// Config describes a [Socket]. The zero value is a free port on IPv4 loopback.
type Config struct {
	Addr      netip.AddrPort // one of this host's addresses; port 0 picks a free one
	NoOffload bool           // plain datagrams, even where GSO and GRO work
}

// A Socket implements [link.Link] and drives an endpoint. Next and Flush belong
// to Run's goroutine; the other methods are safe for concurrent use.
type Socket struct {
	conn  *net.UDPConn
	addr  netip.AddrPort
	start time.Time
	kernel
	out       burst
	offloaded atomic.Uint64

	in       [1 << 16]byte
	deadline time.Duration // of reads, as last set; 0 once it has passed

	mu     sync.Mutex
	calls  []func()
	called atomic.Bool // calls is not empty
}

// wantedBuffer is the socket buffer to ask for. The kernel may grant less.
const wantedBuffer = 4 << 20

// Listen opens a socket.
func Listen(cfg Config) (*Socket, error) {
	ip := cfg.Addr.Addr().Unmap()
	if !ip.IsValid() {
		ip = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	if ip.IsUnspecified() {
		return nil, fmt.Errorf("udp: Config.Addr is %v, want one address of this host, since packet checksums cover it", cfg.Addr)
	}
	conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(ip, cfg.Addr.Port())))
	if err != nil {
		return nil, err
	}
	_ = conn.SetReadBuffer(wantedBuffer) // a small buffer only costs speed
	port := uint16(conn.LocalAddr().(*net.UDPAddr).Port)
	s := &Socket{conn: conn, addr: netip.AddrPortFrom(ip, port), start: time.Now()}
	if err := s.configure(!cfg.NoOffload); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return s, nil
}

// Close closes the socket, which makes a running Run fail.
func (s *Socket) Close() error { return s.conn.Close() }

// Addr implements [link.Link].
func (s *Socket) Addr() netip.AddrPort { return s.addr }

// Now implements [link.Link].
func (s *Socket) Now() time.Duration { return time.Since(s.start) }

// Do has Run call f soon. It is how other goroutines reach the endpoint.
func (s *Socket) Do(f func()) {
	s.mu.Lock()
	s.calls = append(s.calls, f)
	first := !s.called.Swap(true)
	s.mu.Unlock()
	if first {
		_ = s.conn.SetReadDeadline(s.start) // interrupts the read; fails only once closed
	}
}

// Run drives ep until ctx is done or the socket fails, and returns why.
func (s *Socket) Run(ctx context.Context, ep link.Endpoint) error {
	defer context.AfterFunc(ctx, func() { s.Do(func() {}) })()
	var calls []func()
	for ctx.Err() == nil {
		if s.called.Load() {
			s.mu.Lock()
			calls, s.calls = s.calls, calls[:0]
			s.called.Store(false)
			s.mu.Unlock()
			for _, f := range calls {
				f()
			}
			clear(calls)
			s.deadline = 0
		}
		if err := s.receive(ep, ep.Poll()); err != nil && ctx.Err() == nil {
			return err
		}
	}
	return ctx.Err()
}
