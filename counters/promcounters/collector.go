package promcounters

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"
)

// A Source is a group of named values, such as a *counters.Set.
type Source interface {
	// Each calls f once for each name. Unless gauge is true, the value is a
	// running total. Scrapes may call Each from several goroutines at once.
	Each(f func(name, help string, value uint64, gauge bool))
}

// NewCollector returns a collector that reads s at every scrape. The namespace
// begins each metric's name and may be empty. NewCollector panics if s is nil.
//
// The names in s may change, so the collector is what package prometheus calls
// unchecked: a registry cannot unregister it, and reports a clash with another
// collector when it is scraped. Give each source its own namespace, or its own
// labels with [prometheus.WrapRegistererWith].
//
// The collector is safe for concurrent use.
func NewCollector(namespace string, s Source) prometheus.Collector {
	if s == nil {
		panic("promcounters: NewCollector with a nil Source")
	}
	if namespace != "" {
		namespace += "_"
	}
	return &collector{prefix: namespace, source: s}
}

type collector struct {
	prefix string
	source Source
}

func (*collector) Describe(chan<- *prometheus.Desc) {}

func (c *collector) Collect(metrics chan<- prometheus.Metric) {
	c.source.Each(func(name, help string, value uint64, gauge bool) {
		kind := prometheus.CounterValue
		if gauge {
			kind = prometheus.GaugeValue
		}
		desc := prometheus.NewDesc(metricName(c.prefix+name, gauge), strings.ToValidUTF8(help, "\uFFFD"), nil, nil)
		metrics <- prometheus.MustNewConstMetric(desc, kind, float64(value))
	})
}
