package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func rcdemo(ctx context.Context, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = run(ctx, args, &out, &errs)
	return status, out.String(), errs.String()
}

func succeed(t *testing.T, args ...string) string {
	t.Helper()
	status, stdout, stderr := rcdemo(t.Context(), args...)
	require.Empty(t, stderr)
	require.Zero(t, status)
	return stdout
}

func TestTourFitsOneScreen(t *testing.T) {
	out := succeed(t)
	lines := strings.Split(out, "\n")
	require.LessOrEqual(t, len(lines), 24)
	for _, line := range lines {
		require.LessOrEqual(t, len(line), 80, line)
	}
	for _, want := range []string{"iowait", "psncredit", "sendloop", "rctimer", "tidflow", "###", "MB/s), verified", "RcResend"} {
		require.Contains(t, out, want)
	}
}

func TestSameSeedGivesTheSameScenarios(t *testing.T) {
	out := succeed(t, "scenarios", "-json", "-seed", "7")
	require.Equal(t, out, succeed(t, "scenarios", "-json", "-seed", "7"))
	require.Regexp(t, `^\{"scenarios":\[(\{"package":"\w+","metric":"[\w ]+","without":\d+,"with":\d+\},?){5}\]\}\n$`, out)
}

func TestCopyReportsJSONAndCaptures(t *testing.T) {
	t.Chdir(t.TempDir())
	content := strings.Repeat("sendpath", 50_000)
	require.NoError(t, os.WriteFile("src", []byte(content), 0o600))
	var got struct {
		Bytes    int
		Seconds  float64
		Counters map[string]int
	}
	out := succeed(t, strings.Fields("copy -json -conns 2 -mtu 512 -loss .02 -dup .02 -reorder .02 -corrupt .02 -first-psn 0xFFFFF0 -pcap p src dst")...)
	require.NoError(t, json.Unmarshal([]byte(out), &got))
	require.Equal(t, len(content), got.Bytes)
	require.Positive(t, got.Seconds)
	require.Positive(t, got.Counters["RcResend"])
	for _, name := range []string{"SendSched", "PioWait", "TidWait", "RcStalls", "RcTimeOut", "RnrNak", "SeqNak"} {
		require.Contains(t, got.Counters, name)
	}
	copied, err := os.ReadFile("dst")
	require.NoError(t, err)
	require.Equal(t, content, string(copied))
	capture, err := os.Stat("p")
	require.NoError(t, err)
	require.Greater(t, capture.Size(), int64(len(content)))

	require.Contains(t, succeed(t, "copy", "-selective", "src", "dst"), "Copied 400000 bytes")
}

func TestBenchReportsJSON(t *testing.T) {
	// A run too short for this machine to deliver anything fails, so lengthen it.
	var status int
	var out string
	for _, d := range []string{"100ms", "1s", "10s"} {
		if status, out, _ = rcdemo(t.Context(), "bench", "-json", "-ping", "-conns", "3", "-duration", d); status == 0 {
			break
		}
	}
	require.Regexp(t, `^\{"mb_per_s":[\d.]+,"jain":[01][\d.]*,"p99_us":[1-9][\d.]*,"counters":\{.*"RcResend":\d+.*\}\}\n$`, out)
}

func TestMistakesGetOneClearLine(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("src", []byte("data"), 0o600))
	for args, want := range map[string]struct {
		status int
		text   string
	}{
		"fly":                              {2, `unknown command "fly"`},
		"scenarios extra":                  {2, `["extra"]`},
		"bench -fast":                      {2, "not defined: -fast"},
		"bench -duration 0":                {2, "-duration is 0s"},
		"bench -conns 0":                   {2, "want 1 to 100000"},
		"bench -mtu 1500":                  {2, "want 256, 512"},
		"bench -loss 5%":                   {2, "0.01 for 1%"},
		"bench -loss NaN":                  {2, "fraction"},
		"bench -loss 1 -duration 1ms":      {1, "no message was delivered"},
		"copy src":                         {2, "rcdemo copy [flags] SRC DST"},
		"copy src dst -json":               {2, "want flags first"},
		"copy -first-psn 16777216 src dst": {2, "want 0 to 16777215"},
		"copy -pcap ./src src dst":         {2, "would overwrite"},
		"copy -pcap ./dst src dst":         {2, "would overwrite"},
		"copy -pcap no/p src dst":          {1, "no/p"},
		"copy -pcap p missing\nfile dst":   {1, `missing\nfile`},
	} {
		status, stdout, stderr := rcdemo(t.Context(), strings.Split(args, " ")...)
		require.Equal(t, want.status, status, args)
		require.Empty(t, stdout)
		require.Contains(t, stderr, want.text)
		require.Equal(t, 1, strings.Count(stderr, "\n"), stderr)
	}
	files, err := filepath.Glob("*")
	require.NoError(t, err)
	require.Equal(t, []string{"src"}, files)
}

func TestInterruptEndsABench(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	status, _, stderr := rcdemo(ctx, "bench", "-duration", "1h")
	require.Equal(t, 130, status)
	require.Equal(t, "rcdemo: interrupted\n", stderr)
}

func TestHelpGoesToStandardOutput(t *testing.T) {
	require.Contains(t, succeed(t, "-h"), "rcdemo copy SRC DST")
	for _, name := range []string{"scenarios", "copy", "bench"} {
		require.Regexp(t, "(?s)^Usage: rcdemo "+name+".*-json", succeed(t, name, "-h"))
	}
}

func TestNarrowTerminalWrapsTextAndShortensBars(t *testing.T) {
	var out strings.Builder
	p := &printer{w: &out, width: 24, terminal: true}
	p.paragraph("  ", "one two three four five six")
	p.bar("without", 100, 100)
	p.bar("with", 1, 100)
	require.Equal(t, "  one two three four\n  five six\n  without    100 ######\n  with         1 #\n", out.String())

	out.Reset()
	p.width = 13
	m := meter{out: p}
	m.show(5e6, 1e7)
	m.erase()
	require.Equal(t, "\r 50%  5.0 MB\r\r            \r", out.String())
}
