package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/examples/driver"
	"github.com/sendpath/sendpath/examples/link"
	"github.com/sendpath/sendpath/examples/link/sim"
)

const testIters = 50

// A court is a client and a server on a simulated network, which goes down when
// either of them leaves.
type court struct {
	*sim.Network
	client, server *rally
	left           map[*sim.Host]bool
}

func newCourt(t *testing.T, faults link.Faults, size int) *court {
	c := &court{Network: sim.New(sim.Config{Delay: time.Millisecond, Faults: faults}), left: map[*sim.Host]bool{}}
	join := func(h, peer *sim.Host) *rally {
		r, err := newRally(h, identity{h.Addr(), localQP, maxPSN - 9}, identity{peer.Addr(), localQP, maxPSN - 9},
			rules{client: h == c.A, size: size, mtu: 256, iters: testIters, linger: time.Second},
			func() { c.left[h], c.Down = true, true; h.Attach(nil) })
		require.NoError(t, err)
		h.Attach(r)
		return r
	}
	c.client, c.server = join(c.A, c.B), join(c.B, c.A)
	return c
}

func (c *court) runUntil(t *testing.T, cond func() bool) {
	t.Helper()
	require.True(t, c.Run(time.Hour, cond))
}

func (c *court) bothLeft() bool { return len(c.left) == 2 }

func TestRallySurvivesLoss(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			c := newCourt(t, link.Faults{Loss: 0.05, Seed: seed}, int(seed)*101)
			c.runUntil(t, c.bothLeft)
			for _, r := range []*rally{c.client, c.server} {
				require.NoError(t, r.err)
				require.Equal(t, testIters, r.received)
				require.Equal(t, testIters, r.acked)
			}
		})
	}
}

func TestLostLastAckIsNoFailure(t *testing.T) {
	c := newCourt(t, link.Faults{}, 100)
	c.runUntil(t, func() bool { return c.server.dev.Counters().Snapshot().Get("TxPkt") == 2*testIters })
	c.Down = true
	c.runUntil(t, c.bothLeft)
	require.Equal(t, testIters, c.client.received)
	require.NoError(t, c.server.err)
	require.Equal(t, testIters-1, c.server.acked)
}

func TestDeadPeerFailsBothEnds(t *testing.T) {
	c := newCourt(t, link.Faults{}, 100)
	c.Down = true
	c.runUntil(t, c.bothLeft)
	require.ErrorIs(t, c.client.err, driver.ErrRetryExceeded)
	require.ErrorContains(t, c.server.err, "silent for 20s after 0 of 50")
}

func TestOnlyTheNextMessageOrAnEchoIsAccepted(t *testing.T) {
	c := newCourt(t, link.Faults{}, 100)
	c.runUntil(t, func() bool { return c.client.sent == 3 }) // it has sent 0, 2 and 4
	data := make([]byte, 100)
	for n := range 8 {
		fill(data, n)
		require.Equal(t, n == 4 || n == 5, c.client.check(data) == nil, "message %d", n)
	}
	require.ErrorContains(t, c.client.check(data[:99]), "has 99 bytes, want 100")
}

func TestWrongContentEndsTheRally(t *testing.T) {
	c := newCourt(t, link.Faults{}, 100)
	c.server.sent, c.server.acked, c.server.received = 1, 1, 1 // out of step by one round
	c.runUntil(t, c.bothLeft)
	require.ErrorContains(t, c.server.err, "message 2 has the wrong content")
}
