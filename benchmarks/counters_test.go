package main

import (
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/counters"
	"github.com/sendpath/sendpath/counters/promcounters"
)

// The two packages meet here because neither's module requires the other's.
func TestScrapeOfARealSetIgnoresReset(t *testing.T) {
	var s counters.Set
	r := prometheus.NewPedanticRegistry()
	r.MustRegister(promcounters.NewCollector("rc", &s))

	s.Counter("RcResend", "Sent\nagain.").Shard().Add(2)
	s.Func("SendSched", `A \ B.`, func() uint64 { return 3 })
	s.Gauge("in flight", "Packets.", func() uint64 { return 4 })
	s.Counter("Gone", "")
	s.Reset()
	s.Remove("Gone")
	s.Counter("RcResend", "").Add(5)

	require.Equal(t, `# HELP rc_RcResend_total Sent\nagain.
# TYPE rc_RcResend_total counter
rc_RcResend_total 7
# HELP rc_SendSched_total A \\ B.
# TYPE rc_SendSched_total counter
rc_SendSched_total 3
# HELP rc_in_x20flight Packets.
# TYPE rc_in_x20flight gauge
rc_in_x20flight 4
`, scrape(t, r))
}
