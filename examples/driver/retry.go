package driver

import (
	"fmt"
	"math"
	"time"

	"github.com/sendpath/sendpath/psncredit"
	"github.com/sendpath/sendpath/rctimer"
)

// A pace says whether a connection may send. Unless it is running, its window's
// credit is 0.
type pace uint8

const (
	running pace = iota
	probing      // one packet goes, to see whether the peer answers
	waiting      // the peer is not ready; the retry timer holds its delay
)

func (c *Conn) setPace(p pace) {
	if p == c.pace {
		return
	}
	if c.pace == waiting {
		c.dev.timers.Stop(&c.retryTimer)
	}
	c.pace = p
	if p == running {
		c.window.SetCredit(c.dev.cfg.Credit)
		c.kick()
	} else {
		c.window.SetCredit(0)
	}
}

// setTimer keeps the retry timer armed while an answer is awaited, and only
// then: time spent in line costs no retry.
func (c *Conn) setTimer(restart bool) {
	d := c.dev
	switch awaited := c.flights.Len() > 0 || c.done < c.oldest() || d.cfg.Flaws.ArmOnPost && c.done < c.posted; {
	case c.pace == waiting || c.err != nil:
	case !awaited:
		d.timers.Stop(&c.retryTimer)
	case restart || !c.retryTimer.Armed():
		timeout, _ := c.timeout()
		d.timers.ResetAt(&c.retryTimer, d.link.Now()+timeout)
	}
}

// timeout returns the wait for an answer, and whether any attempt is left.
func (c *Conn) timeout() (time.Duration, bool) {
	policy := c.dev.retry
	if c.selective != nil { // the round trip already shows the load
		return policy.Timeout(c.selective.rtt.RTO(), int(c.retries))
	}
	if !c.dev.cfg.Flaws.IgnoreLoad {
		policy.Load = &c.dev.load
	}
	return policy.Timeout(c.dev.cfg.Timeout, int(c.retries))
}

// spendRetry reports false, having failed the connection, if none was left.
func (c *Conn) spendRetry() bool {
	c.retries++
	if _, ok := c.timeout(); ok {
		return true
	}
	err := fmt.Errorf("%w after %d attempts", ErrRetryExceeded, c.retries)
	if c.dev.linkErr != nil {
		err = fmt.Errorf("%w: %w", err, c.dev.linkErr)
	}
	c.fail(err)
	return false
}

// timerFired ends a timeout or a not-ready wait, with one packet as a probe.
func (c *Conn) timerFired() {
	if c.pace != waiting {
		c.dev.count(rcTimeOut, 1)
		if !c.spendRetry() {
			return
		}
	}
	c.setPace(probing)
	c.recall()
	if c.selective != nil {
		c.sendProbe()
	} else {
		c.window.Rewind()
		c.kick()
	}
	c.setTimer(true)
}

// recall gives back the room held by packets that may never be answered.
func (c *Conn) recall() {
	if c.selective == nil {
		c.forgetFlights()
	}
	for i := range c.flights.Len() { // the next answer says which of these arrived
		c.refund(c.flights.At(i))
	}
}

// goBack answers a sequence NAK by resending everything from psn.
func (c *Conn) goBack(psn psncredit.PSN, progress bool) {
	c.dev.count(seqNak, 1)
	if c.pace == waiting || !progress && !c.spendRetry() {
		return
	}
	c.forgetFlights()
	c.window.Nak(psn)
	c.setPace(running)
	c.kick()
}

// waitUntilReady answers a not-ready NAK by sending nothing for its delay.
func (c *Conn) waitUntilReady(delayCode uint8) {
	if c.pace == waiting {
		return
	}
	d := c.dev
	d.count(rnrNak, 1)
	// However long a live peer stays busy, the loss retries are as it found them.
	if c.notReady == 0 {
		c.retriesBefore = c.retries
	}
	c.retries = min(c.retries, c.retriesBefore)
	c.notReady = min(c.notReady, math.MaxInt32-1) + 1
	// A WRITE is refused only while it queues for a flow, and its turn will come.
	if int(c.notReady) == d.cfg.NotReadyAttempts && c.messages.At(0).kind == Send {
		c.fail(fmt.Errorf("%w after %d attempts", ErrNotReady, c.notReady))
		return
	}
	c.setPace(waiting)
	c.recall()
	if c.selective == nil {
		c.window.Nak(c.window.Oldest())
	}
	d.timers.ResetAt(&c.retryTimer, d.link.Now()+rctimer.RNRDelay(delayCode))
}
