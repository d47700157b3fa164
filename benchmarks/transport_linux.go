package main

import (
	"flag"
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
)

// A load is the traffic that a whole transport carries over loopback UDP.
type load struct {
	flows int     // bulk flows, each always backlogged
	loss  float64 // the fraction of datagrams dropped, in each direction
	ping  bool    // add 64-byte round trips on a flow of their own
}

// An outcome is what the receivers saw.
type outcome struct {
	mbPerS, jain float64
	p99          time.Duration
}

// A transport carries a load for the given time.
type transport func(testing.TB, load, time.Duration) outcome

// side makes a side of a row. It runs for a fixed time, whatever b.N is, and
// estimates allocations for each KiB delivered, set-up included.
func (l load) side(carry transport) func(*testing.B) {
	return func(b *testing.B) {
		d := transportTime()
		if l.flows >= 1000 {
			d *= 4 // or each flow has so few turns that one more or less shows as unfairness
		}
		debug.FreeOSMemory() // or the last side's heap is returned during this one
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		start := time.Now()
		out := carry(b, l, d)
		elapsed := time.Since(start)
		runtime.ReadMemStats(&after)

		b.ReportMetric(0, string(nsPerOp))
		b.ReportMetric(out.mbPerS, string(mbPerS))
		b.ReportMetric(float64(after.Mallocs-before.Mallocs)/(out.mbPerS*1e6*elapsed.Seconds()/1024), "allocs/op")
		if l.ping {
			b.ReportMetric(out.p99.Seconds()*1e6, string(p99))
		} else if l.flows > 1 {
			b.ReportMetric(out.jain, jainMetric)
		}
	}
}

// transportTime is ten samples long, which lets a congestion controller settle.
func transportTime() time.Duration {
	sample, err := time.ParseDuration(flag.Lookup("test.benchtime").Value.String())
	if err != nil { // a count of iterations
		return 100 * time.Millisecond
	}
	return 10 * sample
}

// jain returns Jain's fairness index: 1 for equal shares, 1/n if one has all.
func jain(shares []float64) float64 {
	sum := floats.Sum(shares)
	return sum * sum / (float64(len(shares)) * floats.Dot(shares, shares))
}
