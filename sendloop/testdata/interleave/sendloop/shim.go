package sendloop

import "interleave/sim"

var close, trySend, receive, ownChannel = sim.Close, sim.TrySend, sim.Receive, sim.OwnChannel

// Share declares the scheduler's memory to the explorer.
func (s *Scheduler) Share() { sim.Channel(sim.Share(s).wake) }
