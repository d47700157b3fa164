package driver

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/examples/link"
	"github.com/sendpath/sendpath/examples/wire"
)

const ms = time.Millisecond

func TestOnlyProgressRestartsTheTimerAndRefillsRetries(t *testing.T) {
	s := newScript(t, Config{Timeout: 200 * ms, Backoff: 1, Attempts: 2}, ConnConfig{FirstPSN: 100})
	require.Len(t, s.sendPackets(10), 10)
	for range 3 {
		require.Empty(t, s.wait(50*ms))
		require.Empty(t, s.say(answer(wire.Acked, 99)))
	}
	require.Equal(t, []int{100}, psns(s.wait(50*ms)), "duplicate ACKs do not put the timeout off")

	s.wait(150 * ms)
	require.Equal(t, []int{105, 106, 107, 108, 109}, psns(s.say(answer(wire.Acked, 104))))
	require.Empty(t, s.wait(199*ms))
	require.Equal(t, []int{105}, psns(s.wait(ms)), "the second of two attempts, once more")

	require.Empty(t, s.say(answer(wire.Acked, 109)))
	require.Empty(t, s.wait(time.Hour))
	require.Equal(t, []Completion{{Conn: s.Conn, Kind: Send, Data: pattern[:10240]}}, s.done)
}

func TestNakGoesBackAndCountsPackets(t *testing.T) {
	s := newScript(t, Config{}, ConnConfig{FirstPSN: 1<<24 - 2})
	require.Equal(t, []int{1<<24 - 2, 1<<24 - 1, 0, 1, 2}, psns(s.sendPackets(5)))
	require.Equal(t, []int{0, 1, 2}, psns(s.say(answer(wire.OutOfSequence, 0))))
	require.Equal(t, 1, s.counter("SeqNak"))
	require.Equal(t, 3, s.counter("RcResend"))
	require.Empty(t, s.say(answer(wire.OutOfSequence, 1<<24-1)), "a late NAK is stale")
}

func TestRepeatedNakRunsOutOfRetries(t *testing.T) {
	s := newScript(t, Config{Attempts: 3}, ConnConfig{})
	s.sendPackets(2)
	require.Len(t, s.say(answer(wire.OutOfSequence, 0)), 2)
	require.Len(t, s.say(answer(wire.OutOfSequence, 0)), 2)
	require.Empty(t, s.say(answer(wire.OutOfSequence, 0)))
	require.ErrorIs(t, s.Err(), ErrRetryExceeded)
}

func TestFullWindowAsksForAnAckAndStalls(t *testing.T) {
	s := newScript(t, Config{Credit: 8}, ConnConfig{})
	sent := s.sendPackets(20)
	require.Len(t, sent, 8)
	require.True(t, sent[7].AckReq)
	require.Equal(t, 1, s.counter("RcStalls"))
	require.Equal(t, []int{8, 9, 10}, psns(s.say(answer(wire.Acked, 2))))
}

func TestDeadPeerGetsOneProbeATimeoutThenAllWorkFails(t *testing.T) {
	bothModes(t, func(t *testing.T, cfg ConnConfig) {
		s := newScript(t, Config{}, cfg)
		require.NoError(t, s.Recv(make([]byte, 10)))
		s.sendPackets(100)
		s.sendPackets(1)
		require.Len(t, s.wait(6*time.Second), 15)

		require.EqualError(t, s.Err(), "driver: connection 0 to 192.0.2.2:4791: no answer from the peer after 16 attempts")
		require.Equal(t, []Completion{
			{s.Conn, Send, pattern[:102400], s.Err()}, {s.Conn, Send, pattern[:1024], s.Err()}, {s.Conn, Recv, []byte{}, s.Err()},
		}, s.done)
		require.ErrorIs(t, s.Send(nil), ErrRetryExceeded)
		require.ErrorIs(t, s.Recv(nil), ErrRetryExceeded)
	})
}

type failingLink struct{ link.Link }

var errUnplugged = errors.New("unplugged")

func (failingLink) Flush() error { return errUnplugged }

