package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/puzpuzpuz/xsync/v4"

	"github.com/sendpath/sendpath/counters"
	"github.com/sendpath/sendpath/counters/promcounters"
)

func init() {
	register("counters",
		row{
			name:  "Counter Add, one writer",
			ours:  counterAdd,
			peers: []peer{{name: "atomic", run: atomicAdd, target: 1}},
		},
		row{
			name: "Shard Add, two writers",
			ours: shardAdd,
			peers: []peer{
				{name: "xsync", run: xsyncAdd, target: 6},
				{name: "Prometheus counter", run: prometheusAdd},
			},
		},
	)
	for _, n := range []int{10, 10_000} {
		register("counters",
			row{name: fmt.Sprintf("Snapshot, %d names", n), ours: onCounters(n, func(s *counters.Set, _ counters.Snapshot) { s.Snapshot() })},
			row{name: fmt.Sprintf("Reset, %d names", n), ours: onCounters(n, func(s *counters.Set, _ counters.Snapshot) { s.Reset() })},
			row{name: fmt.Sprintf("Sub, %d names", n), ours: onCounters(n, func(_ *counters.Set, snap counters.Snapshot) { snap.Sub(snap) })},
			row{
				name:  fmt.Sprintf("a scrape, %d names", n),
				ours:  scrapeCounters(n),
				peers: []peer{{name: "Prometheus counters", run: scrapePrometheus(n)}},
			},
		)
	}
}

func counterAdd(b *testing.B) {
	c := new(counters.Set).Counter("c", "")
	for range b.N {
		c.Add(1)
	}
}

func atomicAdd(b *testing.B) {
	var c atomic.Uint64
	for range b.N {
		c.Add(1)
	}
}

// twoWriters shares b.N additions between two goroutines.
func twoWriters(b *testing.B, add func(times int)) {
	var writers sync.WaitGroup
	writers.Go(func() { add(b.N / 2) })
	add(b.N - b.N/2)
	writers.Wait()
}

func shardAdd(b *testing.B) {
	c := new(counters.Set).Counter("c", "")
	twoWriters(b, func(times int) {
		h := c.Shard()
		defer h.Close()
		for range times {
			h.Add(1)
		}
	})
}

func xsyncAdd(b *testing.B) {
	c := xsync.NewCounter()
	twoWriters(b, func(times int) {
		for range times {
			c.Inc()
		}
	})
}

func prometheusAdd(b *testing.B) {
	c := prometheus.NewCounter(prometheus.CounterOpts{Name: "c"})
	twoWriters(b, func(times int) {
		for range times {
			c.Inc()
		}
	})
}

const counterHelp = "Packets sent again."

func setOfCounters(n int) *counters.Set {
	s := new(counters.Set)
	for i := range n {
		s.Counter(fmt.Sprint("RcResend", i), counterHelp).Add(uint64(i))
	}
	return s
}

func onCounters(n int, op func(*counters.Set, counters.Snapshot)) func(*testing.B) {
	return func(b *testing.B) {
		s := setOfCounters(n)
		snap := s.Snapshot()
		for b.Loop() {
			op(s, snap)
		}
	}
}

// scrape returns the text that a Prometheus server would fetch from r.
func scrape(tb testing.TB, r *prometheus.Registry) string {
	response := httptest.NewRecorder()
	promhttp.HandlerFor(r, promhttp.HandlerOpts{}).ServeHTTP(response, &http.Request{})
	if response.Code != http.StatusOK {
		tb.Fatal(response.Body)
	}
	return response.Body.String()
}

func scrapeCounters(n int) func(*testing.B) {
	return func(b *testing.B) {
		r := prometheus.NewRegistry()
		r.MustRegister(promcounters.NewCollector("rc", setOfCounters(n)))
		for b.Loop() {
			scrape(b, r)
		}
	}
}

func scrapePrometheus(n int) func(*testing.B) {
	return func(b *testing.B) {
		r := prometheus.NewRegistry()
		for name, value := range setOfCounters(n).Snapshot().All() {
			c := prometheus.NewCounter(prometheus.CounterOpts{Name: "rc_" + name + "_total", Help: counterHelp})
			c.Add(float64(value))
			r.MustRegister(c)
		}
		for b.Loop() {
			scrape(b, r)
		}
	}
}
