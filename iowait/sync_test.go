//go:build interleave

package iowait

import (
	"context"
	"errors"
	"fmt"
	"iter"
)

// This file replaces sync.go with primitives that stop before each operation, and
// explores every order in which a few threads can perform those operations.

const minCrowd = 1 // so that the smallest cases have followers

// A history is a hash of everything that happened before an operation of a
// thread, or before the last write to a variable. Two schedules that leave every
// thread with the same history have reached the same state.
type history uint64

func (h history) then(x history) history {
	h = (h*31 + x + 1) * 0x9e3779b97f4a7c15
	h = (h ^ h>>32) * 0xd6e8feb86659fd93
	return h ^ h>>32
}

type thread struct {
	history history
	resume  func() (struct{}, bool)
	yield   func(struct{}) bool
	canGo   func() bool // nil if it is not blocked
	ended   bool
}

// An execution runs threads by one schedule.
type execution struct {
	threads []*thread
	running *thread  // nil during set-up and final checks
	path    []choice // replayed, then extended
	depth   int
	seen    map[history]bool
	known   bool // it has reached a state that is explored elsewhere
}

type choice struct{ taken, of int }

var current *execution

// explore calls test once for each schedule that can reach a new state.
func explore(test func(*execution) error) (schedules int, err error) {
	seen := map[history]bool{}
	var path []choice
	for {
		current = &execution{path: path, seen: seen}
		schedules++
		if err := test(current); err != nil {
			return schedules, fmt.Errorf("schedule %v: %w", current.path, err)
		}
		path = current.path
		for len(path) > 0 && path[len(path)-1].taken+1 == path[len(path)-1].of {
			path = path[:len(path)-1]
		}
		if len(path) == 0 {
			return schedules, nil
		}
		path[len(path)-1].taken++
	}
}

func (e *execution) choose(n int) int {
	if n == 1 || e.known {
		return 0
	}
	if e.depth == len(e.path) {
		e.path = append(e.path, choice{of: n})
	}
	e.depth++
	return e.path[e.depth-1].taken
}

// start runs f as a new thread, up to its first operation.
func (e *execution) start(f func()) *thread {
	t := &thread{history: history(0).then(history(len(e.threads)))}
	t.resume, _ = iter.Pull(func(yield func(struct{}) bool) {
		t.yield = yield
		f()
		t.ended = true
	})
	e.threads = append(e.threads, t)
	e.step(t)
	return t
}

func (e *execution) step(t *thread) {
	e.running = t
	t.resume()
	e.running = nil
}

func (t *thread) runnable() bool { return !t.ended && (t.canGo == nil || t.canGo()) }

// finish runs the threads to their ends.
func (e *execution) finish() error {
	var runnable []*thread
	for range 1000 {
		var state history
		ended := true
		runnable = runnable[:0]
		for _, t := range e.threads {
			state = state.then(t.history)
			ended = ended && t.ended
			if t.runnable() {
				runnable = append(runnable, t)
			}
		}
		switch {
		case ended:
			return nil
		case len(runnable) == 0:
			return errors.New("deadlock")
		case !e.known && e.depth == len(e.path):
			e.known = e.seen[state]
			e.seen[state] = true
		}
		e.step(runnable[e.choose(len(runnable))])
	}
	return errors.New("livelock")
}

// pause lets other threads run, and returns when canGo, if any, is true.
func pause(canGo func() bool) {
	if t := current.running; t != nil {
		t.canGo = canGo
		t.yield(struct{}{})
	}
}

// A variable is shared by threads.
type variable[T comparable] struct {
	value   T
	history history
}

func (v *variable[T]) read() T {
	if t := current.running; t != nil {
		t.history = t.history.then(v.history)
	}
	return v.value
}

func (v *variable[T]) write(value T) (old T) {
	old, v.value = v.read(), value
	if t := current.running; t != nil {
		v.history = t.history
	}
	return old
}

func (v *variable[T]) Load() T        { pause(nil); return v.read() }
func (v *variable[T]) Swap(value T) T { pause(nil); return v.write(value) }
func (v *variable[T]) Store(value T)  { v.Swap(value) }

func (v *variable[T]) CompareAndSwap(old, value T) bool {
	if v.Load() != old {
		return false
	}
	v.write(value)
	return true
}

type (
	atomicWord  = variable[uint64]
	atomicOwner = variable[*Pool]
)

type mutex struct{ locked variable[bool] }

func (m *mutex) Lock() {
	pause(func() bool { return !m.locked.value })
	m.locked.write(true)
}

// Unlock need not pause: delaying it only keeps others waiting.
func (m *mutex) Unlock() { m.locked.write(false) }

// spares always reuses, which exposes late rings. The pool's lock guards it.
type spares []any

func (s *spares) Put(x any) { *s = append(*s, x) }

func (s *spares) Get() (x any) {
	if n := len(*s); n > 0 {
		x, *s = (*s)[n-1], (*s)[:n-1]
	}
	return x
}

type bell struct{ rung *variable[bool] }

func newBell() bell { return bell{new(variable[bool])} }

func (b bell) ring() { b.rung.Store(true) }

func (b bell) wait(done <-chan struct{}) {
	cancelled := new(variable[bool])
	if done != nil {
		cancelled = &theContext.cancelled
	}
	pause(func() bool { return b.rung.value || cancelled.value })
	rung, isDone := b.rung.read(), cancelled.read()
	if rung && (!isDone || current.choose(2) == 0) { // a select may take either
		b.rung.write(false)
	}
}

// theContext is the only context of an execution that can be cancelled.
var theContext *steppedContext

type steppedContext struct {
	context.Context
	cancelled variable[bool]
}

var steppedDone = make(chan struct{})

func (c *steppedContext) Done() <-chan struct{} { return steppedDone }

func (c *steppedContext) Err() error {
	if c.cancelled.Load() {
		return context.Canceled
	}
	return nil
}
