package rctimer_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/rctimer"
)

// timeout returns the timeout of an attempt that p must allow.
func timeout(t *testing.T, p rctimer.Policy, base time.Duration, attempt int) time.Duration {
	t.Helper()
	d, ok := p.Timeout(base, attempt)
	require.True(t, ok, "attempt %d", attempt)
	return d
}

func TestPolicyGivesUpAfterItsAttempts(t *testing.T) {
	for attempts, allowed := range map[int]int{0: 8, 1: 1, 20: 20} {
		p := rctimer.Policy{Attempts: attempts}
		for attempt := range allowed {
			require.Equal(t, 67*ms, timeout(t, p, 67*ms, attempt))
		}
		for _, base := range []time.Duration{67 * ms, rctimer.Never} {
			d, ok := p.Timeout(base, allowed)
			require.False(t, ok)
			require.Zero(t, d)
		}
	}
}

func TestBackoffStaysAtItsCap(t *testing.T) {
	p := rctimer.Policy{Attempts: rctimer.Unlimited, Backoff: 2, Max: time.Minute}
	for attempt := range 6 {
		require.Equal(t, time.Second<<attempt, timeout(t, p, time.Second, attempt))
	}
	for attempt := 6; attempt < 2000; attempt++ {
		require.Equal(t, time.Minute, timeout(t, p, time.Second, attempt))
	}
	require.Equal(t, time.Minute, timeout(t, p, time.Second, math.MaxInt))
}

func TestJitterSpreadsCappedTimeouts(t *testing.T) {
	p := rctimer.Policy{Max: time.Second, Jitter: 0.5}
	least, most := rctimer.Never, time.Duration(0)
	for range 1000 {
		d := timeout(t, p, time.Hour, 0)
		least, most = min(least, d), max(most, d)
	}
	require.InDelta(t, 1050*ms, least, float64(50*ms))
	require.InDelta(t, 1450*ms, most, float64(50*ms))
}

func TestTimeoutSaturates(t *testing.T) {
	const never = rctimer.Never
	load := &rctimer.Load{Jiffy: never}
	load.Add(5)
	half := func() float64 { return 0.5 }
	zero := func() float64 { return 0 }
	for name, c := range map[string]struct {
		policy     rctimer.Policy
		base, want time.Duration
	}{
		"never despite a cap":      {rctimer.Policy{Max: time.Second}, never, never},
		"past never":               {rctimer.Policy{}, math.MaxInt64, never},
		"back-off":                 {rctimer.Policy{Backoff: 1e9}, time.Hour, never},
		"jitter":                   {rctimer.Policy{Jitter: 1e30, Rand: half}, never - 1, never},
		"load":                     {rctimer.Policy{Load: load}, never - 1, never},
		"negative base":            {rctimer.Policy{}, -time.Hour, 0},
		"infinite back-off of 0":   {rctimer.Policy{Backoff: math.Inf(1)}, 0, 0},
		"none of infinite jitter":  {rctimer.Policy{Jitter: math.Inf(1), Rand: zero}, ms, ms},
		"exact without a back-off": {rctimer.Policy{Backoff: 1}, 1<<60 + 1, 1<<60 + 1},
	} {
		require.Equal(t, c.want, timeout(t, c.policy, c.base, 7), name)
	}
}

func TestNegativeAttemptPanics(t *testing.T) {
	require.PanicsWithValue(t, "rctimer: Policy.Timeout of a negative attempt", func() { rctimer.Policy{}.Timeout(ms, -1) })
}

func TestValidateNamesTheBadField(t *testing.T) {
	require.NoError(t, rctimer.Policy{}.Validate())
	require.NoError(t, rctimer.Policy{Attempts: rctimer.Unlimited, Backoff: 2, Load: new(rctimer.Load)}.Validate())
	for want, p := range map[string]rctimer.Policy{
		"Attempts is -2, want at least 0, or Unlimited": {Attempts: -2},
		"Backoff is -2, want at least 0":                {Backoff: -2},
		"Backoff is NaN, want at least 0":               {Backoff: math.NaN()},
		"Max is -1ms, want at least 0":                  {Max: -ms},
		"Jitter is NaN, want at least 0":                {Jitter: math.NaN()},
		"Load.Interval is -1, want at least 0":          {Load: &rctimer.Load{Interval: -1}},
		"Load.Jiffy is -1ns, want at least 0":           {Load: &rctimer.Load{Jiffy: -1}},
		"Load.Max is -1ns, want at least 0":             {Load: &rctimer.Load{Max: -1}},
	} {
		require.EqualError(t, p.Validate(), "rctimer: Policy."+want)
	}
}

func TestChoosingATimeoutDoesNotAllocate(t *testing.T) {
	p := rctimer.Policy{Backoff: 2, Jitter: 0.1, Load: new(rctimer.Load)}
	var rtt rctimer.RTT
	require.Zero(t, testing.AllocsPerRun(100, func() {
		p.Load.Add(1)
		rtt.Sample(rctimer.RNRDelay(rctimer.RNRCode(ms)))
		p.Timeout(rtt.RTO(), 3)
	}))
}
