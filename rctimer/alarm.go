package rctimer

import (
	"sync/atomic"
	"time"
)

// An Alarm has a [Service] call a function at a deadline, once each time it is
// armed.
//
// No method waits for the function, so all may be called from it, or while
// holding a lock that it takes. It follows that the function can start just
// after a Stop or Reset: [Alarm.Expired] tells it so.
//
// Make one with [Service.NewAlarm] and do not copy it. It is safe for
// concurrent use.
type Alarm struct {
	// state is the deadline, or stopped or fired. A deadline may be raised
	// without a lock. Every other change holds service.mu, and leaves timer
	// armed for no later than the deadline.
	state   atomic.Int64
	service *Service
	f       func()
	timer   Timer[*Alarm] // guarded by service.mu
}

// The states of an alarm that is not armed.
const (
	stopped = -1
	fired   = -2
)

// NewAlarm returns an alarm that is not armed. f runs on the goroutine of
// [Service.Run], outside the service's lock. Other alarms wait while it runs,
// so it should be brief. NewAlarm panics if f is nil.
func (s *Service) NewAlarm(f func()) *Alarm {
	if f == nil {
		panic("rctimer: NewAlarm with a nil function")
	}
	a := &Alarm{service: s, f: f}
	a.state.Store(stopped)
	a.timer.Value = a
	return a
}

// ResetAt arms a, or moves its deadline either way. The deadline is on the
// clock of [Service.Now]. One that has passed is due at once, and one at or
// past [Never] stops a.
//
// Reading the clock is most of the cost of [Alarm.Reset], so to reset many
// alarms, read Now once and call ResetAt for each.
func (a *Alarm) ResetAt(deadline time.Duration) {
	a.reset(a.state.Load(), deadline)
}

// reset is ResetAt, given a state that was seen and may since have changed.
func (a *Alarm) reset(seen int64, deadline time.Duration) {
	switch {
	case deadline >= Never:
		a.Stop()
	case seen < 0 || int64(deadline) < seen || !a.state.CompareAndSwap(seen, int64(deadline)):
		a.arm(max(deadline, 0))
	}
}

// arm is ResetAt for an alarm that is not simply being pushed back.
func (a *Alarm) arm(deadline time.Duration) {
	s := a.service
	s.mu.Lock()
	defer s.mu.Unlock()
	a.state.Store(int64(deadline))
	s.wheel.ResetAt(&a.timer, deadline)
	// The first test is the cheap one; the second spares a run of overdue alarms
	// from each setting the wake-up again.
	if deadline < s.wakeAt && s.wheel.Next() < s.wakeAt {
		s.setWake()
	}
}

// Reset is [Alarm.ResetAt] for a deadline d from now.
func (a *Alarm) Reset(d time.Duration) {
	a.ResetAt(a.service.Now() + min(d, Never))
}

// Stop disarms a and reports whether it was armed. If it was, the function is
// not called for that deadline. Stop does not wait for a call that an earlier
// deadline began.
func (a *Alarm) Stop() bool {
	s := a.service
	s.mu.Lock()
	defer s.mu.Unlock()
	a.state.Store(stopped)
	return s.wheel.Stop(&a.timer)
}

// Armed reports whether a has been given a deadline, and has neither fired nor
// been stopped since.
func (a *Alarm) Armed() bool {
	return a.state.Load() >= 0
}

// Expired reports whether a has fired, and has been neither stopped nor reset
// since. The alarm's function should take the lock under which the alarm is
// stopped and reset, and then do nothing unless Expired is true.
func (a *Alarm) Expired() bool {
	return a.state.Load() == fired
}

// fire settles an alarm whose timer was popped, given a state seen since. It
// reports true if the alarm fired, and files the timer again if the alarm has
// been pushed back. The caller holds service.mu.
func (a *Alarm) fire(seen int64) bool {
	s := a.service
	if time.Duration(seen) <= s.now && a.state.CompareAndSwap(seen, fired) {
		return true
	}
	s.wheel.ResetAt(&a.timer, time.Duration(seen))
	return false
}
