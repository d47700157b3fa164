package driver

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/sendpath/sendpath/counters"
	"github.com/sendpath/sendpath/examples/internal/ring"
	"github.com/sendpath/sendpath/examples/link"
	"github.com/sendpath/sendpath/examples/wire"
	"github.com/sendpath/sendpath/rctimer"
	"github.com/sendpath/sendpath/sendloop"
	"github.com/sendpath/sendpath/tidflow"
)

// A Device carries connections over a link, which drives it as a
// [link.Endpoint]. Neither it nor its connections are safe for concurrent use:
// once the link runs, use them only from its goroutine.
type Device struct {
	cfg   Config
	link  link.Link
	codec wire.Codec
	conns map[uint32]*Conn
	stats stats

	loop      sendloop.Loop // bounds the sending between two looks at the socket
	scheduler *sendloop.Scheduler
	expired   uint64 // slices already counted
	bulk      lane
	express   lane
	timers    *rctimer.Wheel[*Conn]
	load      rctimer.Load
	retry     rctimer.Policy
	flows     *tidflow.Table[*Conn]
	spare     stashPool

	recent      *Conn // had the last packet, and so probably has the next
	owing       ring.Queue[*Conn]
	completions ring.Queue[Completion]
	linkErr     error // why the last packets could not be sent, if they could not
	ackPayload  []byte
}

const (
	timerTick  = 10 * time.Microsecond // the shortest not-ready delay
	maxTimeout = 500 * time.Millisecond
)

// New returns a device with no connections.
func New(l link.Link, cfg Config) (*Device, error) {
	cfg, err := cfg.withDefaults()
	if err != nil {
		return nil, err
	}
	d := &Device{
		cfg:     cfg,
		link:    l,
		codec:   wire.Codec{Local: l.Addr()},
		conns:   make(map[uint32]*Conn),
		loop:    sendloop.Loop{Slice: cfg.Slice, Now: l.Now},
		bulk:    newLane(cfg.InFlight),
		express: newLane(cfg.InFlight / 4),
		load:    rctimer.Load{Jiffy: cfg.Jiffy},
		retry:   rctimer.Policy{Attempts: cfg.Attempts, Backoff: cfg.Backoff, Max: max(cfg.Timeout, maxTimeout)},
	}
	var errs [3]error
	d.scheduler, errs[0] = sendloop.NewScheduler(sendloop.Config{Slice: cfg.Slice, Now: l.Now})
	d.timers, errs[1] = rctimer.NewWheel[*Conn](timerTick)
	d.flows, errs[2] = tidflow.NewTable[*Conn](tidflow.Config{Flows: cfg.Flows, SegmentSize: segmentSize, LinkRate: cfg.LinkRate, Now: l.Now})
	if err := cmp.Or(errs[0], errs[1], errs[2], d.retry.Validate()); err != nil {
		return nil, fmt.Errorf("driver: %w", err)
	}
	d.stats = newStats(cfg.Counters)
	return d, nil
}

// Counters returns the set that the device counts in. Unlike the device, it is
// safe for concurrent use.
func (d *Device) Counters() *counters.Set { return d.cfg.Counters }

// Close closes every connection and completes its work. Open fails afterwards.
func (d *Device) Close() {
	conns := d.conns
	d.conns = nil
	for _, qp := range slices.Sorted(maps.Keys(conns)) {
		conns[qp].Close()
	}
	d.complete()
	for _, shard := range d.stats {
		shard.Close()
	}
}

// Receive implements [link.Endpoint].
func (d *Device) Receive(from netip.AddrPort, datagram []byte) {
	var p wire.Packet
	if err := d.codec.Decode(datagram, from, &p); err != nil {
		if errors.Is(err, wire.ErrChecksum) {
			d.count(rxICrcErr, 1)
		} else {
			d.count(pktDrop, 1)
		}
		return
	}
	if d.recent == nil || d.recent.cfg.QP != p.QP {
		d.recent = d.conns[p.QP]
	}
	switch c := d.recent; {
	case c == nil || !c.isPeer(from) || p.Selective != c.cfg.Selective:
		d.count(pktDrop, 1)
	case p.Op == wire.Ack:
		c.receiveAck(&p)
	case p.Selective:
		c.receiveSelective(&p)
	default:
		c.receiveData(&p)
	}
	d.complete()
}

// Poll implements [link.Endpoint]: it runs the timers, sends the ACKs that are
// owed, and lets connections send for one slice.
func (d *Device) Poll() time.Duration {
	now := d.link.Now()
	for t := d.timers.Pop(now); t != nil; t = d.timers.Pop(now) {
		if c := t.Value; t == &c.retryTimer {
			c.timerFired()
		} else {
			c.releaseFlow()
		}
	}
	for d.owing.Len() > 0 {
		if c := d.owing.Pop(); c.owesAck {
			c.answer()
		}
	}
	d.complete()
	status := d.loop.Turn((*turns)(d))
	if err := d.link.Flush(); err != nil {
		d.linkErr = err // the packets count as lost
	}
	expired := d.scheduler.Stats().Expired
	d.count(sendSched, expired-d.expired)
	d.expired = expired

	if status == sendloop.More || d.owing.Len() > 0 {
		return now
	}
	return d.timers.Next()
}

// turns is a device as a [sendloop.Sender]: each Send is one connection's turn.
type turns Device

func (d *turns) Send() sendloop.Status {
	d.express.wake()
	d.bulk.wake()
	if d.scheduler.Poll() {
		return sendloop.More
	}
	return sendloop.Idle
}

// complete reports finished work. It runs only between packets, when every
// connection is in a state that the callback may change.
func (d *Device) complete() {
	for d.completions.Len() > 0 {
		done := d.completions.Pop()
		done.Conn.cfg.Complete(done)
	}
}
