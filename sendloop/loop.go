package sendloop

import (
	"context"
	"runtime"
	"time"
)

// Stats counts the turns of a [Loop] or a [Scheduler].
type Stats struct {
	Turns   uint64 // turns begun
	Expired uint64 // turns that ended because the slice ran out; Linux calls this SendSched
}

// A Loop calls a [Sender] in time slices, on the caller's goroutine.
//
// The zero value is ready. It is not safe for concurrent use.
type Loop struct {
	// Slice is how long a turn may go on after its first send. The default is
	// 100 µs. A negative slice has run out already, so a turn sends once.
	Slice time.Duration

	// MaxSends also makes the slice run out, after this many sends in a turn.
	// The default is no limit. A negative limit acts as 1.
	MaxSends int

	// Now returns the time since any fixed origin. The default is the monotonic
	// clock. With a clock that stands still during a turn, set MaxSends.
	Now func() time.Duration

	// Yield is what Run calls between turns. The default is [runtime.Gosched].
	Yield func()

	stats Stats
}

// Turn calls s.Send until it answers something other than [More] or the slice
// runs out, and returns the last answer. So More means that the slice ran out.
func (l *Loop) Turn(s Sender) Status {
	l.stats.Turns++
	status := s.Send()
	if status == More {
		status = spendSlice(s, Config{Slice: l.Slice, MaxSends: l.MaxSends, Now: l.Now})
	}
	if status == More {
		l.stats.Expired++
	}
	return status
}

// Run gives s turn after turn, yielding between them, until it answers [Idle]
// or [Blocked]. It checks ctx before each turn, and returns [More] and
// ctx.Err() if it is done.
func (l *Loop) Run(ctx context.Context, s Sender) (Status, error) {
	for ctx.Err() == nil {
		if status := l.Turn(s); status != More {
			return status, nil
		}
		if l.Yield != nil {
			l.Yield()
		} else {
			runtime.Gosched()
		}
	}
	return More, ctx.Err()
}

// Stats returns the totals so far.
func (l *Loop) Stats() Stats { return l.stats }
