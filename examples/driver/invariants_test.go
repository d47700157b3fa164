package driver

import (
	"fmt"
	"time"

	"github.com/sendpath/sendpath/tidflow"
)

// A checker is a device that checks its invariants after every Poll.
type checker struct {
	*Device
	all   []*Conn // dead ones too
	waits map[*Conn]wait
	steps int
	err   error
}

// A wait is what a connection was doing at the end of the last step.
type wait struct {
	lane  *lane
	since int   // the step in which it joined that lane's line
	sent  int64 // data packets, resends included
}

func newChecker(d *Device) *checker { return &checker{Device: d, waits: make(map[*Conn]wait)} }

func (k *checker) Open(cfg ConnConfig) (*Conn, error) {
	c, err := k.Device.Open(cfg)
	if err == nil {
		k.all = append(k.all, c)
		k.waits[c] = wait{sent: dataSent(c)}
	}
	return c, err
}

func (k *checker) Poll() time.Duration {
	start := k.link.Now()
	next := k.Device.Poll()
	k.steps++
	k.checkHoldings()
	k.checkOrder()
	if next > start { // no sender is runnable
		k.checkLiveness()
	}
	return next
}

func (k *checker) failf(format string, args ...any) {
	if k.err == nil {
		k.err = fmt.Errorf("%v at %v: %s", k.link.Addr(), k.link.Now(), fmt.Sprintf(format, args...))
	}
}

func dataSent(c *Conn) int64 {
	return c.oldest() + int64(c.window.InFlight()) + int64(c.window.Stats().Resends)
}

func (k *checker) checkHoldings() {
	free, stashed, live := k.bulk.free+k.express.free, 0, 0
	for _, c := range k.all {
		if c.err != nil {
			if c.flights.Len() > 0 || c.lane != nil || c.retryTimer.Armed() || c.lease != nil && c.lease.Armed() ||
				k.flows.Position(&c.claim) > 0 || c.messages.Len()+c.buffers.Len() > 0 || k.conns[c.cfg.QP] == c {
				k.failf("dead connection %d holds something", c.cfg.QP)
			}
			continue
		}
		live++
		for i := range c.flights.Len() {
			if f := c.flights.At(i); f.lane != nil {
				free += int(f.packets) * c.cfg.MTU
			}
		}
		for i := 0; c.selective != nil && i < c.selective.stash.Len(); i++ {
			if *c.selective.stash.At(i) != nil {
				stashed += c.cfg.MTU
			}
		}
		if c.selective != nil && c.selective.stash.Len() > k.cfg.Credit {
			k.failf("connection %d has stashed past its window", c.cfg.QP)
		}
		if c.window.InFlight() > k.cfg.Credit {
			k.failf("connection %d has %d packets in flight", c.cfg.QP, c.window.InFlight())
		}
	}
	switch {
	case k.bulk.free < 0 || k.express.free < 0:
		k.failf("too much is in flight")
	case free != k.cfg.InFlight+k.cfg.InFlight/4:
		k.failf("the lanes and the live connections account for %d bytes", free)
	case stashed != k.spare.used:
		k.failf("%d bytes are stashed, and %d charged", stashed, k.spare.used)
	case k.load.Busy() != time.Duration(live/5)*time.Millisecond:
		k.failf("the load is %v with %d connections", k.load.Busy(), live)
	}
}

// checkOrder checks that nobody has sent ahead of one who began to wait earlier.
func (k *checker) checkOrder() {
	longest := map[*lane]int{} // since when, of those who are still waiting
	for _, c := range k.all {
		if w := k.waits[c]; w.lane != nil && c.lane == w.lane && dataSent(c) == w.sent {
			if since, ok := longest[w.lane]; !ok || w.since < since {
				longest[w.lane] = w.since
			}
		}
	}
	for _, c := range k.all {
		w, sent := k.waits[c], dataSent(c)
		if n := c.flights.Len(); sent != w.sent && n > 0 {
			used := c.flights.At(n - 1).lane
			if since, ok := longest[used]; ok && (w.lane != used || w.since > since) {
				k.failf("connection %d passed one that has waited since step %d", c.cfg.QP, since)
			}
		}
		if sent != w.sent || c.lane != w.lane {
			k.waits[c] = wait{c.lane, k.steps, sent}
		}
	}
}

func (k *checker) checkLiveness() {
	for _, c := range k.all {
		switch {
		case c.err != nil:
		case c.lane != nil && (c.woken || c.lane.open()):
			k.failf("connection %d waits although there is room", c.cfg.QP)
		case c.flights.Len() > 0 && !c.retryTimer.Armed():
			k.failf("connection %d has packets in flight and no timer", c.cfg.QP)
		case c.done < c.posted && c.lane == nil && !c.retryTimer.Armed():
			k.failf("connection %d has work, no timer and no place in line", c.cfg.QP)
		case c.reserved > 0 && !c.lease.Armed():
			k.failf("connection %d has a flow with no lease", c.cfg.QP)
		}
	}
}

// freeFlows counts the flows that nobody holds.
func (d *Device) freeFlows() int {
	var claim tidflow.Claim[*Conn]
	defer d.flows.Release(&claim)
	if _, ok := d.flows.Acquire(&claim, 1024); !ok {
		return 0
	}
	return 1 + d.freeFlows()
}
