package tidflow_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/tidflow"
)

const ms = time.Millisecond

// A line is a table of one flow that learns its hints from a clock that the
// test moves.
type line struct {
	*table
	now    time.Duration
	holder *claim
}

// newLine returns a line with one claim queued, which has seen 16 hand-overs
// gap apart.
func newLine(t *testing.T, gap time.Duration) (l *line, queued *claim) {
	l = &line{now: time.Hour}
	var claims []claim
	l.table, claims = newTable(t, tidflow.Config{Flows: 1, Now: func() time.Duration { return l.now }}, 2)
	l.holder = &claims[0]
	for range 16 {
		queued = l.turn(gap)
	}
	return l, queued
}

// turn has the holder release after gap and queue again.
func (l *line) turn(gap time.Duration) (queued *claim) {
	l.now += gap
	queued, l.holder = l.holder, l.Release(l.holder)
	l.Acquire(queued, mtu)
	return queued
}

func TestHintFollowsATenfoldChangeWithinAWindow(t *testing.T) {
	for gap, handOvers := range map[time.Duration]int{100 * ms: 8, ms: 15} {
		l, queued := newLine(t, 10*ms)
		for range handOvers {
			queued = l.turn(gap)
		}
		require.GreaterOrEqual(t, l.RetryAfter(queued), gap/2)
		require.LessOrEqual(t, l.RetryAfter(queued), 2*gap)
	}
}

func TestTimeWithAnEmptyQueueDoesNotCount(t *testing.T) {
	l, queued := newLine(t, 5*ms)
	l.Release(queued)
	l.now += time.Hour
	l.Acquire(queued, mtu)
	require.Equal(t, 5*ms, l.RetryAfter(queued))
	require.Equal(t, 5*ms, l.RetryAfter(l.turn(5*ms)))
}

// Impatient claims leave long before each hand-over, and empty the queue.
func TestCancelsAreNotHandOvers(t *testing.T) {
	l, queued := newLine(t, 50*ms)
	for range 20 {
		for range 9 {
			l.now += 5 * ms
			l.Release(queued)
			l.Acquire(queued, mtu)
		}
		queued = l.turn(5 * ms)
		require.Equal(t, 50*ms, l.RetryAfter(queued))
	}
}

func TestHintGrowsWhileTheLineIsStuck(t *testing.T) {
	l, queued := newLine(t, ms)
	var retries int
	for end := l.now + time.Minute; l.now < end; l.now += l.RetryAfter(queued) {
		retries++
	}
	require.Less(t, retries, 200, "a fixed hint would give 60,000")
}

func TestLearnedHintSurvivesAWildClock(t *testing.T) {
	l, _ := newLine(t, 16*ms)
	require.Equal(t, 15*ms, l.RetryAfter(l.turn(-time.Minute)))

	l, _ = newLine(t, longest/16)
	var last *claim
	for range 100 {
		last = new(claim)
		l.Acquire(last, mtu)
	}
	require.Equal(t, longest, l.RetryAfter(last))
}

func TestDefaultClockIsMonotonicTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tb, claims := newTable(t, tidflow.Config{Flows: 1}, 4)
		require.Equal(t, 3*ms, tb.RetryAfter(&claims[3]), "before any hand-over")
		time.Sleep(7 * time.Second)
		tb.Release(&claims[0])
		require.Equal(t, 14*time.Second, tb.RetryAfter(&claims[3]))
	})
}

func TestClockIsNotReadWithALinkRate(t *testing.T) {
	config := tidflow.Config{Flows: 1, LinkRate: gbit100, Now: func() time.Duration { panic("clock read") }}
	require.NotPanics(t, func() {
		tb, claims := newTable(t, config, 3)
		tb.RetryAfter(&claims[2])
		tb.Release(&claims[0])
		tb.Release(&claims[2])
	})
}

func TestPanicInNowChangesNothing(t *testing.T) {
	var broken bool
	tb, claims := newTable(t, tidflow.Config{Flows: 1, Now: func() time.Duration {
		if broken {
			panic("broken")
		}
		return 0
	}}, 1)
	c := new(claim)
	fails := func(call func()) {
		broken = true
		require.PanicsWithValue(t, "broken", call)
		broken = false
	}
	fails(func() { tb.Acquire(c, mtu) })
	require.Zero(t, tb.Position(c))
	tb.Acquire(c, mtu)
	fails(func() { tb.Release(c) })
	fails(func() { tb.Release(&claims[0]) })
	require.Same(t, c, tb.Release(&claims[0]))
}

// Holders keep their flows for a while and queue again. The hint that each gets
// on joining is compared with the wait that follows, while the pace changes
// tenfold, up and down. Only the first window of hand-overs after a change is
// excused, and waits that span a change, which nothing could have foretold.
func TestLearnedHintIsWithinTwiceTheRealWait(t *testing.T) {
	for name, hold := range map[string]func(r *rand.Rand, mean time.Duration) time.Duration{
		"in step": func(_ *rand.Rand, mean time.Duration) time.Duration { return mean },
		"spread": func(r *rand.Rand, mean time.Duration) time.Duration {
			return mean/2 + time.Duration(r.Int64N(int64(mean)))
		},
	} {
		for _, flows := range []int{1, 4, 32, 100} {
			t.Run(fmt.Sprintf("%s/flows=%d/seed=1", name, flows), func(t *testing.T) {
				r, now := rand.New(rand.NewPCG(1, 0)), time.Duration(0)
				tb, claims := newTable(t, tidflow.Config{Flows: flows, Now: func() time.Duration { return now }}, 4*flows+8)
				holders, ends := make([]*claim, flows), make([]time.Duration, flows)
				for i := range holders {
					holders[i], ends[i] = &claims[i], hold(r, 10*ms)
				}
				for _, mean := range []time.Duration{10 * ms, 100 * ms, 10 * ms, ms, 10 * ms} {
					type told struct{ at, hint time.Duration }
					hints, checked := map[*claim]told{}, 0
					// The pace has changed once the transfers under way have ended.
					changed, excused := slices.Max(ends), max(16, 2*flows)
					for handOver := range 20 * len(claims) {
						i := slices.Index(ends, slices.Min(ends))
						now = ends[i]
						leaver := holders[i]
						holders[i], ends[i] = tb.Release(leaver), now+hold(r, mean)
						if h, ok := hints[holders[i]]; ok {
							ratio := float64(h.hint) / float64(now-h.at)
							require.True(t, 0.5 <= ratio && ratio <= 2, "hold %v, hand-over %d: hint is %.2f of the wait", mean, handOver, ratio)
							checked++
						}
						if now > changed {
							excused--
						}
						if tb.Acquire(leaver, mtu); excused <= 0 {
							hints[leaver] = told{now, tb.RetryAfter(leaver)}
						}
					}
					require.Greater(t, checked, 10*len(claims))
				}
			})
		}
	}
}
