package sendpath_test

import (
	"fmt"
	"log"
	"time"

	"github.com/sendpath/sendpath/counters"
	"github.com/sendpath/sendpath/iowait"
	"github.com/sendpath/sendpath/psncredit"
	"github.com/sendpath/sendpath/rctimer"
	"github.com/sendpath/sendpath/sendloop"
)

const (
	space   = psncredit.Bits32
	timeout = 10 * time.Millisecond
)

// A device holds what its connections share. One goroutine owns it all.
type device struct {
	now       time.Duration
	scheduler *sendloop.Scheduler
	timers    *rctimer.Wheel[*conn]
	retry     rctimer.Policy
	buffers   *iowait.Pool // one for each packet in out
	out       []packet     // on their way to the wire
	timeouts  *counters.Counter
}

type packet struct {
	from   *conn
	psn    psncredit.PSN
	ackReq bool
	text   string
}

type conn struct {
	dev     *device
	queue   []string // queue[0] has the number window.Oldest()
	window  *psncredit.Window
	flow    *sendloop.Flow
	buffer  iowait.Request
	timer   rctimer.Timer[*conn]
	attempt int // timeouts since the last progress
}

func (d *device) open(messages ...string) *conn {
	c := &conn{dev: d, queue: messages}
	c.window = must(psncredit.NewWindow(psncredit.Config{Space: space}))
	c.flow = d.scheduler.NewFlow(c)
	c.buffer.Ready = c.flow.Kick
	c.timer.Value = c
	d.retry.Load.Add(1)
	c.flow.Kick()
	return c
}

// Send sends one packet. The scheduler calls it after a kick.
func (c *conn) Send() sendloop.Status {
	psn, _, ok := c.window.Peek()
	i := space.Delta(psn, c.window.Oldest())
	if !ok || i == len(c.queue) {
		c.dev.buffers.Cancel(&c.buffer) // do not sit on a buffer that others need
		return sendloop.Idle
	}
	if n, _ := c.dev.buffers.Poll(&c.buffer, 1); n == 0 {
		return sendloop.Blocked // Ready will kick
	}
	_, ackReq, _ := c.window.Next()
	c.dev.out = append(c.dev.out, packet{c, psn, ackReq || i == len(c.queue)-1, c.queue[i]})
	if !c.timer.Armed() { // only now: waiting for a buffer costs no retry
		c.arm()
	}
	return sendloop.More
}

func (c *conn) onAck(psn psncredit.PSN) {
	result := c.window.Ack(psn)
	if result.Acked > 0 {
		c.queue, c.attempt = c.queue[result.Acked:], 0
		if c.window.InFlight() > 0 {
			c.arm()
		} else {
			c.dev.timers.Stop(&c.timer)
		}
	}
	if result.Resume {
		c.flow.Kick()
	}
}

func (c *conn) onTimeout() {
	c.dev.timeouts.Add(1)
	c.attempt++
	if _, ok := c.dev.retry.Timeout(timeout, c.attempt); !ok {
		c.close()
		return
	}
	c.window.Rewind()
	c.flow.Kick()
}

func (c *conn) arm() {
	wait, _ := c.dev.retry.Timeout(timeout, c.attempt)
	c.dev.timers.ResetAt(&c.timer, c.dev.now+wait)
}

// close gives back everything that c holds.
func (c *conn) close() {
	c.flow.Close()
	c.dev.buffers.Cancel(&c.buffer)
	c.dev.timers.Stop(&c.timer)
	c.dev.retry.Load.Add(-1)
	fmt.Println(c.dev.now, "closed with", len(c.queue), "unacknowledged")
}

// poll fires the timers and gives one turn. It returns when to call it again.
func (d *device) poll() time.Duration {
	for t := d.timers.Pop(d.now); t != nil; t = d.timers.Pop(d.now) {
		t.Value.onTimeout()
	}
	if d.scheduler.Poll() {
		return d.now
	}
	return d.timers.Next()
}

// Two connections share one transmit buffer in an event loop, in virtual time.
// One loses a packet, and the other's peer is dead.
func Example_eventLoop() {
	var set counters.Set
	d := &device{
		scheduler: must(sendloop.NewScheduler(sendloop.Config{})),
		timers:    must(rctimer.NewWheel[*conn](0)),
		retry:     rctimer.Policy{Attempts: 3, Backoff: 2, Load: new(rctimer.Load)},
		buffers:   must(iowait.NewPool(iowait.PoolConfig{Capacity: 1})),
		timeouts:  set.Counter("timeouts", "Retry timers that fired."),
	}
	alive, peer := d.open("hello", "world"), must(psncredit.NewReceiver(space, 0))
	d.open("anyone?")

	for d.now < rctimer.Never {
		next := d.poll()
		for _, p := range d.out {
			d.buffers.Release(1)
			if p.from != alive || p.psn == 1 && d.now == 0 {
				continue // lost
			}
			if peer.Receive(p.psn, true) == psncredit.InOrder {
				fmt.Println(d.now, p.text)
			}
			if p.ackReq {
				p.from.onAck(space.Add(peer.Expected(), -1))
			}
		}
		d.out, d.now = d.out[:0], next
	}
	fmt.Println(set.Snapshot())
	// Output:
	// 0s hello
	// 10ms world
	// 70ms closed with 1 unacknowledged
	// timeouts  4
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
