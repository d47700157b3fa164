package main

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"time"

	"github.com/sendpath/sendpath/examples/driver"
	"github.com/sendpath/sendpath/examples/link"
)

const (
	ackTimeout = 4096 << 14 * time.Nanosecond // timeout code 14, as ibv_rc_pingpong has
	patience   = 20 * time.Second             // with a silent peer; more than the driver's retries take
)

// rules describes one end's part in a rally.
type rules struct {
	client           bool // sends first
	size, mtu, iters int
	linger           time.Duration
}

// A rally is a [link.Endpoint] that takes turns with its peer to send messages.
//
// They are numbered in the order of play, and each number has its own content.
// ibv_rc_pingpong has one buffer for both directions, so it returns what it was
// last sent, and comparing that checks the data both ways.
type rally struct {
	rules
	link link.Link
	dev  *driver.Device
	conn *driver.Conn
	end  func() // called when the rally is over, with err set

	out, in, want         []byte
	sent, acked, received int
	abandoned             bool          // the last message got no ACK
	heard                 time.Duration // when the peer last sent anything
	err                   error
}

func newRally(l link.Link, local, peer identity, rules rules, end func()) (r *rally, err error) {
	r = &rally{rules: rules, link: l, end: end, heard: l.Now()}
	r.out, r.in, r.want = make([]byte, r.size), make([]byte, r.size), make([]byte, r.size)
	if r.dev, err = driver.New(l, driver.Config{Timeout: ackTimeout}); err != nil {
		return nil, err
	}
	r.conn, err = r.dev.Open(driver.ConnConfig{
		Peer: peer.addr, QP: local.qp, PeerQP: peer.qp, FirstPSN: local.psn, PeerFirstPSN: peer.psn,
		MTU:      r.mtu,
		Complete: func(c driver.Completion) { r.err = cmp.Or(r.err, r.complete(c)) },
	})
	if err != nil {
		return nil, err
	}
	return r, cmp.Or(r.conn.Recv(r.in), r.play())
}

func (r *rally) Receive(from netip.AddrPort, datagram []byte) {
	r.heard = r.link.Now()
	r.dev.Receive(from, datagram)
}

// Poll also ends the rally. Nothing in the protocol says that the last ACK has
// arrived, so a rally that is played out stays until the peer is quiet.
func (r *rally) Poll() time.Duration {
	next := r.dev.Poll()
	playedOut := r.received == r.iters && (r.acked == r.iters || r.abandoned)
	deadline := r.heard + patience
	if playedOut {
		deadline = r.heard + r.linger
	}
	if r.err == nil && r.link.Now() < deadline {
		return min(next, deadline)
	}
	if r.err == nil && !playedOut {
		r.err = fmt.Errorf("the peer was silent for %v after %d of %d messages", patience, r.received, r.iters)
	}
	r.end()
	return next
}

func (r *rally) complete(c driver.Completion) error {
	switch {
	case errors.Is(c.Err, driver.ErrRetryExceeded) && r.received == r.iters && r.sent == r.iters:
		r.abandoned = true // ibv_rc_pingpong exits at once, even if its last ACK is lost
		return nil
	case c.Err != nil:
		return c.Err
	case c.Kind == driver.Send:
		r.acked++
		return r.play()
	}
	if err := r.check(c.Data); err != nil {
		return err
	}
	if r.received++; r.received < r.iters {
		if err := r.conn.Recv(r.in); err != nil {
			return err
		}
	}
	return r.play()
}

// play sends the next message if it is this end's turn and the buffer is free.
func (r *rally) play() error {
	myTurn := (r.sent == r.received) == r.client
	if !myTurn || r.acked < r.sent || r.sent == r.iters {
		return nil
	}
	fill(r.out, r.sent+r.received)
	r.sent++
	return r.conn.Send(r.out)
}

// check accepts the next message from another pingpong, or an echo of the last.
// The content of the very first is the client's choice.
func (r *rally) check(data []byte) error {
	n := r.sent + r.received
	if len(data) != r.size {
		return fmt.Errorf("message %d has %d bytes, want %d", n, len(data), r.size)
	}
	if n == 0 || bytes.Equal(data, r.out) {
		return nil
	}
	if fill(r.want, n); !bytes.Equal(data, r.want) {
		return fmt.Errorf("message %d has the wrong content", n)
	}
	return nil
}

// fill writes the content of message n to b.
func fill(b []byte, n int) {
	var seed [32]byte
	binary.LittleEndian.PutUint64(seed[:], uint64(n))
	_, _ = rand.NewChaCha8(seed).Read(b) // never fails
}
