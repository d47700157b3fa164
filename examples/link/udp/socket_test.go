package udp

import (
	"bytes"
	"context"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/rctimer"
)

type inbox chan []byte

func (in inbox) Receive(_ netip.AddrPort, b []byte) { in <- slices.Clone(b) }
func (in inbox) Poll() time.Duration                { return rctimer.Never }

func listen(t *testing.T, cfg Config) *Socket {
	s, err := Listen(cfg)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func start(t *testing.T, s *Socket) inbox {
	in, done := make(inbox, 1000), make(chan error)
	go func() { done <- s.Run(t.Context(), in) }()
	t.Cleanup(func() { require.ErrorIs(t, <-done, context.Canceled) })
	return in
}

func TestDatagramsKeepTheirBoundsWithAndWithoutOffload(t *testing.T) {
	sizes := slices.Concat([]int{20, 1056}, slices.Repeat([]int{1040}, 64), []int{28, 28, 1040}, slices.Repeat([]int{20}, 70), []int{8208, 8208})
	for _, plain := range [][2]bool{{false, false}, {true, false}, {false, true}, {true, true}} {
		from, to, other := listen(t, Config{NoOffload: plain[0]}), listen(t, Config{NoOffload: plain[1]}), listen(t, Config{})
		require.True(t, to.Addr().Addr().IsLoopback())
		in, otherIn := start(t, to), start(t, other)
		datagram := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, sizes[i]) }
		for i, size := range sizes {
			copy(from.Next(to.Addr(), size), datagram(i))
		}
		copy(from.Next(other.Addr(), 4), "else")
		require.NoError(t, from.Flush())

		for i := range sizes {
			require.Equal(t, datagram(i), <-in)
		}
		require.Equal(t, "else", string(<-otherIn))
		if plain[0] || runtime.GOOS != "linux" {
			require.Zero(t, from.Offloaded())
		}
	}
}

func TestDoIsNeverLost(t *testing.T) {
	s := listen(t, Config{})
	start(t, s)
	calls := 0
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			done := make(chan struct{})
			for range 2000 {
				s.Do(func() { calls++; done <- struct{}{} })
				<-done
			}
		})
	}
	wg.Wait()
	require.Equal(t, 8000, calls)
}

// An alarm is an endpoint that asks for one Poll at a time.
type alarm struct {
	inbox
	s    *Socket
	at   time.Duration
	ring func()
}

func (a alarm) Poll() time.Duration {
	if a.s.Now() >= a.at {
		a.ring()
	}
	return a.at
}

func TestPollComesWhenAskedWithNoTraffic(t *testing.T) {
	s := listen(t, Config{})
	ctx, cancel := context.WithCancel(t.Context())
	require.ErrorIs(t, s.Run(ctx, alarm{s: s, at: s.Now() + 5*time.Millisecond, ring: cancel}), context.Canceled)
}

func TestClosedSocketReportsItself(t *testing.T) {
	s, err := Listen(Config{})
	require.NoError(t, err)
	require.NoError(t, s.Close())
	s.Next(s.Addr(), 20)
	s.Next(s.Addr(), 20)
	require.ErrorIs(t, s.Flush(), net.ErrClosed)
	require.NoError(t, s.Flush())
	require.ErrorIs(t, s.Run(t.Context(), inbox(nil)), net.ErrClosed)
}

func TestWildcardAddressIsRefused(t *testing.T) {
	_, err := Listen(Config{Addr: netip.AddrPortFrom(netip.IPv4Unspecified(), 0)})
	require.ErrorContains(t, err, "one address of this host")
}
