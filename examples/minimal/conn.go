package minimal

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/sendpath/sendpath/iowait"
	"github.com/sendpath/sendpath/psncredit"
	"github.com/sendpath/sendpath/rctimer"
	"github.com/sendpath/sendpath/sendloop"
)

const (
	window    = 64 // messages that a connection holds in each direction
	timeout   = 100 * time.Millisecond
	keepAlive = 5 * time.Second  // idle time before a ping
	linger    = 15 * time.Second // outlasts the peer's retries
)

var retry = rctimer.Policy{Attempts: 12, Backoff: 2, Max: time.Second, Jitter: 0.1}

var (
	// ErrPeerDead means that the peer stopped acknowledging packets.
	ErrPeerDead = errors.New("minimal: peer does not answer")
	// ErrPeerClosed means that the peer closed the connection.
	ErrPeerClosed = errors.New("minimal: peer closed the connection")
)

// A Conn carries messages in both directions. Make one with [Endpoint.Open].
// It is safe for concurrent use.
type Conn struct {
	ep     *Endpoint
	peer   net.Addr
	id     uint32
	slots  *iowait.Pool // keeps one connection from taking all of ep.buffer
	flow   *sendloop.Flow
	alarm  *rctimer.Alarm
	inbox  chan []byte     // filled and closed under mu
	life   context.Context // cancelled under mu, with the cause, when c ends
	cancel context.CancelCauseFunc
	out    []byte // needs no lock: the scheduler never runs transmit twice at once

	mu       sync.Mutex
	win      *psncredit.Window
	queue    []packet // sent or not; queue[0] has the number win.Oldest()
	attempt  int      // timeouts since the last progress
	rcv      *psncredit.Receiver
	ackDue   bool
	nakDue   bool
	closing  bool
	writeErr error // from the last write
	closeErr error // set if c ended with messages in the queue
}

func newConn(e *Endpoint, peer net.Addr, id uint32) *Conn {
	c := &Conn{
		ep: e, peer: peer, id: id,
		slots: must(iowait.NewPool(iowait.PoolConfig{Capacity: window})),
		inbox: make(chan []byte, window),
		win:   must(psncredit.NewWindow(psncredit.Config{Space: space, Credit: window})),
		rcv:   must(psncredit.NewReceiver(space, 0)),
	}
	c.life, c.cancel = context.WithCancelCause(context.Background())
	c.flow = e.sched.NewFlow(sendloop.SenderFunc(c.transmit))
	c.alarm = e.timers.NewAlarm(c.onAlarm)
	c.alarm.Reset(keepAlive)
	return c
}

// Send queues a copy of msg, waiting for room if it must. After an error msg
// is not sent. [Conn.Close] tells whether queued messages arrived.
func (c *Conn) Send(ctx context.Context, msg []byte) error {
	if len(msg) > MaxMessage {
		return fmt.Errorf("minimal: message has %d bytes, want at most %d", len(msg), MaxMessage)
	}
	// The buffer outlives c, so the end of c has to interrupt the wait for it.
	wait, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	if c.slots.Acquire(wait, 1) != nil {
		return cmp.Or(ctx.Err(), context.Cause(c.life))
	}
	if c.ep.buffer.Acquire(wait, len(msg)) != nil {
		c.slots.Release(1)
		return cmp.Or(ctx.Err(), context.Cause(c.life))
	}
	p := packet{kindData, bytes.Clone(msg)}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closing || c.life.Err() != nil {
		c.release(p)
		return cmp.Or(context.Cause(c.life), net.ErrClosed)
	}
	c.enqueue(p)
	return nil
}

// Recv returns the next message. Those that arrived before c ended can still
// be read. After them comes [io.EOF] if the peer closed c, or else the cause.
func (c *Conn) Recv(ctx context.Context) ([]byte, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case msg, ok := <-c.inbox:
		if !ok {
			if err := context.Cause(c.life); !errors.Is(err, ErrPeerClosed) {
				return nil, err
			}
			return nil, io.EOF
		}
		if len(c.inbox) == window/2 { // tell a stalled sender of the room
			c.mu.Lock()
			c.answer()
			c.mu.Unlock()
		}
		return msg, nil
	}
}

