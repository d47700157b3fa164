package minimal

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"net"
	"sync"
	"time"
)

// faults are the chances of what a link does to each packet.
type faults struct{ loss, dup, reorder float64 }

const latency = time.Millisecond

// A link joins two sockets in memory.
type link struct {
	mu     sync.Mutex
	rng    *rand.Rand
	faults faults
	filter func(from *socket, h header) (pass bool) // optional; runs under mu
	err    error                                    // fails every write
}

func (l *link) change(f func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f()
}

// A socket is one end of a link.
type socket struct {
	net.PacketConn // nil: the transport sets no deadlines
	link           *link
	addr           net.Addr
	peer           *socket
	in             chan []byte
	closed         chan struct{}
	close          func()

	// Under link.mu.
	pending [][]byte // on their way here, oldest first
	written int
}

func newSocket(l *link, name string) *socket {
	s := &socket{link: l, addr: &net.UnixAddr{Name: name}, in: make(chan []byte, 4096), closed: make(chan struct{})}
	s.close = sync.OnceFunc(func() { close(s.closed) })
	return s
}

func (s *socket) LocalAddr() net.Addr { return s.addr }

func (s *socket) Close() error {
	s.close()
	return nil
}

func (s *socket) ReadFrom(p []byte) (int, net.Addr, error) {
	select {
	case b := <-s.in:
		return copy(p, b), s.peer.addr, nil
	case <-s.closed:
		return 0, nil, net.ErrClosed
	}
}

func (s *socket) WriteTo(p []byte, _ net.Addr) (int, error) {
	l, to := s.link, s.peer
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return 0, l.err
	}
	s.written++
	if l.filter != nil && !l.filter(s, decode(p)) || l.rng.Float64() < l.faults.loss {
		return len(p), nil
	}
	b := bytes.Clone(p)
	if l.rng.Float64() < l.faults.dup {
		to.arriveLate(b)
	}
	if l.rng.Float64() < l.faults.reorder {
		to.arriveLate(b)
		return len(p), nil
	}
	// Timers for one instant fire in any order, so one timer serves them all.
	if to.pending = append(to.pending, b); len(to.pending) == 1 {
		time.AfterFunc(latency, func() {
			l.change(func() {
				for _, b := range to.pending {
					to.arrive(b)
				}
				to.pending = nil
			})
		})
	}
	return len(p), nil
}

// arriveLate delays b by anything up to a few timeouts, mostly by little.
func (s *socket) arriveLate(b []byte) {
	time.AfterFunc(latency<<s.link.rng.IntN(9), func() { s.arrive(b) })
}

func (s *socket) arrive(b []byte) {
	select {
	case s.in <- b:
	default: // the socket's buffer is full
	}
}

func (s *socket) packetsWritten() (n int) {
	s.link.change(func() { n = s.written })
	return n
}

func decode(p []byte) (h header) {
	must(binary.Decode(p, binary.BigEndian, &h))
	return h
}

func encode(h header, body []byte) []byte {
	return append(must(binary.Append(nil, binary.BigEndian, h)), body...)
}
