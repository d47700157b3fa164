package rxetrace

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/psncredit"
	"github.com/sendpath/sendpath/rctimer"
)

const (
	rxeCredit = 129
	rxeJiffy  = 4 * time.Millisecond
)

// Completion statuses.
const (
	retriesExceeded    = 12
	rnrRetriesExceeded = 13
)

// A budget counts the retries of one kind since the last progress.
type budget struct {
	policy rctimer.Policy
	used   int
}

func newBudget(retries int) budget {
	if retries == 7 {
		return budget{policy: rctimer.Policy{Attempts: rctimer.Unlimited}}
	}
	return budget{policy: rctimer.Policy{Attempts: retries + 1}}
}

func (b *budget) retry() bool {
	b.used++
	_, ok := b.policy.Timeout(time.Second, b.used)
	return ok
}

// departures counts the packets that rxe sent where the window would not have.
type departures struct {
	late    int // went on for one packet after a NAK
	acked   int // resent although acknowledged
	ignored int // went on regardless of a repeated NAK
}

// A sender follows rxe's requester with a Window and two retry policies.
type sender struct {
	t            *testing.T
	w            *psncredit.Window
	timeout      time.Duration
	retries, rnr budget

	unacked        psncredit.PSN // by the trace alone
	previous       packet        // the last row
	lastSent       psncredit.PSN
	lastNak        packet
	repeatedNak    bool
	rnrUntil       time.Duration // 0 unless waiting out a not-ready NAK
	status         int
	timeouts, peak int
	departures     departures
}

func replaySender(t *testing.T, sc scenario) *sender {
	w, err := psncredit.NewWindow(psncredit.Config{First: sc.QP.PSN, Credit: rxeCredit})
	require.NoError(t, err)
	timeout, err := rctimer.AckTimeout(sc.QP.Timeout)
	require.NoError(t, err)
	s := &sender{
		t: t, w: w, timeout: timeout, unacked: sc.QP.PSN,
		retries: newBudget(sc.QP.Retry), rnr: newBudget(sc.QP.RNRRetry),
	}
	for _, p := range sc.packets(t, "sender") {
		if p.sent {
			s.checkTimers(p)
			s.transmit(p)
			s.lastSent = p.psn
		} else {
			s.answer(p)
		}
		s.previous = p
	}
	// If the trace ends with packets in flight, the timer fires once more.
	if s.status == 0 && w.InFlight() > 0 && !s.retries.retry() {
		s.status = retriesExceeded
	}
	return s
}

// answer gives the window an ACK or NAK, which it must accept unless an earlier
// one covered its packet.
func (s *sender) answer(p packet) {
	apply, covers := s.w.Nak, p.psn
	if p.syndrome == ack {
		apply, covers = s.w.Ack, space.Add(p.psn, 1)
	}
	got := apply(p.psn)
	if space.Delta(p.psn, s.unacked) < 0 {
		require.Equal(s.t, psncredit.Result{Verdict: psncredit.Stale}, got, "%+v", p)
		return
	}
	want := psncredit.Result{Acked: space.Delta(covers, s.unacked), Resume: p.syndrome != ack}
	require.Equal(s.t, want, got, "%+v", p)
	s.unacked = covers
	require.Equal(s.t, covers, s.w.Oldest())

	if got.Acked > 0 {
		s.retries.used, s.rnr.used = 0, 0
	}
	switch p.syndrome {
	case ack:
	case seqNak:
		s.repeatedNak = s.lastNak.syndrome == seqNak && s.lastNak.psn == p.psn
		s.lastNak = p
	default:
		s.rnrUntil = p.at + rctimer.RNRDelay(uint8(p.syndrome))
		if !s.rnr.retry() {
			s.status = rnrRetriesExceeded
		}
	}
}

// checkTimers checks that p waited as long as it had to, and rewinds the window
// if the silence before it was a timeout.
func (s *sender) checkTimers(p packet) {
	require.Zero(s.t, s.status, "rxe sent %+v after the retries ran out", p)
	silence := p.at - s.previous.at
	switch {
	case s.rnrUntil > 0:
		require.GreaterOrEqual(s.t, p.at, s.rnrUntil)
		s.rnrUntil = 0
	case silence > s.timeout-rxeJiffy:
		require.InEpsilon(s.t, s.timeout, silence, 0.1)
		require.True(s.t, s.retries.retry(), "rxe sent %+v after the retries ran out", p)
		s.timeouts++
		s.w.Rewind()
	}
}

// transmit checks that the window hands out the packet that rxe sent.
func (s *sender) transmit(p packet) {
	next, _, _ := s.w.Peek()
	wentOn := p.psn != next && p.psn == space.Add(s.lastSent, 1)
	switch {
	case space.Delta(p.psn, s.unacked) < 0:
		s.departures.acked++
		return
	case wentOn && s.repeatedNak:
		s.departures.ignored++
		s.w.Take(space.Delta(p.psn, next))
	case wentOn && s.previous == s.lastNak:
		s.departures.late++
		return
	}
	psn, _, ok := s.w.Next()
	require.True(s.t, ok, "no credit for %+v", p)
	require.Equal(s.t, p.psn, psn, "%+v", p)
	s.peak = max(s.peak, s.w.InFlight())
}

func TestWindowAcceptsLinuxsAnswersAndResendsWhereItDoes(t *testing.T) {
	allowed := map[string]departures{
		"02_random_loss_both": {late: 1},
		"06_everything":       {late: 3, ignored: 1},
		"06_reorder":          {late: 1, acked: 3},
	}
	forScenarios(t, func(t *testing.T, sc scenario) {
		s := replaySender(t, sc)
		require.Equal(t, allowed[sc.name], s.departures)
		if strings.HasPrefix(sc.name, "01_window_stall") {
			require.Equal(t, rxeCredit, s.peak)
		}
	})
}

func TestRetriesRunOutWhenLinuxsDo(t *testing.T) {
	forScenarios(t, func(t *testing.T, sc scenario) {
		s, status := replaySender(t, sc), 0
		for _, c := range sc.Sender.Completions {
			if status = c[2]; status != 0 {
				break
			}
		}
		require.Equal(t, status, s.status)
		succeeded := status == 0 && len(sc.Sender.Completions) > 0
		require.Equal(t, succeeded, s.w.InFlight() == 0)
		// rxe's counter also rises for some NAKs.
		if s.lastNak.syndrome == 0 && sc.Sender.Counters["rcvd_rnr_err"] == 0 {
			require.Equal(t, sc.Sender.Counters["completer_retry_err"], s.timeouts)
		}
	})
}
