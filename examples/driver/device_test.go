package driver

import (
	"cmp"
	"fmt"
	"net/netip"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/examples/link"
	"github.com/sendpath/sendpath/examples/link/sim"
	"github.com/sendpath/sendpath/rctimer"
)

func TestMessagesOfAnyLengthArriveAtEveryMTU(t *testing.T) {
	bothModes(t, func(t *testing.T, cfg ConnConfig) {
		for cfg.MTU = 256; cfg.MTU <= 8192; cfg.MTU *= 2 {
			for _, size := range []int{0, 1, 3, cfg.MTU - 1, cfg.MTU, cfg.MTU + 1, 2 * cfg.MTU, 700_001} {
				var done []Completion
				cfg.Region, cfg.Complete = make([]byte, size+1), func(c Completion) { done = append(done, c) }
				d := newDuo(t, sim.Config{})
				a, b := d.connect(cfg)
				message := pattern[:size]
				require.NoError(t, b.Recv(make([]byte, size+1)))
				require.NoError(t, a.Write(message, 0, 1))
				require.NoError(t, a.Send(message))
				d.net.Run(0, nil)

				require.Equal(t, message, cfg.Region[1:])
				require.Len(t, done, 3)
				slices.SortFunc(done, func(x, y Completion) int { return int(x.Kind) - int(y.Kind) })
				for i, c := range done {
					require.NoError(t, c.Err)
					require.Equal(t, Kind(i), c.Kind)
					require.Equal(t, message, c.Data)
				}
			}
		}
	})
}

func TestBulkFlowsShareEvenlyAndASmallMessagePassesThem(t *testing.T) {
	d := newDuo(t, sim.Config{Rate: 1e10})
	var shares []*int
	for range 100 {
		shares = append(shares, d.stream(ConnConfig{}))
	}
	d.net.Run(ms, nil) // the first had the link to itself
	for _, share := range shares {
		*share = 0
	}
	d.net.Run(20*ms, nil)
	require.Greater(t, *shares[0], 128<<10)
	for _, share := range shares {
		require.InDelta(t, *shares[0], *share, 64<<10, "one burst")
	}

	arrived := false
	a, b := d.connect(ConnConfig{Complete: func(Completion) { arrived = true }})
	require.NoError(t, b.Recv(make([]byte, 64)))
	require.NoError(t, a.Send(pattern[:64]))
	// What is in flight takes 210 µs, and a turn for each bulk flow 5 ms.
	require.True(t, d.net.Run(220*time.Microsecond, func() bool { return arrived }))
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	bothModes(t, func(t *testing.T, cfg ConnConfig) {
		d := newDuo(t, sim.Config{Rate: 1e10, Faults: link.Faults{Loss: 0.01}})
		for range 3 {
			d.stream(cfg)
		}
		d.net.Run(50*ms, nil)
		before := d.counter("RcDelivered")
		require.Zero(t, testing.AllocsPerRun(50, func() { d.net.Run(ms, nil) }))
		require.Greater(t, d.counter("RcDelivered")-before, 5000.0)
	})
}

