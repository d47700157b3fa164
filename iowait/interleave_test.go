//go:build interleave

package iowait

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var deep = flag.Bool("deep", false, "explore every pair of actors against a release and a cancellation; takes many minutes")

// A stage is a pool of two units, of which the actor "release" holds one.
type stage struct {
	pool    *Pool
	inUse   variable[int]
	served  []int // the actors, in the order in which they used units
	request Request
	faults  []error
}

const stageCapacity = 2

func (s *stage) check(ok bool, fault string) {
	if !ok {
		s.faults = append(s.faults, errors.New(fault))
	}
}

func (s *stage) add(n int) {
	s.inUse.write(s.inUse.value + n)
	s.check(s.inUse.value <= stageCapacity, "more in use than the capacity")
}

// use holds and gives back what a call has granted.
func (s *stage) use(n int) {
	if n > 0 {
		s.add(n)
		s.served = append(s.served, slices.Index(current.threads, current.running))
		s.giveBack(n)
	}
}

func (s *stage) giveBack(n int) {
	pause(nil)
	s.add(-n)
	s.pool.Release(n)
}

func (s *stage) acquire(ctx context.Context, n int) {
	if s.pool.Acquire(ctx, n) == nil {
		s.use(n)
	}
}

func (s *stage) poll(n int) {
	var ready variable[bool]
	r := &Request{Ready: func() { s.check(!ready.Swap(true), "Ready came twice") }}
	got, err := s.pool.Poll(r, n)
	if got == 0 && err == nil {
		pause(func() bool { return ready.value })
		ready.read()
		got, err = s.pool.Poll(r, n)
		s.check((got == n) != (err != nil), "no outcome after Ready")
	}
	s.use(got)
}

var actors = map[string]func(*stage){
	"release":     func(s *stage) { s.giveBack(1) },
	"acquire1":    func(s *stage) { s.acquire(context.Background(), 1) },
	"acquire2":    func(s *stage) { s.acquire(context.Background(), 2) },
	"cancellable": func(s *stage) { s.acquire(theContext, 2) },
	"doomed": func(s *stage) { // only cancellation can end its wait
		s.check(s.pool.Acquire(theContext, 2) != nil, "acquired what was never released")
	},
	"cancel": func(*stage) { theContext.cancelled.Store(true) },
	"upTo": func(s *stage) {
		got, _ := s.pool.AcquireUpTo(context.Background(), 3)
		s.use(got)
	},
	"try": func(s *stage) {
		if s.pool.TryAcquire(1) {
			s.use(1)
		}
	},
	"poll2": func(s *stage) { s.poll(2) },
	"pollAndCancel": func(s *stage) { // all such actors share one request
		got, _ := s.pool.Poll(&s.request, 2)
		s.use(got)
		s.pool.Cancel(&s.request)
	},
	"close":  func(s *stage) { s.pool.Close() },
	"resize": func(s *stage) { s.pool.SetCapacity(1); s.pool.SetCapacity(stageCapacity) },
}

// play runs one schedule of a cast, such as "poll2 | release try". Those before
// the bar queue first, in order, and the first of them needs both units.
func play(e *execution, cast string, maxOvertake int) error {
	theContext = &steppedContext{Context: context.Background()}
	s := &stage{}
	s.pool, _ = NewPool(PoolConfig{Capacity: stageCapacity, MaxOvertake: maxOvertake})
	s.check(s.pool.TryAcquire(1), "a new pool refused")
	s.add(1)
	queued, racing, _ := strings.Cut(cast, "|")
	for name := range strings.FieldsSeq(queued) {
		for t := e.start(func() { actors[name](s) }); t.runnable(); {
			e.step(t)
		}
	}
	for name := range strings.FieldsSeq(racing) {
		e.start(func() { actors[name](s) })
	}
	if err := e.finish(); err != nil {
		return err
	}
	stats := s.pool.Stats()
	s.check(stats.Held == s.inUse.value, "units leaked")
	s.check(stats.Waiting == 0 && s.pool.watch.leader == nil, "a waiter was left behind")
	s.check(queued == "" || slices.Index(s.served, 0) <= maxOvertake, "the head was passed too often")
	s.check(s.pool.TryAcquire(1) != strings.Contains(cast, "close"), "wrong answer once all is quiet")
	return errors.Join(s.faults...)
}

func TestInterleavings(t *testing.T) {
	casts := []string{
		"| release cancellable cancel",
		"cancellable | release cancel try",
		"cancellable acquire1 | release cancel",
		"cancellable poll2 | release cancel",
		"cancellable cancellable | release cancel",
		"acquire2 | release try try",
		"poll2 | release try try",
		"doomed doomed doomed | cancel",
		"doomed | doomed cancel acquire1",
	}
	names := strings.Fields("acquire2 poll2 pollAndCancel close resize try acquire1 upTo")
	for i, a := range names {
		for _, b := range names[i:] {
			if *deep {
				casts = append(casts, "| release "+a+" "+b, "cancellable | release cancel "+a+" "+b)
			} else if i < 3 {
				casts = append(casts, "| release "+a+" "+b)
			}
		}
	}
	for _, cast := range casts {
		for maxOvertake := range 2 {
			t.Run(fmt.Sprintf("%s/overtake=%d", cast, maxOvertake), func(t *testing.T) {
				schedules, err := explore(func(e *execution) error { return play(e, cast, maxOvertake) })
				require.NoError(t, err)
				t.Log(schedules, "schedules")
			})
		}
	}
}

func TestInterleavingsFindALostUpdate(t *testing.T) {
	totals := map[int]bool{}
	_, err := explore(func(e *execution) error {
		var total variable[int]
		for range 3 {
			e.start(func() { total.Store(total.Load() + 1) })
		}
		err := e.finish()
		totals[total.value] = true
		return err
	})
	require.NoError(t, err)
	require.Equal(t, map[int]bool{1: true, 2: true, 3: true}, totals)
}
