package main

import (
	"bytes"
	"flag"
	"fmt"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// reporting returns a side that reports the values in turn, one a sample.
func reporting(u unit, values ...float64) func(*testing.B) {
	samples := 0
	return func(b *testing.B) {
		b.ReportMetric(values[samples%len(values)], string(u))
		b.ReportMetric(0, "allocs/op")
		samples++
	}
}

// runOnce runs rows with samples too short for a second call of a side.
func runOnce(w io.Writer, rows []row, args ...string) error {
	return run(w, rows, parseFlags(append([]string{"-time", "1ns", "-rounds", "3", "-procs", "1"}, args...)))
}

func TestTableGivesTheMedianOfSameRoundRatios(t *testing.T) {
	var out strings.Builder
	require.NoError(t, runOnce(&out, []row{
		{name: "cost", unit: nsPerOp, ours: reporting(nsPerOp, 10, 20, 40), peers: []peer{
			{name: "slow", run: reporting(nsPerOp, 50, 40, 120), target: 4},
		}},
		{name: "rate", unit: mbPerS, ours: reporting(mbPerS, 1234), peers: []peer{
			{name: "half", run: reporting(mbPerS, 617), target: 2},
		}},
		{name: "alone", unit: p99, ours: reporting(p99, 1.5)},
		{name: "skipped"},
	}, "-run", "cost|rate|alone"))
	require.Equal(t, header(1)+
		"| cost | slow | 3x | 2–5 | 4x (missed) | 20 ns | 50 ns | 0 / 0 |\n"+
		"| rate | half | 2x | 2–2 | 2x | 1230 MB/s | 617 MB/s | 0 / 0 |\n"+
		"| alone |  |  |  |  | 1.5 µs |  | 0 |\n", out.String())
}

func TestSidesTakeTurnsAtEachGOMAXPROCS(t *testing.T) {
	var calls strings.Builder
	side := func(name string) func(*testing.B) {
		return func(b *testing.B) {
			fmt.Fprint(&calls, name, runtime.GOMAXPROCS(0), " ")
			b.ReportMetric(1, string(nsPerOp))
		}
	}
	r := row{unit: nsPerOp, ours: side("a"), peers: []peer{{run: side("b")}}}
	require.NoError(t, runOnce(io.Discard, []row{r}, "-rounds", "2", "-procs", "3,1"))
	require.Equal(t, "a3 b3 b3 a3 a1 b1 b1 a1 ", calls.String())
}

func TestFailuresNameTheirCause(t *testing.T) {
	broken := []row{{name: "broken", unit: nsPerOp, ours: (*testing.B).FailNow}}
	require.ErrorContains(t, runOnce(io.Discard, broken), "broken: sendpath failed")
	require.ErrorContains(t, runOnce(io.Discard, broken, "-run", "other"), `no row matches "other"`)
	require.ErrorContains(t, runOnce(io.Discard, broken, "-rounds", "0"), "-rounds is 0")
	require.ErrorContains(t, runOnce(io.Discard, broken, "-time", "0"), "-time is 0s")
	require.ErrorContains(t, runOnce(io.Discard, broken, "-chart", "c.txt"), ".svg or .png")
	require.ErrorIs(t, runOnce(io.Discard, broken, "-chart", "missing/c.svg"), os.ErrNotExist)
}

func TestChartIsAnImage(t *testing.T) {
	file := filepath.Join(t.TempDir(), "chart.png")
	r := row{unit: nsPerOp, ours: reporting(nsPerOp, 1), peers: []peer{{run: reporting(nsPerOp, 3), target: 2}}}
	require.NoError(t, runOnce(io.Discard, []row{r}, "-chart", file))
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	_, err = png.Decode(bytes.NewReader(data))
	require.NoError(t, err)
}

func TestAllocationsAreForEachReportedOperation(t *testing.T) {
	require.NoError(t, flag.Set("test.benchtime", "1x"))
	var s series
	require.True(t, s.sample(func(b *testing.B) {
		kept := make([]*[32]byte, 20_000)
		for i := range kept {
			kept[i] = new([32]byte)
		}
		b.StopTimer()
		runtime.KeepAlive(kept)
		b.ReportMetric(float64(b.Elapsed())/10_000, string(nsPerOp))
	}, nsPerOp))
	require.InDelta(t, 2, s.allocs[0], 0.1)
}
