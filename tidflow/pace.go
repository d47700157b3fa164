package tidflow

import "time"

// firstGap stands in for the time between hand-overs until one has been seen.
const firstGap = time.Millisecond

// A pace measures the time between hand-overs, on a clock that runs only while
// claims are queued. It keeps a window of gaps and not a decaying average,
// which would remember a slow past long after the line had sped up.
type pace struct {
	gaps  []time.Duration // a ring of the latest gaps; 0 where there is none yet
	next  int             // where the next gap goes
	count int
	sum   time.Duration

	open time.Duration // the gap since the last hand-over, up to read
	read time.Duration // the last reading of the clock
}

// resume starts the clock, when a claim joins an empty queue.
func (p *pace) resume(now time.Duration, flows int) {
	if p.gaps == nil {
		p.gaps = make([]time.Duration, max(16, 2*flows))
	}
	p.read = now
}

// advance counts the time since the last reading, during which claims were
// queued.
func (p *pace) advance(now time.Duration) {
	p.open += max(now-p.read, 0)
	p.read = now
}

// handOver closes the open gap.
func (p *pace) handOver() {
	p.sum += p.open - p.gaps[p.next]
	p.gaps[p.next], p.open = p.open, 0
	p.count = min(p.count+1, len(p.gaps))
	if p.next++; p.next == len(p.gaps) {
		p.next = 0
	}
}

// mean returns the mean gap as the fraction sum / count. If a hand-over now
// would raise the mean it returns that, so hints grow while the line is stuck.
func (p *pace) mean() (sum time.Duration, count int) {
	if p.count == 0 {
		return max(p.open, firstGap), 1
	}
	sum, count = p.sum+p.open-p.gaps[p.next], min(p.count+1, len(p.gaps))
	if float64(sum)*float64(p.count) > float64(p.sum)*float64(count) {
		return sum, count
	}
	return p.sum, p.count
}
