package iowait

// A sleeper is the request of a goroutine blocked in a Pool. Sleepers are
// reused, so a bell may ring late, for an earlier wait.
type sleeper struct {
	Request
	bell     bell
	watches  <-chan struct{} // what it waits for besides its bell, or nil
	follower Waiter[*sleeper]
}

func (p *Pool) newSleeper() *sleeper {
	s, ok := p.sleepers.Get().(*sleeper)
	if !ok {
		s = &sleeper{bell: newBell()}
		s.Ready, s.sleeps, s.follower.Value = s.bell.ring, true, s
	}
	return s
}

// A watch lets one sleeper wait for a context on behalf of all that share it,
// since waiting on two channels costs far more than on one. A leader that
// leaves, for whatever reason, wakes a follower to take over, so a cancellation
// reaches them all.
type watch struct {
	leader    *sleeper
	followers Queue[*sleeper]
}

// join makes sure that s, the last of so many waiting, is woken if done closes.
func (w *watch) join(s *sleeper, done <-chan struct{}, waiting int) {
	switch {
	case done == nil || waiting < minCrowd:
	case w.leader == nil:
		w.leader = s
	case w.leader.watches == done:
		w.followers.Park(&s.follower)
		return
	}
	s.watches = done
}

// leave undoes join. If s has a successor, it returns the function to wake it.
func (w *watch) leave(s *sleeper) (wake func()) {
	done := s.watches
	s.watches = nil
	if s != w.leader {
		w.followers.Remove(&s.follower)
		return nil
	}
	newest := w.followers.tail // it will stay longest
	if newest == nil {
		w.leader = nil
		return nil
	}
	w.followers.Remove(newest)
	w.leader = newest.Value
	w.leader.watches = done
	return w.leader.Ready
}
