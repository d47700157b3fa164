package main

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestLossDropsSegmentsNotWholeBuffers(t *testing.T) {
	const bursts, loss = 400, 0.05
	from, to := listen(t, 0), listen(t, loss)
	setUDPOption(t, from, unix.UDP_SEGMENT, payload)
	burst, datagram := make([]byte, burstBytes), make([]byte, burstBytes)
	arrived, partial := 0, 0
	for range bursts {
		_, err := from.WriteTo(burst, to.LocalAddr())
		require.NoError(t, err)
		for range 10 { // at least one of these marks the burst's end
			_, err = from.WriteTo([]byte{0}, to.LocalAddr())
			require.NoError(t, err)
		}
		segments := 0
		for {
			n, err := to.Read(datagram)
			require.NoError(t, err)
			if n == payload {
				segments++
			} else if segments > 0 {
				break
			}
		}
		arrived += segments
		if segments < burstPackets {
			partial++
		}
	}
	require.InDelta(t, 1-loss, float64(arrived)/(bursts*burstPackets), 0.01) // seven standard deviations
	require.Greater(t, partial, bursts/2)
}

func TestJainIndex(t *testing.T) {
	require.InDelta(t, 1, jain([]float64{3, 3, 3, 3}), 1e-12)
	require.InDelta(t, 0.25, jain([]float64{0, 9, 0, 0}), 1e-12)
}
