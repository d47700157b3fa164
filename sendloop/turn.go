package sendloop

// An outcome is how an attempt to give a flow a turn ended.
type outcome uint8

const (
	noFlow       outcome = iota // none was ready
	stopped                     // the flow is out of line
	kickedAgain                 // it stopped, but is back in line
	sliceExpired                // it is backlogged, unless it was closed
)

// A turn holds the flow whose Send a goroutine is in, so that a worker needs one
// deferred call in all, not one for each turn, to clear up after a panic.
type turn struct {
	flow *Flow // nil between turns
}

// run gives the next ready flow of s its turn.
func (t *turn) run(s *Scheduler) outcome {
	f := s.take()
	if f == nil {
		return noFlow
	}
	t.flow = f
	status := f.sender.Send()
	if status == More {
		status = spendSlice((*untilClosed)(f), s.config)
	}
	t.flow = nil

	switch {
	case status == More:
		s.expire(f)
		return sliceExpired
	case f.end():
		s.inbox.push(f)
		return kickedAgain
	}
	return stopped
}

// abandon closes the flow whose turn did not return, if there is one.
func (t *turn) abandon() {
	if t.flow != nil {
		t.flow.Close()
		t.flow.end()
	}
}

// untilClosed is a flow as a Sender that falls idle when the flow is closed.
type untilClosed Flow

func (f *untilClosed) Send() Status {
	if f.state.Load()&closed != 0 {
		return Idle
	}
	return f.sender.Send()
}
