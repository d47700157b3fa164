// Package sim runs a few threads in every order of their steps.
//
// The search is depth first. It returns to a state by running the case again, and
// stops at a state that it has met before.
package sim

import (
	"fmt"
	"slices"
	"strings"
)

// A move is one step of a run.
type move struct {
	thread *thread
	option int
	from   uint64 // the state before it
}

var failure string

// Check fails the run unless ok.
func Check(ok bool, problem string) {
	if !ok && failure == "" {
		failure = problem
	}
}

// Explore runs a case in every order and returns how many states it has. setup
// adds the threads and returns a check to make once none of them can move.
func Explore(setup func() (atRest func())) (states int, err error) {
	abandon()
	threads, regions, channels = nil, nil, map[<-chan struct{}]*channel{}
	atRest := setup()
	seen := map[uint64]bool{}
	for todo := [][]move{nil}; len(todo) > 0; {
		path := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		replay(path)
		for failure == "" {
			here := state()
			if seen[here] {
				Check(!slices.ContainsFunc(path, func(m move) bool { return m.from == here }), "a thread spins")
				break
			}
			seen[here] = true
			next := moves(here)
			if len(next) == 0 {
				for _, t := range threads {
					Check(t.daemon || len(t.options) == 0, t.name+" is blocked for ever")
				}
				atRest()
				break
			}
			for _, m := range next[1:] {
				todo = append(todo, append(slices.Clip(path), m))
			}
			path = append(path, next[0])
			next[0].thread.run(next[0].option)
			Check(len(path) < 1000, "the run does not end")
		}
		if problem := failure; problem != "" {
			trace = new([]string)
			replay(path)
			return len(seen), fmt.Errorf("%s, after these steps:\n\t%s", problem, strings.Join(*trace, "\n\t"))
		}
	}
	return len(seen), nil
}

func moves(from uint64) (next []move) {
	for _, t := range threads {
		for i, enabled := range t.options {
			if enabled() {
				next = append(next, move{t, i, from})
			}
		}
	}
	return next
}

func abandon() {
	for _, t := range threads {
		t.stop()
	}
	failure = ""
}

// replay takes a new run along path.
func replay(path []move) {
	abandon()
	for _, r := range regions {
		r.restore()
	}
	for _, t := range threads {
		t.start()
	}
	for _, m := range path {
		m.thread.run(m.option)
	}
}
