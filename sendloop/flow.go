package sendloop

import (
	"context"
	"sync/atomic"
)

// The bits of a flow's state. Whoever makes the state exactly owed puts the flow
// in line, and whoever makes it closed and not running finishes it. Each is one
// atomic step, so exactly one goroutine does either.
const (
	owed    uint32 = 1 << iota // it is to have another turn
	running                    // a turn is under way
	closed                     // it is to have no more turns
)

// finished stands in Flow.done once Wait need not wait.
var finished = new(chan struct{})

// A Flow is one [Sender]'s place in a [Scheduler]. Make one with
// [Scheduler.NewFlow]. An idle flow has no goroutine, and the scheduler keeps no
// reference to it.
//
// It must not be copied. It is safe for concurrent use.
type Flow struct {
	state  atomic.Uint32
	next   *Flow // the link in the inbox or in a queue
	sender Sender
	sched  *Scheduler
	done   atomic.Pointer[chan struct{}] // nil until the first Wait
}

// Kick says that there may be work: unless the flow is closed first, a turn will
// begin after the call does. Kick never blocks and never calls Send, so it may
// be called under any lock and from any Send.
//
// Publish the work first and kick second. Send may be running at any time, so
// what it shares with other goroutines needs a lock, a channel or an atomic.
func (f *Flow) Kick() {
	if f.state.Load()&(owed|closed) == 0 && f.state.Or(owed) == 0 {
		f.sched.inbox.push(f)
		f.sched.wakeWorker()
	}
}

// Close drops the flow's queued turn, ends a running one when its current Send
// returns, and makes kicks do nothing. It never blocks and may be called more
// than once, also from Send. A Send that another goroutine has set out on may
// run after Close returns: call [Flow.Wait] before freeing what it uses.
func (f *Flow) Close() {
	if f.state.Or(closed)&(running|closed) == 0 {
		f.finish()
	}
}

// Wait returns nil once the flow is closed and its last Send has returned, or
// ctx.Err() if ctx is done before that. It needs no worker. Calling it from the
// flow's Send, or under a lock that Send takes, blocks until ctx is done.
func (f *Flow) Wait(ctx context.Context) error {
	if f.done.Load() == nil {
		done := make(chan struct{})
		f.done.CompareAndSwap(nil, &done)
	}
	done := f.done.Load()
	if done == finished {
		return nil
	}
	select {
	case <-*done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// begin starts the turn of a flow that has just left the line. It reports false
// if the flow was closed while it waited.
func (f *Flow) begin() bool { return f.state.CompareAndSwap(owed, running) }

// end ends a turn, and reports whether the caller must put the flow back in line.
func (f *Flow) end() bool {
	state := f.state.And(^running)
	if state&closed != 0 {
		f.finish()
		return false
	}
	return state&owed != 0
}

// finish lets go of the sender and releases every Wait.
func (f *Flow) finish() {
	f.sender = nil
	if done := f.done.Swap(finished); done != nil {
		close(*done)
	}
}