func TestFailureNamesTheLinksError(t *testing.T) {
	s := newScript(t, Config{}, ConnConfig{})
	s.dev.link = failingLink{s.dev.link}
	s.sendPackets(1)
	s.wait(time.Minute)
	require.ErrorIs(t, s.Err(), ErrRetryExceeded)
	require.ErrorIs(t, s.Err(), errUnplugged)
}

func TestTimeoutGrowsWithTheConnectionCount(t *testing.T) {
	s := newScript(t, Config{Timeout: 10 * ms}, ConnConfig{})
	for qp := range uint32(2111) {
		s.open(ConnConfig{QP: qp + 1})
	}
	s.sendPackets(1)
	require.Empty(t, s.wait(431*ms))
	require.Len(t, s.wait(ms), 1)
}

func TestNotReadyHoldsNoRoomAndSpendsNoLossRetry(t *testing.T) {
	s := newScript(t, Config{Attempts: 2, Timeout: 67 * ms}, ConnConfig{})
	s.sendPackets(10)
	for range 20 {
		require.Empty(t, s.say(answer(notReady(600*ms), 0), answer(wire.OutOfSequence, 0)))
		require.Equal(t, s.dev.cfg.InFlight, s.dev.bulk.free)
		require.Empty(t, s.wait(655*ms), "the wait is longer than the ACK timeout")
		require.Equal(t, []int{0}, psns(s.wait(ms)))
		require.Equal(t, []int{0}, psns(s.wait(67*ms)), "that probe was lost")
	}
	require.Len(t, s.say(answer(wire.Acked, 0)), 9)
	s.say(answer(wire.Acked, 9))
	require.Len(t, s.done, 1)
	require.NoError(t, s.done[0].Err)
	require.Equal(t, 20, s.counter("RnrNak"))
}

func TestNotReadyBudgetLimitsSendsButNotWrites(t *testing.T) {
	s := newScript(t, Config{NotReadyAttempts: 3}, ConnConfig{})
	require.NoError(t, s.Write(pattern[:10], testKey, 0))
	s.sendPackets(1)
	for range 10 {
		s.say(answer(notReady(ms), 0))
		s.wait(2 * ms)
	}
	for range 3 {
		require.NoError(t, s.Err())
		s.say(answer(notReady(ms), 1))
		s.wait(2 * ms)
	}
	require.NoError(t, s.done[0].Err)
	require.ErrorIs(t, s.done[1].Err, ErrNotReady)
}

func TestGoAheadEndsTheWaitAtOnce(t *testing.T) {
	s := newScript(t, Config{}, ConnConfig{FirstPSN: 5})
	s.sendPackets(3)
	s.say(answer(notReady(time.Second), 5))
	require.Empty(t, s.say(answer(wire.Acked, 4)))
	require.Equal(t, []int{5, 6, 7}, psns(s.say(answer(wire.GoAhead, 4))))
}

func TestAnswersForUnsentPacketsChangeNothing(t *testing.T) {
	s := newScript(t, Config{}, ConnConfig{})
	s.sendPackets(3)
	bad := []wire.Packet{
		answer(wire.Acked, 3), answer(wire.Acked, 1<<23), answer(wire.OutOfSequence, 4), answer(wire.AccessDenied, 9),
		answer(0x40, 1), {Op: wire.Ack, Syndrome: wire.Acked, PSN: 2, Payload: pattern[:4]},
	}
	require.Empty(t, s.say(bad...))
	require.Empty(t, s.done)
	require.Equal(t, len(bad), s.counter("PktDrop"))
}

func TestFatalNakCompletesWhatCameBeforeIt(t *testing.T) {
	for syndrome, want := range map[wire.Syndrome]error{
		wire.InvalidRequest: ErrInvalidRequest, wire.AccessDenied: ErrAccess, wire.KindNak | 3: ErrInvalidRequest,
	} {
		s := newScript(t, Config{}, ConnConfig{})
		s.sendPackets(1)
		s.sendPackets(1)
		s.say(answer(syndrome, 1))
		require.NoError(t, s.done[0].Err)
		require.ErrorIs(t, s.done[1].Err, want)
		require.Equal(t, 1, s.counter("OtherNak"))
	}
}
