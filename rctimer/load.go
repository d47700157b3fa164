package rctimer

import (
	"math/bits"
	"sync/atomic"
	"time"
)

// A Load counts the connections that share a device or a socket, and turns the
// count into extra time for their timeouts. Give it to their [Policy].
//
// The zero value is ready. Set the fields before the first call, and do not
// copy a Load after it. It is safe for concurrent use.
type Load struct {
	Interval int           // connections for each jiffy; default 5
	Jiffy    time.Duration // default 1 ms
	Max      time.Duration // the most that Busy returns; default no cap

	open atomic.Int64
}

// Add changes the count: by +1 when a connection opens and by -1 when it
// closes. It panics, leaving the count as it was, if that would be negative.
func (l *Load) Add(connections int) {
	for {
		before := l.open.Load()
		after := before + int64(connections)
		if after < 0 {
			panic("rctimer: Load.Add makes the count of connections negative")
		}
		if l.open.CompareAndSwap(before, after) {
			return
		}
	}
}

// Busy returns one Jiffy for each whole Interval of connections, up to Max.
func (l *Load) Busy() time.Duration {
	limit := min(positiveOr(l.Max, Never), Never)
	jiffies := l.open.Load() / int64(positiveOr(l.Interval, 5))
	overflow, busy := bits.Mul64(uint64(jiffies), uint64(positiveOr(l.Jiffy, time.Millisecond)))
	if overflow != 0 || busy > uint64(limit) {
		return limit
	}
	return time.Duration(busy)
}
