package sim

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/rctimer"
)

type arrivals struct {
	host  *Host
	times []time.Duration
}

func (a *arrivals) Receive(netip.AddrPort, []byte) { a.times = append(a.times, a.host.Now()) }
func (a *arrivals) Poll() time.Duration            { return rctimer.Never }

func TestDatagramTakesItsCostItsTurnOnTheWireAndTheDelay(t *testing.T) {
	n := New(Config{Rate: 8e6, Delay: 5 * time.Millisecond, SendCost: time.Microsecond})
	got := arrivals{host: n.B}
	n.B.Attach(&got)
	n.A.Next(n.B.Addr(), 1000)
	n.A.Next(n.B.Addr(), 2000)
	n.A.Next(n.A.Addr(), 1) // not the peer
	n.Down = true
	n.A.Next(n.B.Addr(), 1)
	require.Equal(t, 4*time.Microsecond, n.A.Now())

	require.False(t, n.Run(time.Second, nil))
	require.Equal(t, []time.Duration{6001 * time.Microsecond, 8001 * time.Microsecond}, got.times)
	n.Jump(time.Hour)
	require.Equal(t, time.Hour+time.Second, n.Now())
}
