package rctimer_test

import (
	"math"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/internal/vectors"
	"github.com/sendpath/sendpath/rctimer"
)

func TestLoadMatchesLinux(t *testing.T) {
	for _, row := range vectors.Read(t, "testdata/ack_timeout.csv") {
		load := rctimer.Load{Jiffy: time.Second / time.Duration(row.Int("hz"))}
		load.Add(row.Int("rc_qps"))
		require.Equal(t, time.Duration(row.Int("busy_jiffies"))*load.Jiffy, load.Busy())
	}
}

func TestLoadPreventsFalseTimeouts(t *testing.T) {
	const connections, ackTime = 2112, 300 * ms
	p := rctimer.Policy{Load: new(rctimer.Load)}
	for range connections {
		p.Load.Add(1)
	}
	require.Equal(t, 432*ms, timeout(t, p, 10*ms, 0))

	w, timers := newWheel(t, 0), newTimers(connections)
	for i := range timers {
		w.ResetAt(&timers[i], timeout(t, p, 10*ms, 0))
	}
	require.Zero(t, drain(w, ackTime))

	p.Load.Add(-connections)
	require.Equal(t, 10*ms, timeout(t, p, 10*ms, 0))
}

func TestLoadIsCappedAndSaturates(t *testing.T) {
	for _, c := range []struct {
		load        *rctimer.Load
		connections int
		want        time.Duration
	}{
		{&rctimer.Load{Interval: 10, Max: 50 * ms}, 499, 49 * ms},
		{&rctimer.Load{Interval: 10, Max: 50 * ms}, 510, 50 * ms},
		{&rctimer.Load{Interval: 1, Jiffy: 1 << 61, Max: math.MaxInt64}, 3, rctimer.Never},
		{&rctimer.Load{Interval: 1, Jiffy: 1 << 61}, 8, rctimer.Never},
	} {
		c.load.Add(c.connections)
		require.Equal(t, c.want, c.load.Busy())
	}
}

func TestLoadCannotGoNegative(t *testing.T) {
	var load rctimer.Load
	load.Add(5)
	require.PanicsWithValue(t, "rctimer: Load.Add makes the count of connections negative", func() { load.Add(-6) })
	require.Equal(t, ms, load.Busy())
}

func TestLoadCountsConcurrentAdds(t *testing.T) {
	load := rctimer.Load{Interval: 1, Jiffy: 1}
	var adders sync.WaitGroup
	for range 8 {
		adders.Go(func() {
			for range 50_000 {
				load.Add(2)
				load.Add(-1)
			}
		})
	}
	adders.Wait()
	require.EqualValues(t, 400_000, load.Busy())
}
