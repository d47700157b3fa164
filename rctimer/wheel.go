package rctimer

import (
	"fmt"
	"math/bits"
	"time"
)

// Ticks are numbered from time 0 and read as digits in base 64. A timer is
// filed at the level of the highest digit in which its tick differs from the
// cursor, in the slot that this digit names. So the earliest slot is always the
// lowest one of the lowest level, and a slot of level n spans 64^n ticks.
const (
	digitBits = 6
	slotCount = 1 << digitBits
	levels    = 11 // enough for any Duration at a tick of 1 ns
)

// A Wheel holds any number of timers and hands them back as they expire. It is
// a hierarchical timing wheel that reads no clock: the caller passes the time,
// which starts at 0 or later, to [Wheel.Pop], and sleeps until [Wheel.Next].
//
// Make one with [NewWheel] and do not copy it. It is not safe for concurrent
// use.
type Wheel[T any] struct {
	tick   time.Duration
	now    uint64    // the latest tick given to Pop
	cursor uint64    // at most now; no slot starts before it
	taken  *Timer[T] // what is left of the slot that Pop is working through

	// moveFunc is move. A direct call of a generic method would put ResetAt over
	// the compiler's budget for inlining.
	moveFunc func(*Timer[T], time.Duration)

	used  [levels]uint64 // a bit for each slot that has timers, or had until they left
	slots [levels][slotCount]*Timer[T]
}

// NewWheel returns an empty wheel that rounds deadlines up to a multiple of
// tick. A tick of 0 means 1 ms, and a negative one is an error.
func NewWheel[T any](tick time.Duration) (*Wheel[T], error) {
	if tick < 0 || tick >= Never {
		return nil, fmt.Errorf("rctimer: tick is %v, want at least 0 and less than Never", tick)
	}
	w := &Wheel[T]{tick: positiveOr(tick, time.Millisecond)}
	w.moveFunc = w.move
	return w, nil
}

// ResetAt arms t, or moves its deadline either way. A deadline that has passed
// is due at once, and one at or past [Never] stops t. ResetAt panics if t is
// armed in another wheel.
func (w *Wheel[T]) ResetAt(t *Timer[T], deadline time.Duration) {
	// A timer that is pushed back stays where it is. Pop files it again when
	// its slot comes up.
	if t.wheel == w && t.floor < deadline && deadline < Never {
		t.deadline = deadline
	} else {
		w.moveFunc(t, deadline)
	}
}

// move files t in the slot of its new deadline.
func (w *Wheel[T]) move(t *Timer[T], deadline time.Duration) {
	w.Stop(t)
	if deadline >= Never {
		return
	}
	// An overdue timer goes behind everything that has expired already.
	tick := max(uint64(max(deadline, 0)+w.tick-1)/uint64(w.tick), w.now)
	level := uint(bits.Len64(tick^w.cursor|1)-1) / digitBits
	shift := level * digitBits
	slot := tick >> shift % slotCount

	t.wheel, t.deadline, t.floor = w, deadline, w.time(tick>>shift<<shift)-w.tick
	t.link(&w.slots[level][slot])
	w.used[level] |= 1 << slot
}

// Stop disarms t and reports whether it was armed. A stopped timer is not
// popped, even if its deadline had passed. Stop panics if t is armed in another
// wheel.
func (w *Wheel[T]) Stop(t *Timer[T]) bool {
	if t.wheel == nil {
		return false
	}
	if t.wheel != w {
		panic("rctimer: timer is armed in another wheel")
	}
	t.unlink()
	t.wheel = nil
	return true
}

// Pop disarms and returns one timer whose deadline, rounded up to a tick, is at
// or before now. It returns nil if there is none. Expired timers come in no
// particular order, though the same calls always give the same one.
//
// Any timer may be stopped or reset between two calls. One that is reset to a
// time that has passed is popped again, but keeps no other waiting for ever.
//
// now must not decrease. If it falls back to an earlier tick, Pop returns nil
// until it has caught up.
func (w *Wheel[T]) Pop(now time.Duration) *Timer[T] {
	if now < w.time(w.now) {
		return nil
	}
	if now-w.time(w.now) >= w.tick {
		w.now = uint64(now / w.tick)
	}
	for w.taken != nil || w.take() {
		t := w.taken
		if t.deadline <= w.time(w.now) {
			w.Stop(t)
			return t
		}
		w.move(t, t.deadline)
	}
	return nil
}

// take moves the cursor towards now. If it meets a slot with timers, it moves
// them all to w.taken and reports true.
func (w *Wheel[T]) take() bool {
	head, first, last := w.earliest()
	if head == nil || first > w.now {
		w.cursor = w.now
		return false
	}
	w.cursor = min(last, w.now)
	w.taken, *head = *head, nil
	w.taken.from = &w.taken
	return true
}

// earliest returns the first slot that has timers, or nil, and the ticks that
// it spans.
func (w *Wheel[T]) earliest() (head **Timer[T], first, last uint64) {
	for level := range uint(levels) {
		for used := &w.used[level]; *used != 0; *used &= *used - 1 {
			slot := uint64(bits.TrailingZeros64(*used))
			if head = &w.slots[level][slot]; *head != nil {
				shift := level * digitBits
				first = (w.cursor>>shift&^(slotCount-1) | slot) << shift
				return head, first, first + 1<<shift - 1
			}
		}
	}
	return nil, 0, 0
}

// Next returns when to call Pop again, or [Never] if nothing is armed. Ask
// again after arming a timer.
//
// It is never after the first deadline rounded up to a tick, or the current
// tick if that has passed. It may be early, a few times for each deadline set.
// After Pop(now) has returned nil it is later than now.
func (w *Wheel[T]) Next() time.Duration {
	if w.taken != nil {
		return w.time(w.now)
	}
	head, first, _ := w.earliest()
	if head == nil {
		return Never
	}
	return min(w.time(max(first, w.now)), Never)
}

// time returns when a tick begins.
func (w *Wheel[T]) time(tick uint64) time.Duration {
	return time.Duration(tick) * w.tick
}
