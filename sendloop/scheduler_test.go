package sendloop_test

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/sendloop"
)

func newScheduler(tb testing.TB, c sendloop.Config) *sendloop.Scheduler {
	s, err := sendloop.NewScheduler(c)
	require.NoError(tb, err)
	return s
}

// startWorkers runs n workers until the end of the test.
func startWorkers(tb testing.TB, s *sendloop.Scheduler, n int) {
	var workers sync.WaitGroup
	for range n {
		workers.Go(func() { _ = s.Work(tb.Context()) })
	}
	tb.Cleanup(workers.Wait)
}

// A recorder is a scheduler whose flows write their one-letter names as they send.
type recorder struct {
	*sendloop.Scheduler
	sent string
}

func newRecorder(t *testing.T, maxSends int) *recorder {
	return &recorder{Scheduler: newScheduler(t, sendloop.Config{MaxSends: maxSends, Now: new(clock).now})}
}

// flow returns a flow whose Send calls during and then answers status.
func (r *recorder) flow(name string, status sendloop.Status, during ...func(self *sendloop.Flow)) (f *sendloop.Flow) {
	f = r.NewFlow(sendloop.SenderFunc(func() sendloop.Status {
		r.sent += name
		for _, do := range during {
			do(f)
		}
		return status
	}))
	return f
}

// poll runs up to n turns and returns what they sent.
func (r *recorder) poll(n int) string {
	r.sent = ""
	for n > 0 && r.Poll() {
		n--
	}
	return r.sent
}

func kick(flows ...*sendloop.Flow) {
	for _, f := range flows {
		f.Kick()
	}
}

func TestBadConfigIsNamed(t *testing.T) {
	_, err := sendloop.NewScheduler(sendloop.Config{Slice: -1})
	require.EqualError(t, err, "sendloop: Config.Slice is -1ns, want at least 0")
	_, err = sendloop.NewScheduler(sendloop.Config{MaxSends: -1})
	require.EqualError(t, err, "sendloop: Config.MaxSends is -1, want at least 0")
}

func TestNilSenderPanicsAtOnce(t *testing.T) {
	for _, sender := range []sendloop.Sender{nil, sendloop.SenderFunc(nil)} {
		require.PanicsWithValue(t, "sendloop: NewFlow with a nil Sender", func() { newRecorder(t, 1).NewFlow(sender) })
	}
}

func TestWokenFlowsRunInKickOrder(t *testing.T) {
	r := newRecorder(t, 1)
	a, b, c := r.flow("a", sendloop.Idle), r.flow("b", sendloop.Blocked), r.flow("c", sendloop.Idle)
	require.False(t, r.Poll(), "flows are idle until kicked")
	kick(c, a, c, b, a)
	require.Equal(t, "c", r.poll(1))
	kick(c, b)
	require.Equal(t, "abc", r.poll(9))
	require.Equal(t, sendloop.Stats{Turns: 4}, r.Stats())
}

func TestKickDuringATurnQueuesAtItsEnd(t *testing.T) {
	r := newRecorder(t, 1)
	b := r.flow("b", sendloop.Idle)
	r.flow("a", sendloop.Blocked, func(a *sendloop.Flow) { kick(a, b, a) }).Kick()
	require.Equal(t, "abab", r.poll(4))
}

func TestWokenFlowRunsWithinOneSlice(t *testing.T) {
	r := newRecorder(t, 3)
	b := r.flow("b", sendloop.Idle)
	r.flow("A", sendloop.More, func(*sendloop.Flow) { b.Kick() }).Kick()
	require.Equal(t, "AAAbAAAb", r.poll(4))
	require.Equal(t, sendloop.Stats{Turns: 4, Expired: 2}, r.Stats())
}

func TestKickDoesNotPromoteABackloggedFlow(t *testing.T) {
	r := newRecorder(t, 1)
	a, b, c := r.flow("A", sendloop.More), r.flow("B", sendloop.More, (*sendloop.Flow).Kick), r.flow("c", sendloop.Idle)
	kick(a, b)
	require.Equal(t, "ABAB", r.poll(4))
	kick(b, c)
	require.Equal(t, "cABAB", r.poll(5))
}

func TestBacklogRunsAfter64WokenTurns(t *testing.T) {
	r := newRecorder(t, 1)
	r.flow("w", sendloop.Idle, (*sendloop.Flow).Kick).Kick()
	require.Len(t, r.poll(100), 100, "turns with no backlog do not count")
	kick(r.flow("A", sendloop.More), r.flow("B", sendloop.More))
	w := strings.Repeat("w", 64)
	require.Equal(t, "wAB"+w[1:]+"A"+w+"B"+w+"A", r.poll(3+63+1+65+65))
}

func TestBlockedFlowIsParkedUntilKicked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScheduler(t, sendloop.Config{})
		startWorkers(t, s, 2)
		var attempts atomic.Int32
		f := s.NewFlow(sendloop.SenderFunc(func() sendloop.Status {
			attempts.Add(1)
			return sendloop.Blocked
		}))
		f.Kick()
		time.Sleep(time.Second) // fake time passes only while the workers sleep
		require.EqualValues(t, 1, attempts.Load())
		f.Kick()
		synctest.Wait()
		require.EqualValues(t, 2, attempts.Load())
	})
}

