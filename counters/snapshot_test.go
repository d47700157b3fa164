package counters_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/counters"
)

func setOf(v values) *counters.Set {
	s := new(counters.Set)
	for name, n := range v {
		s.Counter(name, "").Add(n)
	}
	return s
}

func TestZeroSnapshotIsEmpty(t *testing.T) {
	var zero counters.Snapshot
	require.Zero(t, zero.Get("a"))
	require.Empty(t, zero.String())
	require.Equal(t, "{}", new(counters.Set).String())
	snap := setOf(values{"a": 1}).Snapshot()
	require.Empty(t, valuesOf(zero.Sub(snap)))
	require.Equal(t, values{"a": 1}, valuesOf(snap.Sub(zero)))
}

func TestSubIsExactAcrossAReset(t *testing.T) {
	s := setOf(values{"c": 10})
	n := uint64(10)
	s.Func("f", "", func() uint64 { return n })
	s.Gauge("g", "", func() uint64 { return n })
	before := s.Snapshot()
	for range 3 {
		s.Counter("c", "").Add(1)
		s.Counter("new", "").Add(2)
		n++
		s.Reset()
	}
	after := s.Snapshot()
	require.Equal(t, values{"c": 3, "f": 3, "g": 13, "new": 6}, valuesOf(after.Sub(before)))
	require.Equal(t, values{"c": 0, "f": 0, "g": 10}, valuesOf(before.Sub(after)), "the wrong way round")
	require.Equal(t, values{"c": 0, "f": 0, "g": 13, "new": 0}, valuesOf(after), "a snapshot never changes")
}

func TestAllIsSortedAndStops(t *testing.T) {
	var names string
	for name := range setOf(values{"d": 0, "b": 0, "a": 0, "c": 0}).Snapshot().All() {
		if names += name; name == "c" {
			break
		}
	}
	require.Equal(t, "abc", names)
}

func TestTableIsAligned(t *testing.T) {
	snap := setOf(values{"RcResend": 12345, "µs": 7, "a\nb": 0, "": 1}).Snapshot()
	require.Equal(t, strings.Join([]string{
		`""            1`,
		`RcResend  12345`,
		`"a\nb"        0`,
		`µs            7`,
	}, "\n"), fmt.Sprint(snap))
}

func TestJSONAndLogAreFlatAndExact(t *testing.T) {
	s := setOf(values{`b"`: math.MaxUint64, "a": 1})
	const want = `{"a":1,"b\"":18446744073709551615}`
	require.Equal(t, want, s.String())
	text, err := json.Marshal(s.Snapshot())
	require.NoError(t, err)
	require.Equal(t, want, string(text))

	var log bytes.Buffer
	slog.New(slog.NewTextHandler(&log, nil)).Info("done", "rc", s.Snapshot())
	require.Contains(t, log.String(), ` rc.a=1 "rc.b\""=18446744073709551615`)
}

func FuzzNamesStayText(f *testing.F) {
	f.Add("\xff", "\xfe")
	f.Add("\xff", `"\xff"`)
	f.Add("\x1b[2J\r\n", "%d\u2028\u202e")
	f.Add(`":1,"x`, "</script>")
	f.Fuzz(func(t *testing.T, a, b string) {
		want := values{a: 1, b: 2}
		s := setOf(want)
		var got values
		require.NoError(t, json.Unmarshal([]byte(s.String()), &got))
		require.Len(t, got, len(want))
		for name, n := range want {
			if utf8.ValidString(name) {
				require.Equal(t, n, got[name])
			}
		}
		lines := strings.Split(s.Snapshot().String(), "\n")
		require.Len(t, lines, len(want))
		require.NotRegexp(t, `[\p{Cc}\p{Cf}\p{Zl}]`, strings.Join(lines, ""))
	})
}
