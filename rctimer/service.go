package rctimer

import (
	"context"
	"sync"
	"time"
)

// A Service runs the functions of any number of alarms on one goroutine, by the
// monotonic clock. While no alarm is armed it sleeps.
//
// Make one with [NewService] and do not copy it. It is safe for concurrent
// use.
type Service struct {
	origin  time.Time
	running chan struct{} // full while a Run is in charge
	wake    *time.Timer   // set under mu
	due     chan struct{} // holds one token, which wakes Run at once

	mu     sync.Mutex
	wheel  *Wheel[*Alarm]
	now    time.Duration // Run's last reading of the clock
	wakeAt time.Duration // Run looks at the wheel again by then
}

// NewService returns a service that rounds deadlines up to a multiple of tick.
// A tick of 0 means 1 ms, and a negative one is an error. No alarm fires until
// [Service.Run] is called.
func NewService(tick time.Duration) (*Service, error) {
	wheel, err := NewWheel[*Alarm](tick)
	if err != nil {
		return nil, err
	}
	wake := time.NewTimer(Never)
	wake.Stop()
	return &Service{
		origin: time.Now(), wheel: wheel, wake: wake,
		running: make(chan struct{}, 1), due: make(chan struct{}, 1),
	}, nil
}

// Now returns the time since the service was created, which is the clock of
// [Alarm.ResetAt].
func (s *Service) Now() time.Duration {
	return time.Since(s.origin)
}

// Run calls the functions of alarms as they expire, one at a time, until ctx is
// done. It then returns ctx.Err().
//
// A panic in a function goes on up through Run. However Run ends, the other
// alarms stay armed and a later Run carries on with them. A Run that is called
// while another is in progress waits to take over.
func (s *Service) Run(ctx context.Context) error {
	select {
	case s.running <- struct{}{}:
		defer func() { <-s.running }()
	case <-ctx.Done():
	}
	for ctx.Err() == nil {
		if a := s.pop(); a != nil {
			a.f()
		} else {
			s.sleep(ctx)
		}
	}
	return ctx.Err()
}

// sleep waits for the wake-up that setWake arranged, or until ctx is done.
func (s *Service) sleep(ctx context.Context) {
	select {
	case <-s.wake.C:
	case <-s.due:
	case <-ctx.Done():
	}
}

// pop returns an alarm that has just fired. If none is due, it sets the wake-up
// and returns nil.
func (s *Service) pop() *Alarm {
	s.mu.Lock()
	defer s.mu.Unlock()
	// One reading serves a whole slot. A stale one only delays other slots,
	// since deadlines are never computed from it.
	if s.wheel.taken == nil {
		s.now = s.Now()
	}
	for t := s.wheel.Pop(s.now); t != nil; t = s.wheel.Pop(s.now) {
		if a := t.Value; a.fire(a.state.Load()) {
			return a
		}
	}
	s.setWake()
	return nil
}

// setWake has Run woken when the wheel next needs it. The caller holds s.mu.
func (s *Service) setWake() {
	if s.wakeAt = s.wheel.Next(); s.wakeAt == Never {
		s.wake.Stop()
	} else if wait := s.wakeAt - s.Now(); wait > 0 {
		s.wake.Reset(wait)
	} else {
		// Not Reset(0), which deadlocks in Go 1.25's testing/synctest.
		select {
		case s.due <- struct{}{}:
		default:
		}
	}
}