func TestWorkLeavesReadyFlowsReady(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r := newRecorder(t, 2)
	kick(r.flow("A", sendloop.More, func(*sendloop.Flow) { cancel() }), r.flow("b", sendloop.Idle))
	for range 2 {
		require.ErrorIs(t, r.Work(ctx), context.Canceled)
		require.Equal(t, "AA", r.sent)
	}
	require.Equal(t, "bAA", r.poll(2))
}

func TestPanicClosesOnlyThatFlow(t *testing.T) {
	for name, run := range map[string]func(*recorder){
		"Poll": func(r *recorder) { r.Poll() },
		"Work": func(r *recorder) { _ = r.Work(t.Context()) },
	} {
		for _, fatal := range []string{"a", "aa"} {
			r := newRecorder(t, 5)
			a := r.flow("a", sendloop.More, func(a *sendloop.Flow) {
				if a.Kick(); r.sent == fatal {
					panic("boom")
				}
			})
			kick(a, r.flow("b", sendloop.Idle))
			require.PanicsWithValue(t, "boom", func() { run(r) }, name)
			require.True(t, finished(a), name)
			a.Kick()
			require.Equal(t, "b", r.poll(9), name)
		}
	}
}

func TestPanicInNowClosesTheFlow(t *testing.T) {
	s := newScheduler(t, sendloop.Config{Now: func() time.Duration { panic("boom") }})
	f := s.NewFlow(&burst{left: 2})
	f.Kick()
	require.PanicsWithValue(t, "boom", func() { s.Poll() })
	require.True(t, finished(f))
}

func TestGoexitEndsOnlyThatWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRecorder(t, 1)
		startWorkers(t, r.Scheduler, 2)
		a := r.flow("a", sendloop.Idle, func(*sendloop.Flow) { runtime.Goexit() })
		a.Kick()
		require.NoError(t, a.Wait(t.Context()))
		r.flow("b", sendloop.Idle).Kick()
		synctest.Wait()
		require.Equal(t, "ab", r.sent)
	})
}

func TestSchedulerStartsNoGoroutine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // fails if a goroutine is left
		r := newRecorder(t, 1)
		r.flow("a", sendloop.Idle).Kick()
		synctest.Wait()
		require.Empty(t, r.sent)
		require.Equal(t, "a", r.poll(9))
	})
}

func TestKicksAndTurnsDoNotAllocate(t *testing.T) {
	s := newScheduler(t, sendloop.Config{MaxSends: 4})
	b := new(burst)
	f := s.NewFlow(b)
	require.Zero(t, testing.AllocsPerRun(100, func() {
		b.left = 10
		f.Kick()
		for s.Poll() {
		}
	}), "Poll")

	sent := make(chan struct{})
	f = s.NewFlow(sendloop.SenderFunc(func() sendloop.Status {
		sent <- struct{}{}
		return sendloop.Idle
	}))
	startWorkers(t, s, 1)
	require.Zero(t, testing.AllocsPerRun(100, func() {
		f.Kick()
		<-sent
	}), "Work")
}

func TestMillionFlows(t *testing.T) {
	require.LessOrEqual(t, unsafe.Sizeof(sendloop.Flow{}), uintptr(48))
	const n = 1_000_000
	s := newScheduler(t, sendloop.Config{MaxSends: 1})
	senders := make([]burst, n)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for i := range senders {
		senders[i].left = 2
		s.NewFlow(&senders[i]).Kick()
	}
	for s.Poll() {
	}
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(49*n))
	require.Equal(t, sendloop.Stats{Turns: 2 * n, Expired: n}, s.Stats())
	require.False(t, slices.ContainsFunc(senders, func(b burst) bool { return b.left != 0 }))
}

// A mailbox is a sender whose plain fields let the race detector check that each
// Send happens before the next, and before Wait returns.
type mailbox struct {
	posted  atomic.Int64
	sent    int64
	emptied chan struct{}
}

func (m *mailbox) Send() sendloop.Status {
	if m.sent == m.posted.Load() {
		return sendloop.Idle
	}
	if m.sent++; m.sent < m.posted.Load() {
		return sendloop.More
	}
	select {
	case m.emptied <- struct{}{}:
	default:
	}
	return sendloop.Blocked
}

// A lost kick or wake-up leaves every goroutine blocked, which synctest reports.
func TestStress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScheduler(t, sendloop.Config{MaxSends: 3})
		startWorkers(t, s, 2)
		var users sync.WaitGroup
		for seed := range uint64(8) {
			users.Go(func() {
				r := rand.New(rand.NewPCG(seed, 0))
				for range 300 {
					m := &mailbox{emptied: make(chan struct{}, 1)}
					f := s.NewFlow(m)
					ctx, cancel := context.WithCancel(t.Context())
					var others sync.WaitGroup
					others.Go(func() { _ = s.Work(ctx) })
					others.Go(func() { f.Kick(); s.Poll(); s.Stats() })
					for range r.IntN(10) {
						m.posted.Add(1 + r.Int64N(8))
						f.Kick()
						<-m.emptied
					}
					must := m.posted.Load()
					m.posted.Add(r.Int64N(20))
					others.Go(f.Kick)
					others.Go(f.Close)
					others.Go(cancel)
					if r.IntN(2) == 0 {
						f.Close()
					}
					if err := f.Wait(t.Context()); err != nil || m.sent < must {
						t.Errorf("seed %d: Wait gave %v after %d of %d packets", seed, err, m.sent, must)
					}
					m.sent = -1
					others.Wait()
				}
			})
		}
		users.Wait()
	})
}
