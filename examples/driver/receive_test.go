package driver

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/examples/wire"
)

func TestDuplicateInMidMessageLeavesReassemblyAlone(t *testing.T) {
	bothModes(t, func(t *testing.T, cfg ConnConfig) {
		s := newScript(t, Config{}, cfg)
		require.NoError(t, s.Recv(make([]byte, 10)))
		require.NoError(t, s.Recv(make([]byte, 4000)))
		s.wantAnswer(s.say(data(wire.SendOnly, 0, 10)), wire.Acked, 0)
		s.wantAnswer(s.say(data(wire.SendFirst, 1, 1024), data(wire.SendOnly, 0, 10)), wire.Acked, 1)
		s.wantAnswer(s.say(data(wire.SendMiddle, 2, 1024), data(wire.SendLast, 3, 5)), wire.Acked, 3)
		require.Equal(t, []Completion{{s.Conn, Recv, pattern[:10], nil}, {s.Conn, Recv, pattern[1024:][:2053], nil}}, s.done)
	})
}

func TestGapGetsOneNak(t *testing.T) {
	s := newScript(t, Config{}, ConnConfig{})
	s.wantAnswer(s.say(data(wire.SendOnly, 1, 1), data(wire.SendOnly, 2, 1)), wire.OutOfSequence, 0)
	require.Equal(t, 2, s.counter("RcAhead"))
}

func TestPostingABufferTellsARefusedSenderAtOnce(t *testing.T) {
	s := newScript(t, Config{NotReadyDelay: 5 * ms}, ConnConfig{PeerFirstPSN: 9})
	s.wantAnswer(s.say(data(wire.SendOnly, 9, 1), data(wire.SendOnly, 10, 1)), notReady(5*ms), 9)
	require.NoError(t, s.Recv(make([]byte, 1)))
	s.wantAnswer(s.wait(0), wire.GoAhead, 8)
}

func write(op wire.Opcode, size int, offset uint64, length uint32) wire.Packet {
	p := data(op, 0, size)
	p.Offset, p.Length = offset, length
	return p
}

func TestBadMessageIsNakedAndHarmsOnlyItsConnection(t *testing.T) {
	wrongKey := write(wire.WriteOnly, 8, 0, 8)
	wrongKey.Key++
	for name, test := range map[string]struct {
		packets []wire.Packet
		want    error
	}{
		"past the region":      {[]wire.Packet{write(wire.WriteOnly, 8, 2041, 8)}, ErrAccess},
		"offset that wraps":    {[]wire.Packet{write(wire.WriteOnly, 8, 1<<64-4, 8)}, ErrAccess},
		"huge length":          {[]wire.Packet{write(wire.WriteFirst, 1024, 0, 1<<32-1)}, ErrAccess},
		"wrong key":            {[]wire.Packet{wrongKey}, ErrAccess},
		"more than it said":    {[]wire.Packet{write(wire.WriteOnly, 16, 2040, 8)}, ErrInvalidRequest},
		"less than it said":    {[]wire.Packet{write(wire.WriteOnly, 4, 0, 8)}, ErrInvalidRequest},
		"longer than buffer":   {[]wire.Packet{data(wire.SendFirst, 0, 1024), data(wire.SendLast, 1, 1024)}, ErrInvalidRequest},
		"over the MTU":         {[]wire.Packet{data(wire.SendOnly, 0, 1028)}, ErrInvalidRequest},
		"short first packet":   {[]wire.Packet{data(wire.SendFirst, 0, 512)}, ErrInvalidRequest},
		"empty last packet":    {[]wire.Packet{data(wire.SendFirst, 0, 1024), data(wire.SendLast, 1, 0)}, ErrInvalidRequest},
		"no first packet":      {[]wire.Packet{data(wire.SendLast, 0, 8)}, ErrInvalidRequest},
		"two first packets":    {[]wire.Packet{data(wire.SendFirst, 0, 1024), data(wire.SendOnly, 1, 8)}, ErrInvalidRequest},
		"SEND ends as a WRITE": {[]wire.Packet{data(wire.SendFirst, 0, 1024), data(wire.WriteLast, 1, 8)}, ErrInvalidRequest},
	} {
		t.Run(name, func(t *testing.T) {
			bothModes(t, func(t *testing.T, cfg ConnConfig) {
				memory := make([]byte, 4096)
				cfg.Region = memory[:2048]
				s := newScript(t, Config{}, cfg)
				cfg.QP, cfg.Region = 1, memory[2048:]
				other := s.open(cfg)
				require.NoError(t, s.Recv(make([]byte, 1500)))

				syndrome := wire.InvalidRequest
				if test.want == ErrAccess { //nolint:errorlint // the table holds the bare value
					syndrome = wire.AccessDenied
				}
				s.wantAnswer(s.say(test.packets...), syndrome, test.packets[len(test.packets)-1].PSN)
				require.ErrorIs(t, s.Err(), test.want)
				require.ErrorIs(t, s.done[0].Err, test.want)
				require.Equal(t, 1, s.counter("RcRejected"))
				require.Equal(t, make([]byte, 4096), memory)
				require.NoError(t, other.Err())
			})
		})
	}
}

func TestStrayDatagramsAreDroppedAndCounted(t *testing.T) {
	s := newScript(t, Config{}, ConnConfig{})
	require.NoError(t, s.Recv(make([]byte, 8)))
	peer := s.net.B.Addr()
	encode := func(from netip.AddrPort, p wire.Packet) []byte {
		b := make([]byte, p.Size())
		(&wire.Codec{Local: from}).Encode(b, s.net.A.Addr(), &p)
		return b
	}
	good := data(wire.SendOnly, 0, 8)
	stranger := netip.MustParseAddrPort("192.0.2.9:4791")
	s.dev.Receive(stranger, encode(stranger, good))
	s.dev.Receive(peer, encode(peer, wire.Packet{Op: wire.SendOnly, QP: 99}))
	s.dev.Receive(peer, encode(peer, wire.Packet{Op: wire.SendOnly, Selective: true}))
	s.dev.Receive(peer, encode(peer, wire.Packet{Op: 12}))
	s.dev.Receive(peer, encode(peer, good)[:11])
	s.dev.Receive(peer, encode(peer, good)[:20])
	require.Empty(t, s.wait(0))
	require.Equal(t, 5, s.counter("PktDrop"))
	require.Equal(t, 1, s.counter("RxICrcErr"))

	otherPort := netip.AddrPortFrom(peer.Addr(), 50000)
	s.dev.Receive(otherPort, encode(otherPort, good))
	s.wantAnswer(s.wait(0), wire.Acked, 0)
}

func TestLargeWritesQueueForAFlowThatADeadPeerCannotKeep(t *testing.T) {
	cfg := ConnConfig{Region: make([]byte, segmentSize)}
	s := newScript(t, Config{Flows: 1, LinkRate: 1e9}, cfg)
	cfg.QP = 1
	s.open(cfg)
	first := write(wire.WriteFirst, 1024, 0, segmentSize)
	require.Empty(t, s.say(first))

	first.QP = 1
	for range 2 {
		s.wantAnswer(s.say(first), notReady(2048*1024*8*time.Nanosecond), 0)
	}
	require.Equal(t, 1, s.counter("TidWait"))
	s.wantAnswer(s.wait(flowLease), wire.GoAhead, 1<<24-1)
	require.Empty(t, s.say(first))
}