// Close delivers what is queued and ends c in both directions, or gives up when
// ctx is done. It returns nil if every message reached the peer's Conn, which
// does not mean that it was read. After an error, the last may not have.
func (c *Conn) Close(ctx context.Context) error {
	c.mu.Lock()
	if !c.closing && c.life.Err() == nil {
		c.closing = true
		c.enqueue(packet{kind: kindClose})
	}
	c.mu.Unlock()
	select {
	case <-c.life.Done():
	case <-ctx.Done():
		c.abort(fmt.Errorf("%w before the peer answered: %w", net.ErrClosed, ctx.Err()))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.closeErr
}

// transmit sends one packet. The scheduler calls it after a kick.
func (c *Conn) transmit() sendloop.Status {
	status := c.compose()
	if status == sendloop.More {
		_, err := c.ep.sock.WriteTo(c.out, c.peer)
		c.mu.Lock()
		c.writeErr = err // the packet counts as lost
		c.mu.Unlock()
	}
	return status
}

// compose puts the next packet in c.out and returns More, if there is one.
func (c *Conn) compose() sendloop.Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	h := header{ID: c.id, Expected: uint16(c.rcv.Expected()), Room: uint16(window - len(c.inbox)), Nak: c.nakDue}
	var body []byte
	psn, _, ok := c.win.Peek()
	switch i := space.Delta(psn, c.win.Oldest()); {
	case ok && i < len(c.queue):
		_, ackReq, _ := c.win.Next()
		h.Kind, body = c.queue[i].kind, c.queue[i].body
		h.PSN, h.AckReq = uint16(psn), ackReq || i == len(c.queue)-1
	case c.ackDue: // the header goes alone
	case !ok:
		return sendloop.Blocked
	default:
		return sendloop.Idle
	}
	c.ackDue, c.nakDue = false, false
	c.out = append(must(binary.Append(c.out[:0], binary.BigEndian, h)), body...)
	return sendloop.More
}

// onPacket runs on the endpoint's reading goroutine, and so never waits.
func (c *Conn) onPacket(h header, body []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() == nil {
		c.onAck(h)
	}
	if h.Kind == kindAck {
		return
	}
	if err := context.Cause(c.life); err != nil {
		if errors.Is(err, ErrPeerClosed) {
			c.answer() // the peer missed the last ACK
		}
		return
	}
	ready := h.Kind != kindData || len(c.inbox) < window
	switch c.rcv.Receive(psncredit.PSN(h.PSN), ready) {
	case psncredit.InOrder:
		switch h.Kind {
		case kindData:
			c.inbox <- bytes.Clone(body)
		case kindClose:
			c.end(ErrPeerClosed)
		}
		if h.AckReq {
			c.answer()
		}
	case psncredit.Duplicate:
		c.answer()
	case psncredit.Gap, psncredit.NotReady:
		c.nakDue = true
		c.answer()
	}
}

// onAlarm runs on the timer service's goroutine.
func (c *Conn) onAlarm() {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case !c.alarm.Expired(): // it was reset or stopped while this waited for mu
	case len(c.queue) == 0:
		c.enqueue(packet{kind: kindPing})
	default:
		c.attempt++
		c.win.Rewind() // with no credit, this lets one packet probe for room
		c.flow.Kick()
		c.arm()
	}
}

func (c *Conn) abort(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.end(err)
}

// The methods from here on need c.mu held.

// onAck applies the second half of a header.
func (c *Conn) onAck(h header) {
	expected := psncredit.PSN(h.Expected)
	res := c.win.Ack(space.Add(expected, -1))
	// Not res.Verdict: a repeated ACK is Stale too, but may bring news of room.
	if expected != c.win.Oldest() {
		return // overtaken by a later header, or about packets never sent
	}
	resume := c.win.SetCredit(int(h.Room))
	resend := h.Nak && c.win.Nak(expected).Resume
	if res.Resume || resume || resend {
		c.flow.Kick()
	}
	if res.Acked > 0 || h.Room == 0 { // a full peer is slow, not dead
		c.attempt = 0
	}
	if res.Acked > 0 {
		c.release(c.queue[:res.Acked]...)
		c.queue = slices.Delete(c.queue, 0, res.Acked)
		c.arm()
		if c.closing && len(c.queue) == 0 {
			c.end(net.ErrClosed)
		}
	}
}

func (c *Conn) enqueue(p packet) {
	c.queue = append(c.queue, p)
	if len(c.queue) == 1 {
		c.arm()
	}
	c.flow.Kick()
}

func (c *Conn) answer() {
	c.ackDue = true
	c.flow.Kick()
}

// arm restarts the alarm, or ends c if its attempts are used up.
func (c *Conn) arm() {
	if len(c.queue) == 0 {
		c.alarm.Reset(keepAlive)
	} else if d, ok := retry.Timeout(timeout, c.attempt); ok {
		c.alarm.Reset(d)
	} else if c.writeErr != nil {
		c.end(fmt.Errorf("%w: %w", ErrPeerDead, c.writeErr))
	} else {
		c.end(fmt.Errorf("%w: %d attempts to reach %v", ErrPeerDead, c.attempt, c.peer))
	}
}

// release gives back what Send acquired, and returns the number of messages.
func (c *Conn) release(packets ...packet) (messages int) {
	for _, p := range packets {
		if p.kind == kindData {
			c.ep.buffer.Release(len(p.body))
			messages++
		}
	}
	c.slots.Release(messages)
	return messages
}

// end gives back all that c holds and wakes all who wait for it. The endpoint
// remembers c a while longer, in case the peer needs the last ACK again.
func (c *Conn) end(err error) {
	if c.life.Err() != nil {
		return
	}
	c.cancel(err)
	close(c.inbox)
	if n := c.release(c.queue...); n > 0 {
		c.closeErr = fmt.Errorf("minimal: %d of the messages went unacknowledged: %w", n, err)
	}
	c.queue = nil
	c.alarm.Stop()
	c.ep.timers.NewAlarm(func() { c.ep.forget(c) }).Reset(linger)
}
