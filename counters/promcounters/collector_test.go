package promcounters_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/counters/promcounters"
)

type entry struct {
	name, help string
	value      uint64
	gauge      bool
}

// A source stands in for a counters.Set.
type source []entry

func (s *source) Each(f func(name, help string, value uint64, gauge bool)) {
	for _, e := range *s {
		f(e.name, e.help, e.value, e.gauge)
	}
}

func registryOf(namespace string, s *source) *prometheus.Registry {
	r := prometheus.NewPedanticRegistry()
	r.MustRegister(promcounters.NewCollector(namespace, s))
	return r
}

// scrape fetches r over HTTP on loopback, and returns the families by name.
func scrape(t *testing.T, r *prometheus.Registry, format expfmt.FormatType) map[string]*dto.MetricFamily {
	server := httptest.NewServer(promhttp.HandlerFor(r, promhttp.HandlerOpts{}))
	defer server.Close()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
	require.NoError(t, err)
	request.Header.Set("Accept", string(expfmt.NewFormat(format)))
	response, err := server.Client().Do(request)
	require.NoError(t, err)
	defer func() { require.NoError(t, response.Body.Close()) }()
	require.Equal(t, http.StatusOK, response.StatusCode)
	require.Equal(t, format, expfmt.ResponseFormat(response.Header).FormatType())

	families := map[string]*dto.MetricFamily{}
	for decoder := expfmt.NewDecoder(response.Body, expfmt.NewFormat(format)); ; {
		family := new(dto.MetricFamily)
		err := decoder.Decode(family)
		if errors.Is(err, io.EOF) {
			return families
		}
		require.NoError(t, err)
		families[family.GetName()] = family
	}
}

func TestScrapeShowsCountersAndGauges(t *testing.T) {
	want := map[string]entry{
		"rc_RcResend_total":         {"RcResend", "Packets sent again.", 1 << 53, false},
		"rc_SendSched_total":        {"SendSched", "a \\n \\\\ \"b\"\n# TYPE x gauge\nx 1", 2, false},
		"rc_port_xmit_data_total":   {"port_xmit_data", "µ", 3, false},
		"rc_queue_length":           {"queue_length", "", 4, true},
		"rc_bytes_x2Fsent_total":    {"bytes/sent", "", 5, false},
		"rc_slots_total":            {"slots", "", 6, false},
		"rc_slots_x5Ftotal":         {"slots_total", "", 7, true},
		"rc_a_x7Bb_x3D_x22_x0A_x7D": {"a{b=\"\n}", "", 8, true},
	}
	var s source
	for _, e := range want {
		s = append(s, e)
	}
	for _, format := range []expfmt.FormatType{expfmt.TypeTextPlain, expfmt.TypeProtoDelim} {
		families := scrape(t, registryOf("rc", &s), format)
		require.Len(t, families, len(want))
		for name, e := range want {
			require.Contains(t, families, name)
			f := families[name]
			require.Equal(t, e.help, f.GetHelp())
			require.Equal(t, e.gauge, f.GetType() == dto.MetricType_GAUGE, name)
			require.Equal(t, float64(e.value), f.Metric[0].GetCounter().GetValue()+f.Metric[0].GetGauge().GetValue(), name)
		}
	}
}

func TestHelpThatIsNotUTF8IsMended(t *testing.T) {
	families := scrape(t, registryOf("", &source{{name: "a", help: "b\xffc"}}), expfmt.TypeProtoDelim)
	require.Equal(t, "b\uFFFDc", families["a_total"].GetHelp())
}

func TestEachScrapeShowsThePresentNames(t *testing.T) {
	var s source
	r := registryOf("rc", &s)
	require.Empty(t, scrape(t, r, expfmt.TypeTextPlain))
	s = source{{name: "a", help: "old"}, {name: "b"}}
	require.Len(t, scrape(t, r, expfmt.TypeTextPlain), 2)
	s = source{{name: "a", help: "new"}}
	families := scrape(t, r, expfmt.TypeTextPlain)
	require.Len(t, families, 1)
	require.Equal(t, "new", families["rc_a_total"].GetHelp())
	s = source{{name: "a", help: "new", gauge: true}}
	require.Contains(t, scrape(t, r, expfmt.TypeTextPlain), "rc_a")
}

func TestSourcesShareARegistryByLabel(t *testing.T) {
	r := prometheus.NewPedanticRegistry()
	for _, port := range []string{"1", "2"} {
		prometheus.WrapRegistererWith(prometheus.Labels{"port": port}, r).
			MustRegister(promcounters.NewCollector("rc", &source{{name: "a"}}))
	}
	require.Len(t, scrape(t, r, expfmt.TypeTextPlain)["rc_a_total"].Metric, 2)
}

func TestConcurrentScrapes(t *testing.T) {
	r := registryOf("rc", &source{{name: "a"}, {name: "b"}})
	var scrapers sync.WaitGroup
	for range 8 {
		scrapers.Go(func() {
			if families, err := r.Gather(); err != nil || len(families) != 2 {
				t.Errorf("got %d families and error %v", len(families), err)
			}
		})
	}
	scrapers.Wait()
}

func TestNilSourcePanicsAtOnce(t *testing.T) {
	require.PanicsWithValue(t, "promcounters: NewCollector with a nil Source", func() { promcounters.NewCollector("", nil) })
}

// requireValidAndDistinct exports each name both as a counter and as a gauge.
func requireValidAndDistinct(t *testing.T, namespace string, names []string) {
	var s source
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		s = append(s, entry{name: name, help: name}, entry{name: name, help: name, gauge: true})
	}
	families, err := registryOf(namespace, &s).Gather()
	require.NoError(t, err)
	require.Len(t, families, len(s))
	openMetricsNames := map[string]bool{} // which leave out a counter's suffix
	for _, f := range families {
		require.True(t, validName.MatchString(f.GetName()), f.GetName())
		openMetricsNames[strings.TrimSuffix(f.GetName(), "_total")] = true
	}
	require.Len(t, openMetricsNames, len(s)/2)
	require.NotContains(t, openMetricsNames, "")
}

var validName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// The names are every string of up to four pieces that could be confused.
func TestNamesAreValidAndDistinct(t *testing.T) {
	names := []string{""}
	for range 4 {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			for _, piece := range []string{"_", "x", "5F", "2D", "-", "total", "\xff"} {
				names = append(names, name+piece)
			}
		}
	}
	names = append(names, "RcResend", "rc_resend", "rcresend", "rc.resend", "rc:resend", "rc resend", "é", "è", "\x00", "__name__")
	for _, namespace := range []string{"", "rc", "9 lives_x"} {
		requireValidAndDistinct(t, namespace, names)
	}
}

func FuzzNames(f *testing.F) {
	f.Add("", "a-b", "a_x2Db")
	f.Fuzz(func(t *testing.T, namespace, a, b string) { requireValidAndDistinct(t, namespace, []string{a, b}) })
}
