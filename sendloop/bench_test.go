package sendloop_test

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sendpath/sendpath/sendloop"
)

// runByClock is a send loop that reads the clock for each packet.
//
//go:noinline
func runByClock(s sendloop.Sender) {
	for start := time.Now(); s.Send() == sendloop.More; {
		if time.Since(start) >= 100*µs {
			runtime.Gosched()
			start = time.Now()
		}
	}
}

func BenchmarkLoopPerPacket(b *testing.B) {
	b.Run("sendpath", func(b *testing.B) { _, _ = new(sendloop.Loop).Run(b.Context(), &burst{left: b.N}) })
	b.Run("clock", func(b *testing.B) { runByClock(&burst{left: b.N}) })
}

// A channelFlow is a flow for a channel to schedule; its flag coalesces kicks.
type channelFlow struct {
	queued atomic.Bool
	sender sendloop.Sender
}

func BenchmarkKickToRun(b *testing.B) {
	idle := sendloop.SenderFunc(func() sendloop.Status { return sendloop.Idle })
	for _, n := range []int{1000, 100_000, 1_000_000} {
		perFlow := func(b *testing.B) {
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(n), "ns/op")
		}
		b.Run(fmt.Sprintf("n=%d/sendpath", n), func(b *testing.B) {
			s := newScheduler(b, sendloop.Config{})
			flows := make([]*sendloop.Flow, n)
			for i := range flows {
				flows[i] = s.NewFlow(idle)
			}
			for b.Loop() {
				kick(flows...)
				for s.Poll() {
				}
			}
			perFlow(b)
		})
		b.Run(fmt.Sprintf("n=%d/channel", n), func(b *testing.B) {
			ready := make(chan *channelFlow, n)
			flows := make([]*channelFlow, n)
			for i := range flows {
				flows[i] = &channelFlow{sender: idle}
			}
			for b.Loop() {
				for _, f := range flows {
					if f.queued.CompareAndSwap(false, true) {
						ready <- f
					}
				}
				for len(ready) > 0 {
					f := <-ready
					f.queued.Store(false)
					f.sender.Send()
				}
			}
			perFlow(b)
		})
	}
}
