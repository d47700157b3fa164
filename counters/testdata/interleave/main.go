// Interleave runs small cases of a set in every order of their steps. The explorer
// is the one in sendloop/testdata/interleave.
package main

import (
	"fmt"
	"log"

	"interleave/counters"
	"interleave/sim"
)

// resetters adds n threads that reset s, and returns a check that they and s
// hold want between them.
func resetters(s *counters.Set, n int, want uint64) (atRest func()) {
	cleared := sim.Share(new(uint64))
	for range n {
		sim.Go("resetter", func() {
			got := s.Reset().Get("n") // before cleared is read, as Reset pauses
			*cleared += got
		})
	}
	return func() { sim.Check(*cleared+s.Snapshot().Get("n") == want, "an Add was lost or counted twice") }
}

var cases = []struct {
	name  string
	setup func(s *counters.Set) (atRest func())
}{
	{"Add, Close and Reset", func(s *counters.Set) func() {
		c := s.Counter("n", "")
		h := c.Shard()
		sim.Go("adder", func() { h.Add(1); c.Add(2); h.Add(4) })
		sim.Go("closer", h.Close)
		return resetters(s, 1, 7)
	}},
	{"an Add that has returned is seen, whoever closes", func(s *counters.Set) func() {
		c := s.Counter("n", "")
		h := c.Shard()
		for _, bit := range []uint64{1, 2} {
			sim.Go(fmt.Sprint("adder ", bit), func() {
				h.Add(bit)
				sim.Check(c.Load()&bit != 0, "Load missed an Add, or saw it twice")
			})
		}
		sim.Go("closer", h.Close)
		return resetters(s, 0, 3)
	}},
	{"two Resets of a growing Func", func(s *counters.Set) func() {
		total := sim.Share(new(sim.Uint64))
		s.Func("n", "", total.Load)
		sim.Go("adder", func() { total.Add(1); total.Add(2) })
		return resetters(s, 2, 3)
	}},
}

func main() {
	for _, c := range cases {
		states, err := sim.Explore(func() func() {
			s := new(counters.Set)
			defer s.Share()
			return c.setup(s)
		})
		if err != nil {
			log.Fatalf("%s: %v", c.name, err)
		}
		fmt.Printf("%7d states: %s\n", states, c.name)
	}
}
