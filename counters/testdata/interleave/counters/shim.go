package counters

import "interleave/sim"

// Share declares the set's memory to the explorer.
func (s *Set) Share() {
	for _, e := range sim.Share(s).entries() {
		if c := sim.Share(e).counter; c != nil {
			for i := range sim.Share(c).shards {
				sim.Share(*sim.Share(&c.shards[i]))
			}
		}
	}
}