func heapInUse() int64 {
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

// crowd opens n connections and passes a message each way over each, at 1% loss.
func crowd(t testing.TB, n int, cfg ConnConfig) *duo {
	d := newDuo(t, sim.Config{Rate: 1e10, Faults: link.Faults{Loss: 0.01}})
	done, sink := 0, make([]byte, 64)
	cfg.Complete = func(c Completion) {
		if c.Err == nil {
			done++
		}
	}
	for range n {
		a, b := d.connect(cfg)
		if err := cmp.Or(a.Recv(sink), b.Recv(sink), a.Send(pattern[:64]), b.Send(pattern[:64])); err != nil {
			t.Fatal(err)
		}
	}
	d.net.Run(time.Hour, nil)
	require.Equal(t, 4*n, done)
	return d
}

func TestIdleConnectionTakesUnderAKilobyteAndNoWakeUps(t *testing.T) {
	bothModes(t, func(t *testing.T, cfg ConnConfig) {
		for _, n := range []int{10_000, 100_000} {
			before := heapInUse()
			d := crowd(t, n, cfg)
			perEnd := (heapInUse() - before) / int64(2*n)
			t.Logf("%d connections: %d bytes an end", n, perEnd)
			require.LessOrEqual(t, perEnd, int64(1024))
			require.Equal(t, rctimer.Never, d.a.Poll())
			require.Equal(t, rctimer.Never, d.b.Poll())
		}
	})
}

func TestBadConfigurationNamesItsField(t *testing.T) {
	host := sim.New(sim.Config{}).A
	for field, cfg := range map[string]Config{
		"InFlight": {InFlight: 1000}, "Credit is -1": {Credit: -1}, "Credit is 8388608": {Credit: 1 << 23},
		"Slice": {Slice: -1}, "Timeout": {Timeout: -1}, "Jiffy": {Jiffy: -1}, "Backoff": {Backoff: -1}, "Attempts": {Attempts: -2},
		"NotReadyDelay": {NotReadyDelay: -1}, "NotReadyAttempts": {NotReadyAttempts: -1}, "Flows": {Flows: -1}, "LinkRate": {LinkRate: -1},
	} {
		_, err := New(host, cfg)
		require.ErrorContains(t, err, field)
	}

	s := newScript(t, Config{Credit: MaxSelectiveCredit + 1}, ConnConfig{QP: 5})
	for field, change := range map[string]func(*ConnConfig){
		"MTU is 1500":       func(c *ConnConfig) { c.MTU = 1500 },
		"Peer is":           func(c *ConnConfig) { c.Peer = netip.AddrPort{} },
		"Complete":          func(c *ConnConfig) { c.Complete = nil },
		"QP is 16777216":    func(c *ConnConfig) { c.QP = 1 << 24 },
		"PeerQP":            func(c *ConnConfig) { c.PeerQP = 1 << 24 },
		"in use":            func(c *ConnConfig) { c.QP = 5 },
		"in selective mode": func(c *ConnConfig) { c.Selective = true },
	} {
		cfg := s.cfg
		cfg.QP++
		change(&cfg)
		_, err := s.dev.Open(cfg)
		require.ErrorContains(t, err, field)
	}
}

func TestWorkPastALimitIsRefusedAtOnce(t *testing.T) {
	s := newScript(t, Config{}, ConnConfig{})
	require.ErrorIs(t, s.Send(make([]byte, MaxMessage+1)), ErrLimit)
	for range MaxQueued {
		if s.Send(nil) != nil || s.Recv(nil) != nil {
			t.Fatal("refused below the limit")
		}
	}
	require.ErrorIs(t, s.Send(nil), ErrLimit)
	require.ErrorIs(t, s.Recv(nil), ErrLimit)

	for qp := range uint32(MaxConns) {
		s.dev.conns[qp] = s.Conn
	}
	s.cfg.QP = MaxConns
	_, err := s.dev.Open(s.cfg)
	require.ErrorIs(t, err, ErrLimit)
}

func TestClosingTheDeviceCompletesEverything(t *testing.T) {
	s := newScript(t, Config{}, ConnConfig{})
	s.sendPackets(1000)
	s.dev.Close()
	require.Len(t, s.done, 1)
	require.ErrorIs(t, s.done[0].Err, ErrClosed)
	require.Empty(t, s.wait(time.Hour))
	_, err := s.dev.Open(s.cfg)
	require.ErrorIs(t, err, ErrClosed)
}

func TestKindPrints(t *testing.T) {
	require.Equal(t, "Send Write Recv Kind(3)", fmt.Sprint(Send, Write, Recv, Kind(3)))
}

// BenchmarkPacket is the work of both drivers for one 1024-byte packet, without
// the kernel's.
func BenchmarkPacket(b *testing.B) {
	for name, selective := range map[string]bool{"standard": false, "selective": true} {
		b.Run(name, func(b *testing.B) {
			d := newDuo(b, sim.Config{Rate: 1e11})
			delivered := d.stream(ConnConfig{Selective: selective})
			b.SetBytes(1024)
			b.ReportAllocs()
			b.ResetTimer()
			d.net.Run(time.Hour, func() bool { return *delivered/1024 >= b.N })
		})
	}
}

// BenchmarkConnections opens connections and sends a message each way over each.
func BenchmarkConnections(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprintf("n=%d", n), func(b *testing.B) {
			for b.Loop() {
				crowd(b, n, ConnConfig{})
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/conn")
		})
	}
}
