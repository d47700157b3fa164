package driver

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/examples/link"
	"github.com/sendpath/sendpath/examples/link/sim"
	"github.com/sendpath/sendpath/examples/wire"
	"github.com/sendpath/sendpath/psncredit"
)

// sack returns an ACK through psn, caused by the last of some packets.
func sack(psn psncredit.PSN, arrived []wire.Packet, ranges ...psncredit.Range) wire.Packet {
	p := answer(wire.Acked, psn)
	p.Serial = arrived[len(arrived)-1].Serial
	for _, r := range ranges {
		p.AddRange(r)
	}
	return p
}

func TestLostResendAndLostAckNeedNoTimeout(t *testing.T) {
	s := newScript(t, Config{}, ConnConfig{Selective: true})
	require.Equal(t, []int{2}, psns(s.say(sack(1, s.sendPackets(6), psncredit.Range{First: 3, Last: 5}))))
	// That resend is lost, and so is the ACK for the next burst.
	s.sendPackets(2)
	require.Equal(t, []int{2}, psns(s.say(sack(1, s.sendPackets(2), psncredit.Range{First: 3, Last: 9}))))
	require.Zero(t, s.net.Now())
}

func TestAckFromBeforeAResendDoesNotRepeatIt(t *testing.T) {
	s := newScript(t, Config{}, ConnConfig{Selective: true})
	first, second := s.sendPackets(6), s.sendPackets(2)
	require.Equal(t, []int{2}, psns(s.say(sack(1, first, psncredit.Range{First: 3, Last: 5}))))
	require.Empty(t, s.say(sack(1, second, psncredit.Range{First: 3, Last: 7})))
}

func TestSelectiveTimeoutFollowsTheRoundTripAndResendsOnlyTheLostTail(t *testing.T) {
	s := newScript(t, Config{Timeout: time.Second}, ConnConfig{Selective: true})
	sent := s.sendPackets(1)
	s.wait(10 * ms)
	s.say(sack(0, sent))

	s.sendPackets(5)
	require.Empty(t, s.wait(29*ms))
	probe := s.wait(ms) // 10 ms, and four times half of that
	require.Len(t, probe, 1)
	require.Equal(t, wire.Probe, probe[0].Op)
	require.Equal(t, []int{5}, psns(s.say(sack(4, probe))))
}

func TestPeerThatAnswersButNeverTakesAPacketRunsOutOfRetries(t *testing.T) {
	s := newScript(t, Config{Attempts: 3}, ConnConfig{Selective: true, FirstPSN: 1})
	sent := s.sendPackets(1)
	for range 3 {
		sent = s.say(sack(0, sent))
	}
	require.ErrorIs(t, s.Err(), ErrRetryExceeded)
}

func TestStashWaitsForBuffersAndIsBounded(t *testing.T) {
	s := newScript(t, Config{Credit: 4}, ConnConfig{Selective: true})
	got := s.say(data(wire.SendOnly, 0, 1), data(wire.SendOnly, 1, 2), data(wire.SendOnly, 3, 4), data(wire.SendOnly, 4, 5))
	s.wantAnswer(got, notReady(40*ms), 0)
	want := wire.Packet{}
	want.AddRange(psncredit.Range{First: 0, Last: 1})
	want.AddRange(psncredit.Range{First: 3, Last: 3})
	require.Equal(t, want.Payload, got[0].Payload)
	require.Equal(t, 1, s.counter("RcAhead"))

	for range 3 {
		require.NoError(t, s.Recv(make([]byte, 8)))
	}
	s.wantAnswer(s.wait(0), wire.GoAhead, 1)
	require.Len(t, s.done, 2)
}

func TestFullStashDropsEarlyPacketsAndStillDelivers(t *testing.T) {
	s := newScript(t, Config{Credit: MaxSelectiveCredit}, ConnConfig{Selective: true, MTU: 8192})
	const room = maxStashed / 8192
	var early []wire.Packet
	for psn := range psncredit.PSN(room + 3) {
		early = append(early, wire.Packet{Op: wire.WriteOnly, PSN: psn + 1})
	}
	s.say(early...)
	require.Equal(t, 3, s.counter("RcAhead"))
	s.wantAnswer(s.say(data(wire.WriteOnly, 0, 0)), wire.Acked, room)
}

func TestSelectiveSendsLittleMoreThanItDeliversAtFivePercentLoss(t *testing.T) {
	for _, conns := range []int{1, 64} {
		d := newDuo(t, sim.Config{Rate: 1e10, Delay: 20 * time.Microsecond, Faults: link.Faults{Loss: 0.05}})
		for range conns {
			d.stream(ConnConfig{Selective: true})
		}
		d.net.Run(30*ms, nil)
		arrived := d.counter("RcDelivered") + float64(d.b.spare.used/1024)
		require.Greater(t, arrived, 20_000.0)
		require.Less(t, d.counter("TxPkt")/arrived, 1.1, "ACKs and probes included")
	}
}
