package promcounters_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/sendpath/sendpath/counters/promcounters"
)

// fixed stands in for a *counters.Set, which has the same method.
type fixed struct{}

func (fixed) Each(f func(name, help string, value uint64, gauge bool)) {
	f("Queued", "Packets waiting.", 3, true)
	f("RcResend", "Packets sent again.", 2048, false)
}

func Example() {
	registry := prometheus.NewRegistry()
	registry.MustRegister(promcounters.NewCollector("rc", fixed{}))
	handler := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})

	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	fmt.Print(response.Body)
	// Output:
	// # HELP rc_Queued Packets waiting.
	// # TYPE rc_Queued gauge
	// rc_Queued 3
	// # HELP rc_RcResend_total Packets sent again.
	// # TYPE rc_RcResend_total counter
	// rc_RcResend_total 2048
}
