package sendloop

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// maxStreak is the most woken turns that run while a backlogged flow waits for
// the next backlog turn.
const maxStreak = 64

// Config says when the slice of a [Scheduler]'s turn runs out.
type Config struct {
	// Slice is how long a turn may go on after its first send. The default is
	// 100 µs.
	Slice time.Duration

	// MaxSends also makes the slice run out, after this many sends in a turn.
	// The default is no limit.
	MaxSends int

	// Now returns the time since any fixed origin. Every worker calls it. The
	// default is the monotonic clock. With a clock that stands still during a
	// turn, set MaxSends.
	Now func() time.Duration
}

// A Scheduler gives turns to many flows on a few workers. Make one with
// [NewScheduler]. Nothing runs until [Scheduler.Work] or [Scheduler.Poll] is
// called, and the two may be mixed.
//
// It must not be copied. It is safe for concurrent use.
type Scheduler struct {
	// The padding keeps what kicks write, what everyone reads and what workers
	// write in cache lines of their own.
	inbox inbox // woken flows, all later than those in woken
	_     [128]byte

	config   Config
	sleepers atomic.Int32  // workers that are asleep, or about to be
	wake     chan struct{} // holds one token, which sends a sleeper to look for work
	_        [128]byte

	mu      sync.Mutex
	woken   queue
	backlog queue
	streak  int // woken turns that the head of backlog has waited through
	stats   Stats
}

// NewScheduler returns a scheduler with no flows. It fails if a field of c is
// negative.
func NewScheduler(c Config) (*Scheduler, error) {
	if c.Slice < 0 {
		return nil, fmt.Errorf("sendloop: Config.Slice is %v, want at least 0", c.Slice)
	}
	if c.MaxSends < 0 {
		return nil, fmt.Errorf("sendloop: Config.MaxSends is %d, want at least 0", c.MaxSends)
	}
	return &Scheduler{config: c, wake: make(chan struct{}, 1)}, nil
}

// NewFlow returns a flow for sender, idle until it is kicked. It panics if
// sender is nil.
func (s *Scheduler) NewFlow(sender Sender) *Flow {
	if f, isFunc := sender.(SenderFunc); sender == nil || isFunc && f == nil {
		panic("sendloop: NewFlow with a nil Sender")
	}
	return &Flow{sender: sender, sched: s}
}

// Work makes the calling goroutine a worker; run as many as you like. It gives
// turns to ready flows, yields the processor after each slice that runs out, and
// sleeps while no flow is ready.
//
// It checks ctx before each turn and returns ctx.Err() if it is done. Ready
// flows stay ready for other workers, now or later.
func (s *Scheduler) Work(ctx context.Context) error {
	defer s.wakeWorker() // a ready flow may have been counting on this worker
	var t turn
	defer t.abandon()
	for ctx.Err() == nil {
		switch t.run(s) {
		case noFlow:
			s.sleep(ctx)
		case sliceExpired:
			runtime.Gosched()
		}
	}
	return ctx.Err()
}

// Poll gives the next ready flow one turn on the calling goroutine. It reports
// false, without waiting, if no flow is ready.
//
// When one goroutine makes every call, the order and length of turns depend only
// on those calls, on what the senders answer and on [Config.Now].
func (s *Scheduler) Poll() bool {
	var t turn
	defer t.abandon()
	result := t.run(s)
	if result == kickedAgain || result == sliceExpired {
		s.wakeWorker() // unlike a worker, the caller may not come back for the flow
	}
	return result != noFlow
}

// Stats returns the totals so far, over all flows and workers.
func (s *Scheduler) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stats
}

// take begins the turn of the next ready flow and returns it, or returns nil. It
// drops the closed flows that it meets.
func (s *Scheduler) take() *Flow {
	s.mu.Lock()
	for {
		if s.woken.empty() && !s.inbox.empty() {
			s.woken = s.inbox.drain()
		}
		line, streak := &s.woken, 0
		switch {
		case s.backlog.empty():
			if s.woken.empty() {
				s.mu.Unlock()
				return nil
			}
		case s.woken.empty() || s.streak == maxStreak:
			line = &s.backlog
		default:
			streak = s.streak + 1
		}
		if f := line.pop(); f.begin() {
			s.streak = streak
			s.stats.Turns++
			// Many kicks can leave a single token, so each worker wakes the next.
			more := s.sleepers.Load() > 0 && s.ready()
			s.mu.Unlock()
			if more {
				s.wakeWorker()
			}
			return f
		}
	}
}

// expire ends a turn whose slice ran out.
func (s *Scheduler) expire(f *Flow) {
	f.state.Or(owed)
	again := f.end()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stats.Expired++
	if again {
		s.backlog.push(f)
	}
}

// ready reports whether any flow is in line. s.mu must be held.
func (s *Scheduler) ready() bool {
	return !s.woken.empty() || !s.backlog.empty() || !s.inbox.empty()
}

// sleep waits until a flow may be ready or ctx is done. A worker counts itself
// and then looks for flows, while a kick adds a flow and then looks for sleepers,
// so at least one of the two sees the other.
func (s *Scheduler) sleep(ctx context.Context) {
	s.sleepers.Add(1)
	defer s.sleepers.Add(-1)
	s.mu.Lock()
	ready := s.ready()
	s.mu.Unlock()
	if ready {
		return
	}
	select {
	case <-s.wake:
	case <-ctx.Done():
	}
}

// wakeWorker wakes one sleeping worker, if there is one.
func (s *Scheduler) wakeWorker() {
	if s.sleepers.Load() > 0 {
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
}
