package driver

import (
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/examples/link/sim"
	"github.com/sendpath/sendpath/examples/wire"
	"github.com/sendpath/sendpath/psncredit"
	"github.com/sendpath/sendpath/rctimer"
)

// A script is a device with one connection, whose peer is played by the test.
type script struct {
	*Conn
	t     testing.TB
	net   *sim.Network
	host  *checker
	codec wire.Codec
	heard []wire.Packet
	done  []Completion
}

const testKey = 7

func newScript(t testing.TB, cfg Config, conn ConnConfig) *script {
	s := &script{t: t, net: sim.New(sim.Config{})}
	d, err := New(s.net.A, cfg)
	require.NoError(t, err)
	s.host, s.codec.Local = newChecker(d), s.net.B.Addr()
	s.net.A.Attach(s.host)
	s.net.B.Attach(s)
	s.Conn = s.open(conn)
	return s
}

func (s *script) open(cfg ConnConfig) *Conn {
	cfg.Peer, cfg.PeerQP, cfg.Key = s.net.B.Addr(), cfg.QP, testKey
	cfg.Complete = func(c Completion) { s.done = append(s.done, c) }
	c, err := s.host.Open(cfg)
	require.NoError(s.t, err)
	return c
}

func (s *script) Receive(from netip.AddrPort, datagram []byte) {
	var p wire.Packet
	require.NoError(s.t, s.codec.Decode(slices.Clone(datagram), from, &p))
	s.heard = append(s.heard, p)
}

func (s *script) Poll() time.Duration { return rctimer.Never }

// wait lets d pass and returns what the device sent meanwhile.
func (s *script) wait(d time.Duration) []wire.Packet {
	s.t.Helper()
	s.net.Run(d, nil)
	require.NoError(s.t, s.host.err)
	heard := s.heard
	s.heard = nil
	return heard
}

// say sends packets to the device and returns its immediate answer.
func (s *script) say(packets ...wire.Packet) []wire.Packet {
	s.t.Helper()
	for _, p := range packets {
		p.Selective = s.cfg.Selective
		s.codec.Encode(s.net.B.Next(s.net.A.Addr(), p.Size()), s.net.A.Addr(), &p)
	}
	return s.wait(0)
}

// sendPackets posts a message of n full packets and returns what goes at once.
func (s *script) sendPackets(n int) []wire.Packet {
	s.t.Helper()
	require.NoError(s.t, s.Send(pattern[:n*s.cfg.MTU]))
	return s.wait(0)
}

func (s *script) counter(name string) int { return int(s.dev.Counters().Snapshot().Get(name)) }

// wantAnswer requires that got is a single ACK or NAK.
func (s *script) wantAnswer(got []wire.Packet, syndrome wire.Syndrome, psn psncredit.PSN) {
	s.t.Helper()
	require.Len(s.t, got, 1)
	require.Equal(s.t, wire.Ack, got[0].Op)
	require.Equal(s.t, syndrome, got[0].Syndrome)
	require.Equal(s.t, psn, got[0].PSN)
}

func answer(s wire.Syndrome, psn psncredit.PSN) wire.Packet {
	return wire.Packet{Op: wire.Ack, Syndrome: s, PSN: psn}
}

func notReady(d time.Duration) wire.Syndrome {
	return wire.KindNotReady | wire.Syndrome(rctimer.RNRCode(d))
}

func data(op wire.Opcode, psn psncredit.PSN, size int) wire.Packet {
	return wire.Packet{Op: op, PSN: psn, AckReq: op.Last(), Key: testKey, Payload: pattern[int(psn)*1024:][:size]}
}

func psns(packets []wire.Packet) (list []int) {
	for _, p := range packets {
		list = append(list, int(p.PSN))
	}
	return list
}

// A duo is two devices on a simulated network.
type duo struct {
	t    testing.TB
	net  *sim.Network
	a, b *Device
	qp   uint32
}

func newDuo(t testing.TB, network sim.Config) *duo {
	d := &duo{t: t, net: sim.New(network)}
	var err error
	d.a, err = New(d.net.A, Config{})
	require.NoError(t, err)
	d.b, err = New(d.net.B, Config{Counters: d.a.Counters()})
	require.NoError(t, err)
	d.net.A.Attach(d.a)
	d.net.B.Attach(d.b)
	return d
}

func (d *duo) connect(cfg ConnConfig) (a, b *Conn) {
	d.qp++
	cfg.QP, cfg.PeerQP, cfg.Peer = d.qp, d.qp, d.net.B.Addr()
	a, err := d.a.Open(cfg)
	require.NoError(d.t, err)
	cfg.Peer = d.net.A.Addr()
	b, err = d.b.Open(cfg)
	require.NoError(d.t, err)
	return a, b
}

// stream opens a connection that sends for ever, and returns its count of bytes.
func (d *duo) stream(cfg ConnConfig) *int {
	delivered, sink := new(int), make([]byte, 16<<10)
	cfg.Complete = func(c Completion) {
		err := c.Err
		if err == nil && c.Kind == Recv {
			*delivered += len(c.Data)
			err = c.Conn.Recv(sink)
		} else if err == nil {
			err = c.Conn.Send(c.Data)
		}
		if err != nil {
			d.t.Fatal(err)
		}
	}
	a, b := d.connect(cfg)
	for range 64 {
		require.NoError(d.t, b.Recv(sink))
		require.NoError(d.t, a.Send(pattern[:len(sink)]))
	}
	return delivered
}

func (d *duo) counter(name string) float64 { return float64(d.a.Counters().Snapshot().Get(name)) }

func bothModes(t *testing.T, f func(t *testing.T, cfg ConnConfig)) {
	t.Run("standard", func(t *testing.T) { f(t, ConnConfig{}) })
	t.Run("selective", func(t *testing.T) { f(t, ConnConfig{Selective: true}) })
}
