package rctimer_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/rctimer"
)

func TestRTOBeforeTheFirstSample(t *testing.T) {
	require.Zero(t, new(rctimer.RTT).Smoothed())
	require.Equal(t, time.Second, new(rctimer.RTT).RTO())
	require.Equal(t, 50*ms, (&rctimer.RTT{Initial: 50 * ms}).RTO())
	require.Equal(t, 80*ms, (&rctimer.RTT{Initial: 50 * ms, Min: 80 * ms}).RTO())
}

func TestZeroIsAValidSample(t *testing.T) {
	var r rctimer.RTT
	r.Sample(0)
	require.Equal(t, ms, r.RTO())
	r.Sample(80 * ms)
	require.Equal(t, 10*ms, r.Smoothed())
	require.Equal(t, 90*ms, r.RTO())
}

func TestNegativeSampleIsIgnored(t *testing.T) {
	var r rctimer.RTT
	r.Sample(-1)
	require.Equal(t, rctimer.RTT{}, r)
}

func TestSteadyRTOKeepsItsMarginAndMinimum(t *testing.T) {
	r := rctimer.RTT{Granularity: 3 * ms}
	for range 100 {
		r.Sample(20 * ms)
	}
	require.Equal(t, 23*ms, r.RTO())
	r.Min = 200 * ms
	require.Equal(t, 200*ms, r.RTO())
}

func TestRTOSaturates(t *testing.T) {
	var r rctimer.RTT
	for range 20 {
		r.Sample(math.MaxInt64)
		require.Equal(t, rctimer.Never, r.RTO())
		r.Sample(0)
		require.Equal(t, rctimer.Never, r.RTO())
	}
}
