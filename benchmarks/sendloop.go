package main

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sendpath/sendpath/sendloop"
)

func init() {
	kickToRun := func(name string, n int, target float64, shuffled bool) row {
		k := kickRounds{flows: n, shuffled: shuffled}
		return row{
			name: "Scheduler kick to run, " + name,
			ours: k.scheduler,
			peers: []peer{
				{name: "channel of flows", run: k.channel(rangeWorker), target: target},
				{name: "channel of flows, select with a context", run: k.channel(selectWorker)},
			},
		}
	}
	register("sendloop",
		row{
			name:  "Loop, each packet",
			ours:  func(b *testing.B) { _, _ = new(sendloop.Loop).Run(b.Context(), &packetCount{b.N}) },
			peers: []peer{{name: "a clock read a packet", run: func(b *testing.B) { sendByClock(&packetCount{b.N}) }, target: 9}},
		},
		kickToRun("1 flow", 1, 0, false),
		kickToRun("1k flows", 1000, 2, false),
		kickToRun("100k flows", 100_000, 3, false),
		kickToRun("100k flows, shuffled", 100_000, 0, true),
		kickToRun("1M flows", 1_000_000, 0, false),
		row{name: "Scheduler Kick of a flow in line", ours: kickCoalesced},
		row{name: "Scheduler backlog turn, 1k flows", ours: backlogTurn(1000)},
		row{name: "Scheduler backlog turn, 100k flows", ours: backlogTurn(100_000)},
	)
}

// A packetCount is a sender whose packets cost nothing.
type packetCount struct{ left int }

func (p *packetCount) Send() sendloop.Status {
	if p.left--; p.left > 0 {
		return sendloop.More
	}
	return sendloop.Idle
}

// sendByClock reads the monotonic clock alone, which is the cheaper read. It is
// not inlined, so that it too calls its sender through the interface.
//
//go:noinline
func sendByClock(s sendloop.Sender) {
	for start := time.Now(); s.Send() == sendloop.More; {
		if time.Since(start) >= 100*time.Microsecond {
			runtime.Gosched()
			start = time.Now()
		}
	}
}

func newScheduler(b *testing.B, c sendloop.Config) *sendloop.Scheduler {
	s, err := sendloop.NewScheduler(c)
	if err != nil {
		b.Fatal(err)
	}
	return s
}

// kickRounds kicks every flow from one goroutine and waits until one worker has
// run them all, again and again.
type kickRounds struct {
	flows    int
	shuffled bool // kick in an order unrelated to the order in memory
}

// A roundEnd is the sender of every flow. It signals when all have run.
type roundEnd struct {
	done       chan struct{}
	_          [128]byte // keeps what the worker writes away from the kicker
	ran, flows int
}

func (r *roundEnd) Send() sendloop.Status {
	if r.ran++; r.ran == r.flows {
		r.ran = 0
		r.done <- struct{}{}
	}
	return sendloop.Idle
}

func runKickRounds[F interface{ Kick() }](b *testing.B, k kickRounds, newFlow func(sendloop.Sender) F, work func(context.Context)) {
	end := &roundEnd{done: make(chan struct{}, 1), flows: k.flows}
	flows := make([]F, k.flows)
	for i := range flows {
		flows[i] = newFlow(end)
	}
	if k.shuffled {
		rand.New(rand.NewPCG(1, 0)).Shuffle(len(flows), func(i, j int) { flows[i], flows[j] = flows[j], flows[i] })
	}
	var worker sync.WaitGroup
	worker.Go(func() { work(b.Context()) })
	b.Cleanup(worker.Wait)
	for b.Loop() {
		for _, f := range flows {
			f.Kick()
		}
		<-end.done
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(k.flows), string(nsPerOp))
}

func (k kickRounds) scheduler(b *testing.B) {
	s := newScheduler(b, sendloop.Config{})
	runKickRounds(b, k, s.NewFlow, func(ctx context.Context) { _ = s.Work(ctx) })
}

// A channelFlow does the least that coalesces kicks without losing one. It is right
// for one worker only, and has neither Close nor a backlog.
type channelFlow struct {
	queued atomic.Bool
	ready  chan *channelFlow
	sender sendloop.Sender
}

func (f *channelFlow) Kick() {
	if f.queued.CompareAndSwap(false, true) {
		f.ready <- f
	}
}

func (f *channelFlow) run() {
	f.queued.Store(false)
	f.sender.Send()
}

// rangeWorker is the fastest worker on a channel, but a Kick after it stops panics.
func rangeWorker(ctx context.Context, ready chan *channelFlow) {
	context.AfterFunc(ctx, func() { close(ready) })
	for f := range ready {
		f.run()
	}
}

// selectWorker can be stopped at any time, as Scheduler.Work can.
func selectWorker(ctx context.Context, ready chan *channelFlow) {
	for done := ctx.Done(); ; {
		select {
		case f := <-ready:
			f.run()
		case <-done:
			return
		}
	}
}

func (k kickRounds) channel(work func(context.Context, chan *channelFlow)) func(*testing.B) {
	return func(b *testing.B) {
		ready := make(chan *channelFlow, k.flows)
		runKickRounds(b, k,
			func(s sendloop.Sender) *channelFlow { return &channelFlow{ready: ready, sender: s} },
			func(ctx context.Context) { work(ctx, ready) })
	}
}

func kickCoalesced(b *testing.B) {
	f := newScheduler(b, sendloop.Config{}).NewFlow(new(packetCount))
	for range b.N {
		f.Kick()
	}
}

func backlogTurn(n int) func(*testing.B) {
	return func(b *testing.B) {
		s := newScheduler(b, sendloop.Config{MaxSends: 1})
		for range n {
			s.NewFlow(sendloop.SenderFunc(func() sendloop.Status { return sendloop.More })).Kick()
			s.Poll()
		}
		for b.Loop() {
			s.Poll()
		}
	}
}
