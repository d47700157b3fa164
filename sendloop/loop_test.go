package sendloop_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/sendloop"
)

const µs = time.Microsecond

// A clock is virtual time that counts how often it is read.
type clock struct {
	t     time.Duration
	reads int
}

func (c *clock) now() time.Duration {
	c.reads++
	return c.t
}

// endless returns a sender whose nth send, from 0, takes cost(n), and the times at
// which its sends began.
func (c *clock) endless(cost func(n int) time.Duration) (sendloop.Sender, *[]time.Duration) {
	var began []time.Duration
	return sendloop.SenderFunc(func() sendloop.Status {
		n := len(began)
		began = append(began, c.t)
		c.t += cost(n)
		return sendloop.More
	}), &began
}

func steady(d time.Duration) func(int) time.Duration { return func(int) time.Duration { return d } }

// A burst sends packets until none is left, and then answers last.
type burst struct {
	left int
	last sendloop.Status
}

func (b *burst) Send() sendloop.Status {
	if b.left--; b.left > 0 {
		return sendloop.More
	}
	return b.last
}

func TestEndlessWorkEndsWithItsSlice(t *testing.T) {
	var c clock
	l := sendloop.Loop{Now: c.now}
	s, began := c.endless(steady(10 * µs))
	require.Equal(t, sendloop.More, l.Turn(s))
	require.Len(t, *began, 11, "the send that starts the default slice of 100 µs, and ten in it")

	s, began = c.endless(steady(time.Millisecond))
	require.Equal(t, sendloop.More, l.Turn(s))
	require.Len(t, *began, 2, "a packet that takes longer than the slice still goes")
	require.Equal(t, sendloop.Stats{Turns: 2, Expired: 2}, l.Stats())
}

func TestSingleSendReadsNoClock(t *testing.T) {
	var c clock
	l := sendloop.Loop{Now: c.now}
	for _, status := range []sendloop.Status{sendloop.Idle, sendloop.Blocked} {
		require.Equal(t, status, l.Turn(&burst{left: 1, last: status}))
	}
	require.Zero(t, c.reads)
	require.Equal(t, sendloop.Stats{Turns: 2}, l.Stats())
}

func TestCheapSendsShareAClockRead(t *testing.T) {
	var c clock
	l := sendloop.Loop{Now: c.now}
	s, began := c.endless(steady(10))
	l.Turn(s)
	require.Less(t, c.reads, len(*began)/15)
}

func TestSteadyTurnEndsWithinTwoSendsOfItsSlice(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		slice := 1 + time.Duration(r.Int64N(1<<r.IntN(40)))
		cost := max(time.Duration(float64(slice)*math.Pow(10, 1-4*r.Float64())), 1)
		c := clock{t: time.Duration(r.Int64N(1<<50) - 1<<49)}
		end := c.t + cost + slice
		l := sendloop.Loop{Slice: slice, Now: c.now}
		s, _ := c.endless(steady(cost))
		l.Turn(s)
		require.True(t, end <= c.t && c.t < end+2*cost, "seed 1: slice %v at %v a send ended %v late", slice, cost, c.t-end)
	}
}

func TestAtMost16SendsBeginPastTheSlice(t *testing.T) {
	for _, cheap := range []time.Duration{0, 1, 100, 3 * µs} {
		for rise := 1; rise < 100; rise++ {
			var c clock
			l := sendloop.Loop{Now: c.now}
			s, began := c.endless(func(n int) time.Duration {
				if n < rise {
					return cheap
				}
				return time.Second
			})
			l.Turn(s)
			past := 0
			for _, at := range *began {
				if at >= cheap+100*µs {
					past++
				}
			}
			require.LessOrEqual(t, past, 16, "the cost rises from %v at send %d", cheap, rise)
		}
	}
}

func TestMaxSendsIsExact(t *testing.T) {
	for limit := 1; limit < 70; limit++ {
		var c clock
		l := sendloop.Loop{MaxSends: limit, Now: c.now}
		s, began := c.endless(steady(0))
		require.Equal(t, sendloop.More, l.Turn(s))
		require.Len(t, *began, limit)
		require.Equal(t, sendloop.Blocked, l.Turn(&burst{left: limit, last: sendloop.Blocked}))
		require.Equal(t, sendloop.Stats{Turns: 2, Expired: 1}, l.Stats())
	}
}

