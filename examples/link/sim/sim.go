// Package sim is a link between two hosts in virtual time. It has no
// goroutines and reads no clock, so a run depends only on its configuration.
package sim

import (
	"net/netip"
	"time"

	"github.com/sendpath/sendpath/examples/internal/ring"
	"github.com/sendpath/sendpath/examples/link"
	"github.com/sendpath/sendpath/rctimer"
)

// Config describes both directions of a network. The zero value is instant
// and perfect.
type Config struct {
	Rate     int64         // bits per second; datagrams queue for the wire without limit
	Delay    time.Duration // one way
	SendCost time.Duration // how long a host is busy with each datagram that it sends
	Faults   link.Faults
}

// A Network joins two hosts. It is not safe for concurrent use.
type Network struct {
	A, B *Host
	Down bool // while set, all that is sent is lost

	cfg   Config
	now   time.Duration
	spare [][]byte
}

// A Host is one end of a [Network]. It implements [link.Link].
type Host struct {
	net   *Network
	peer  *Host
	addr  netip.AddrPort
	seed  uint64
	ep    link.Endpoint
	inbox ring.Queue[datagram]

	busyUntil time.Duration // runs ahead of the network's time while the host sends
	wireFree  time.Duration
	pollAt    time.Duration
}

type datagram struct {
	arrival time.Duration
	data    []byte
}

// New returns a network at time 0.
func New(cfg Config) *Network {
	n := &Network{cfg: cfg}
	n.A = &Host{net: n, addr: netip.MustParseAddrPort("192.0.2.1:4791"), seed: cfg.Faults.Seed}
	n.B = &Host{net: n, addr: netip.MustParseAddrPort("192.0.2.2:4791"), seed: ^cfg.Faults.Seed}
	n.A.peer, n.B.peer = n.B, n.A
	return n
}

// Now returns the virtual time.
func (n *Network) Now() time.Duration { return n.now }

// Jump moves the clock on by d with nothing running, as when a machine sleeps.
func (n *Network) Jump(d time.Duration) { n.now += d }

// Run lets the hosts run for d, or until stop, which may be nil, returns true.
// It asks stop after each step, and reports whether that ended the run. Both
// hosts are polled first, since the caller may have given them work.
func (n *Network) Run(d time.Duration, stop func() bool) bool {
	end := n.now + d
	n.A.pollAt, n.B.pollAt = n.now, n.now
	for {
		h := n.A
		if n.B.due() < h.due() {
			h = n.B
		}
		if h.due() > end {
			n.now = end
			return false
		}
		n.now = h.due()
		h.step()
		if stop != nil && stop() {
			return true
		}
	}
}

// Attach makes ep the software of this host. Until then the host is dead.
func (h *Host) Attach(ep link.Endpoint) {
	faults := h.net.cfg.Faults
	faults.Seed = h.seed
	h.ep = faults.Inject(h, ep)
}

// due returns when the host next has something to do.
func (h *Host) due() time.Duration {
	if h.ep == nil {
		return rctimer.Never
	}
	at := h.pollAt
	if h.inbox.Len() > 0 {
		at = min(at, h.inbox.At(0).arrival)
	}
	return max(at, h.Now())
}

// step delivers what has arrived and polls.
func (h *Host) step() {
	for h.inbox.Len() > 0 && h.inbox.At(0).arrival <= h.net.now {
		data := h.inbox.Pop().data
		h.ep.Receive(h.peer.addr, data)
		h.net.spare = append(h.net.spare, data)
	}
	h.pollAt = h.ep.Poll()
}

// Addr implements [link.Link].
func (h *Host) Addr() netip.AddrPort { return h.addr }

// Now implements [link.Link].
func (h *Host) Now() time.Duration { return max(h.net.now, h.busyUntil) }

// Next implements [link.Link]. A datagram for any address but the other
// host's is lost.
func (h *Host) Next(to netip.AddrPort, size int) []byte {
	n := h.net
	var data []byte
	if last := len(n.spare) - 1; last >= 0 {
		data, n.spare = n.spare[last], n.spare[:last]
	}
	if cap(data) < size {
		data = make([]byte, size)
	}
	data = data[:size]

	h.busyUntil = h.Now() + n.cfg.SendCost
	h.wireFree = max(h.wireFree, h.busyUntil)
	if n.cfg.Rate > 0 {
		h.wireFree += time.Duration(int64(size) * 8 * int64(time.Second) / n.cfg.Rate)
	}
	if n.Down || to != h.peer.addr || h.peer.ep == nil {
		n.spare = append(n.spare, data)
	} else {
		h.peer.inbox.Push(datagram{h.wireFree + n.cfg.Delay, data})
	}
	return data
}

// Flush implements [link.Link].
func (h *Host) Flush() error { return nil }
