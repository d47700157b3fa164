package minimal

import (
	"context"
	"encoding/binary"
	"fmt"
	"net"
	"sync"

	"github.com/sendpath/sendpath/iowait"
	"github.com/sendpath/sendpath/rctimer"
	"github.com/sendpath/sendpath/sendloop"
)

// An Endpoint carries any number of connections over one socket, on four
// goroutines. Make one with [NewEndpoint]. It is safe for concurrent use.
type Endpoint struct {
	sock   net.PacketConn
	buffer *iowait.Pool // bytes of unacknowledged messages
	sched  *sendloop.Scheduler
	timers *rctimer.Service
	wg     sync.WaitGroup

	mu    sync.Mutex
	conns map[connKey]*Conn
	err   error // why the endpoint stopped
}

type connKey struct {
	peer string
	id   uint32
}

// NewEndpoint takes over sock. All its connections together keep at most
// buffer bytes of unacknowledged messages.
func NewEndpoint(sock net.PacketConn, buffer int) (*Endpoint, error) {
	if buffer < MaxMessage {
		return nil, fmt.Errorf("minimal: buffer is %d, want at least %d", buffer, MaxMessage)
	}
	e := &Endpoint{
		sock:   sock,
		buffer: must(iowait.NewPool(iowait.PoolConfig{Capacity: buffer})),
		sched:  must(sendloop.NewScheduler(sendloop.Config{})),
		timers: must(rctimer.NewService(0)),
		conns:  make(map[connKey]*Conn),
	}
	// Work and Run return only when ctx is done, with its error.
	ctx, cancel := context.WithCancel(context.Background())
	e.wg.Go(func() { _ = e.sched.Work(ctx) })
	e.wg.Go(func() { _ = e.sched.Work(ctx) })
	e.wg.Go(func() { _ = e.timers.Run(ctx) })
	e.wg.Go(func() {
		defer cancel()
		e.stop(fmt.Errorf("minimal: endpoint stopped: %w", e.read()))
	})
	return e, nil
}

// Open returns a connection to peer, which must open one back with the same id
// within a few seconds. An id tells a connection's packets from those of
// earlier ones, so never use it twice between two addresses.
func (e *Endpoint) Open(peer net.Addr, id uint32) (*Conn, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.err != nil {
		return nil, e.err
	}
	key := connKey{peer.String(), id}
	if e.conns[key] != nil {
		return nil, fmt.Errorf("minimal: connection %d to %v was opened before", id, peer)
	}
	e.conns[key] = newConn(e, peer, id)
	return e.conns[key], nil
}

// Close closes the socket, fails the connections that are still open and waits
// for the endpoint's goroutines. To deliver what they have queued, call
// [Conn.Close] first.
func (e *Endpoint) Close() error {
	defer e.wg.Wait()
	return e.sock.Close()
}

// read hands packets to their connections until the socket fails.
func (e *Endpoint) read() error {
	buf := make([]byte, 1<<16) // no datagram is cut short
	for {
		n, from, err := e.sock.ReadFrom(buf)
		if err != nil {
			return err
		}
		var h header
		start, err := binary.Decode(buf[:n], binary.BigEndian, &h)
		if err != nil || h.Kind > kindClose || n-start > MaxMessage {
			continue
		}
		e.mu.Lock()
		c := e.conns[connKey{from.String(), h.ID}]
		e.mu.Unlock()
		if c != nil {
			c.onPacket(h, buf[start:n])
		}
	}
}

func (e *Endpoint) stop(err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.err = err
	for _, c := range e.conns {
		c.abort(err)
	}
}

func (e *Endpoint) forget(c *Conn) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.conns, connKey{c.peer.String(), c.id})
	c.flow.Close()
}

// must is for calls that fail only if this package passes a bad argument.
func must[T any](v T, err error) T {
	if err != nil {
		panic("minimal: " + err.Error())
	}
	return v
}
