package loopback

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/examples/link"
)

// BenchmarkLoopback runs for a second an iteration. It is the place to profile
// the driver with the kernel's work included.
func BenchmarkLoopback(b *testing.B) {
	for name, cfg := range map[string]Config{
		"one":       {},
		"thousand":  {Conns: 1000},
		"selective": {Selective: true, Faults: link.Faults{Loss: 0.05}},
		"plain":     {NoOffload: true},
	} {
		b.Run(name, func(b *testing.B) {
			var sum float64
			for b.Loop() {
				r, err := Bench(b.Context(), cfg, time.Second, false)
				require.NoError(b, err)
				sum += r.MBPerS
			}
			b.ReportMetric(sum/float64(b.N), "MB/s")
		})
	}
}