func TestExtremeLimits(t *testing.T) {
	for name, tt := range map[string]struct {
		loop  sendloop.Loop
		sends int
	}{
		"negative slice":  {sendloop.Loop{Slice: -1}, 1},
		"negative limit":  {sendloop.Loop{MaxSends: -1}, 1},
		"longest slice":   {sendloop.Loop{Slice: math.MaxInt64, MaxSends: 1000}, 1000},
		"the slice first": {sendloop.Loop{MaxSends: math.MaxInt}, 101},
	} {
		c := clock{t: time.Hour}
		tt.loop.Now = c.now
		s, began := c.endless(steady(µs))
		require.Equal(t, sendloop.More, tt.loop.Turn(s), name)
		require.Len(t, *began, tt.sends, name)
	}
}

func TestClockGoingBackDoesNotStretchTheSlice(t *testing.T) {
	var c clock
	l := sendloop.Loop{Now: c.now, MaxSends: 1000}
	s, began := c.endless(func(n int) time.Duration {
		if n == 1 {
			return -time.Hour
		}
		return 10 * µs
	})
	l.Turn(s)
	require.LessOrEqual(t, len(*began), 2+16)
}

func TestDefaultClockEndsATurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := sendloop.Loop{MaxSends: 1000}
		start := time.Now()
		l.Turn(sendloop.SenderFunc(func() sendloop.Status {
			time.Sleep(10 * µs)
			return sendloop.More
		}))
		require.Equal(t, 110*µs, time.Since(start))
	})
}

func TestRunYieldsBetweenTurns(t *testing.T) {
	b := &burst{left: 10, last: sendloop.Blocked}
	var leftAtYield []int
	l := sendloop.Loop{MaxSends: 3, Now: new(clock).now, Yield: func() { leftAtYield = append(leftAtYield, b.left) }}
	status, err := l.Run(t.Context(), b)
	require.NoError(t, err)
	require.Equal(t, sendloop.Blocked, status)
	require.Equal(t, []int{7, 4, 1}, leftAtYield)
	require.Equal(t, sendloop.Stats{Turns: 4, Expired: 3}, l.Stats())
}

func TestRunChecksItsContextBeforeEachTurn(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	b := &burst{left: 10}
	l := sendloop.Loop{MaxSends: 3, Now: new(clock).now, Yield: cancel}
	for range 2 {
		status, err := l.Run(ctx, b)
		require.ErrorIs(t, err, context.Canceled)
		require.Equal(t, sendloop.More, status)
		require.Equal(t, 7, b.left)
	}
}

// On one processor, a goroutine that is started in a turn runs after a yield or
// two. Without them it would wait for the runtime to preempt the sender.
func TestOtherGoroutinesRunBetweenTurns(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for name, drive := range map[string]func(context.Context, sendloop.Sender) error{
		"Run": func(ctx context.Context, s sendloop.Sender) error {
			_, err := (&sendloop.Loop{MaxSends: 1}).Run(ctx, s)
			return err
		},
		"Work": func(ctx context.Context, sender sendloop.Sender) error {
			s := newScheduler(t, sendloop.Config{MaxSends: 1})
			s.NewFlow(sender).Kick()
			return s.Work(ctx)
		},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		var sends atomic.Int64
		err := drive(ctx, sendloop.SenderFunc(func() sendloop.Status {
			if sends.Add(1) == 1 {
				go cancel()
			}
			return sendloop.More
		}))
		cancel()
		require.ErrorIs(t, err, context.Canceled, name)
		require.Less(t, sends.Load(), int64(1000), name)
	}
}

func TestLoopIsUsableAfterAPanic(t *testing.T) {
	var l sendloop.Loop
	require.PanicsWithValue(t, "boom", func() { l.Turn(sendloop.SenderFunc(func() sendloop.Status { panic("boom") })) })
	require.Equal(t, sendloop.Idle, l.Turn(&burst{left: 1}))
	require.Equal(t, sendloop.Stats{Turns: 2}, l.Stats())
}

func TestLoopDoesNotAllocate(t *testing.T) {
	l, b, ctx := sendloop.Loop{MaxSends: 40}, new(burst), t.Context()
	require.Zero(t, testing.AllocsPerRun(100, func() {
		b.left = 100
		_, _ = l.Run(ctx, b)
	}))
	require.Zero(t, b.left)
}

func TestStatusString(t *testing.T) {
	require.Equal(t, "Idle More Blocked Status(3)", fmt.Sprint(sendloop.Status(0), sendloop.More, sendloop.Blocked, sendloop.Status(3)))
}
