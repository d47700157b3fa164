package main

import (
	"context"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/exp/stats"
	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"
)

// A stream is the two ends of a reliable byte stream.
type stream struct{ near, far io.ReadWriter }

// streams is a connected peer whose flows are byte streams.
type streams struct {
	bulk   []stream
	ping   *stream       // nil for no round trips
	write  int           // bytes in one Write
	warmUp time.Duration // not measured: windows and timeouts settle meanwhile
	close  func()        // fails every blocked Read and Write
}

// carry keeps every bulk stream full, with a goroutine at each end.
// It measures for d.
func (s streams) carry(tb testing.TB, d time.Duration) outcome {
	group, failed := errgroup.WithContext(context.Background())
	repeat := func(step func() error) {
		group.Go(func() error {
			for {
				if err := step(); err != nil {
					return err
				}
			}
		})
	}

	var measuring atomic.Bool
	source := make([]byte, s.write)
	delivered := make([]float64, len(s.bulk))
	for i, flow := range s.bulk {
		sink := make([]byte, s.write)
		repeat(func() error {
			_, err := flow.near.Write(source)
			return err
		})
		repeat(func() error {
			n, err := flow.far.Read(sink)
			if measuring.Load() {
				delivered[i] += float64(n)
			}
			return err
		})
	}
	var trips []float64
	if s.ping != nil {
		request, reply := make([]byte, 64), make([]byte, 64)
		repeat(func() error {
			if _, err := io.ReadFull(s.ping.far, reply); err != nil {
				return err
			}
			_, err := s.ping.far.Write(reply)
			return err
		})
		repeat(func() error {
			time.Sleep(time.Millisecond) // as between the driver's pings
			start := time.Now()
			if _, err := s.ping.near.Write(request); err != nil {
				return err
			}
			_, err := io.ReadFull(s.ping.near, request)
			if err == nil && measuring.Load() {
				trips = append(trips, float64(time.Since(start)))
			}
			return err
		})
	}

	time.Sleep(s.warmUp)
	start := time.Now()
	measuring.Store(true)
	time.Sleep(d)
	measuring.Store(false)
	elapsed := time.Since(start)
	err := context.Cause(failed)
	s.close()
	_ = group.Wait() // only the errors that closing causes are new
	require.NoError(tb, err)

	out := outcome{mbPerS: floats.Sum(delivered) / 1e6 / elapsed.Seconds(), jain: jain(delivered)}
	if len(trips) > 0 {
		out.p99 = time.Duration(stats.Quantiles(trips, 0.99)[0])
	}
	return out
}
