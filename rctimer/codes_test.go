package rctimer_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/internal/vectors"
	"github.com/sendpath/sendpath/rctimer"
)

// The vectors include codes 30 and 31, which overflow 32 bits of microseconds.
func TestAckTimeoutIsExactForEveryCode(t *testing.T) {
	for _, row := range vectors.Read(t, "testdata/ack_timeout.csv") {
		code, want := row.Int("code"), time.Duration(row.Int64("nominal_ns"))
		if code == 0 {
			want = rctimer.Never
		}
		got, err := rctimer.AckTimeout(code)
		require.NoError(t, err)
		require.Equal(t, want, got, "code %d", code)
	}
}

func TestAckTimeoutRefusesOtherCodes(t *testing.T) {
	for _, code := range []int{-1, 32, 256} {
		_, err := rctimer.AckTimeout(code)
		require.EqualError(t, err, fmt.Sprintf("rctimer: ACK timeout code is %d, want 0 to 31", code))
	}
}

func TestRNRDelaysMatchLinux(t *testing.T) {
	for _, row := range vectors.Read(t, "testdata/rnr_table.csv") {
		code, want := uint8(row.Int("code")), time.Duration(row.Int("usec"))*us
		require.Equal(t, want, rctimer.RNRDelay(code))
		require.Equal(t, want, rctimer.RNRDelay(uint8(row.Int("syndrome"))))
		require.Equal(t, want, rctimer.RNRDelay(code|0xE0))
	}
}

func TestRNRCodeRoundsUp(t *testing.T) {
	for d, want := range map[time.Duration]uint8{
		math.MinInt64: 1, 0: 1, 640 * us: 12, ms: 14, 500 * ms: 0, time.Second: 0, rctimer.Never: 0,
	} {
		require.Equal(t, want, rctimer.RNRCode(d), "%v", d)
	}
	for code := uint8(1); code < 32; code++ {
		d := rctimer.RNRDelay(code)
		require.Equal(t, code, rctimer.RNRCode(d-1))
		require.Equal(t, code, rctimer.RNRCode(d))
		require.Equal(t, (code+1)%32, rctimer.RNRCode(d+1))
	}
}
