package loopback

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/examples/driver"
	"github.com/sendpath/sendpath/examples/link"
)

func random(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b)
	return b
}

// file writes a file in dir and returns its path.
func file(t *testing.T, dir, name string, content []byte) string {
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func requireFile(t *testing.T, path string, want []byte) {
	t.Helper()
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	require.True(t, bytes.Equal(want, got), "%s has %d bytes, want %d others", path, len(got), len(want))
}

func requireEntries(t *testing.T, dir string, n int) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, entries, n)
}

func TestFileArrivesWhole(t *testing.T) {
	faults := link.Faults{Loss: 0.01, Dup: 0.01, Reorder: 0.01, Corrupt: 0.01}
	for name, test := range map[string]struct {
		size int
		cfg  Config
	}{
		"empty":           {0, Config{}},
		"one byte":        {1, Config{Conns: 64}},
		"one whole chunk": {maxChunk - headerSize, Config{MTU: 8192}},
		"faults":          {1_000_003, Config{Conns: 3, Faults: faults, FirstPSN: 1<<24 - 10}},
		"selective":       {3_000_003, Config{Conns: 7, MTU: 256, Faults: faults, FirstPSN: 1<<24 - 10, Selective: true}},
		"no offload":      {1_000_003, Config{NoOffload: true}},
		"many":            {10_000_000, Config{Conns: 2000, MTU: 4096}},
	} {
		t.Run(name, func(t *testing.T) {
			dir, content := t.TempDir(), random(test.size)
			dst := filepath.Join(dir, "la copie é")
			var last int64
			r, err := CopyFile(t.Context(), test.cfg, dst, file(t, dir, "src", content), func(done, size int64) {
				require.EqualValues(t, test.size, size)
				last = done
			})
			require.NoError(t, err)
			require.EqualValues(t, test.size, r.Bytes)
			require.EqualValues(t, test.size, last)
			requireFile(t, dst, content)
			requireEntries(t, dir, 2)
		})
	}
}

func TestInterruptLeavesTheOldFile(t *testing.T) {
	for _, size := range []int{10, 20_000_000} { // during the check, and before it
		dir := t.TempDir()
		dst := file(t, dir, "dst", []byte("old"))
		ctx, cancel := context.WithCancel(t.Context())
		_, err := CopyFile(ctx, Config{}, dst, file(t, dir, "src", make([]byte, size)), func(int64, int64) { cancel() })
		require.ErrorIs(t, err, context.Canceled)
		requireFile(t, dst, []byte("old"))
		requireEntries(t, dir, 2)
	}
}

func TestDeadPeerLeavesTheOldFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	dst := file(t, dir, "dst", []byte("old"))
	_, err := CopyFile(t.Context(), Config{Faults: link.Faults{Loss: 1}}, dst, file(t, dir, "src", []byte("new")), nil)
	require.ErrorIs(t, err, driver.ErrRetryExceeded)
	requireFile(t, dst, []byte("old"))
	requireEntries(t, dir, 2)
}

func TestBadPathsAreNamed(t *testing.T) {
	dir := t.TempDir()
	src, missing := file(t, dir, "src", []byte("data")), filepath.Join(dir, "no", "such")
	for _, test := range []struct{ dst, src, want string }{
		{src, missing, missing}, {missing, src, missing}, {src, dir, "is a directory"}, {dir, src, "is a directory"},
		{src, dir + "/./src", "same file"}, {os.DevNull, src, "not a regular file"},
	} {
		_, err := CopyFile(t.Context(), Config{}, test.dst, test.src, nil)
		require.ErrorContains(t, err, test.want)
	}
	requireFile(t, src, []byte("data"))
	requireEntries(t, dir, 1)
}

func TestLinkIsFollowedAndPermissionsKept(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix permissions")
	}
	dir := t.TempDir()
	target, link := file(t, dir, "target", nil), filepath.Join(dir, "link")
	require.NoError(t, os.Chmod(target, 0o666))
	require.NoError(t, os.Symlink(target, link))
	_, err := CopyFile(t.Context(), Config{}, link, file(t, dir, "src", []byte("new")), nil)
	require.NoError(t, err)
	requireFile(t, target, []byte("new"))
	info, err := os.Stat(target)
	require.NoError(t, err)
	require.EqualValues(t, 0o666, info.Mode())
}

// A badDisk fails its writes with err, or else forgets them.
type badDisk struct{ err error }

func (d badDisk) WriteAt(b []byte, _ int64) (int, error) { return len(b), d.err }
func (badDisk) ReadAt(b []byte, _ int64) (int, error)    { clear(b); return len(b), nil }

func TestBadDiskFailsTheTransfer(t *testing.T) {
	transfer := func(dst Store, src io.Reader) error {
		_, err := Transfer(t.Context(), Config{}, dst, src, nil)
		return err
	}
	failure := errors.New("no space left")
	require.ErrorIs(t, transfer(badDisk{}, bytes.NewReader(random(100))), errMismatch)
	require.ErrorIs(t, transfer(badDisk{failure}, bytes.NewReader(random(100))), failure)
	require.ErrorIs(t, transfer(badDisk{}, iotest.ErrReader(failure)), failure)
}

func TestBadConfigurationIsNamed(t *testing.T) {
	for want, cfg := range map[string]Config{"Conns": {Conns: -1}, "MTU": {MTU: 3}, "Loss": {Faults: link.Faults{Loss: 2}}} {
		_, err := Bench(t.Context(), cfg, 0, false)
		require.ErrorContains(t, err, want)
	}
}

var soak = flag.Bool("soak", false, "go through the whole sequence space twice over real UDP")

type zeros struct{}

func (zeros) Read(b []byte) (int, error) { clear(b); return len(b), nil }

func TestSequenceSpaceWrapsTwiceWithAFlatHeap(t *testing.T) {
	if !*soak {
		t.Skip("needs -soak")
	}
	const size = 2<<24*256 + 1<<28
	for _, cfg := range []Config{{MTU: 256}, {MTU: 256, Selective: true, Faults: link.Faults{Loss: 0.01}}} {
		var heaps []uint64
		r, err := Transfer(t.Context(), cfg, badDisk{}, io.LimitReader(zeros{}, size), func(done int64) {
			if done > int64(len(heaps)+1)<<30 {
				var m runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&m)
				heaps = append(heaps, m.HeapAlloc)
			}
		})
		require.NoError(t, err)
		t.Log(r.Elapsed, r.Counters.Get("RcDelivered"), "packets; heap at each GiB:", heaps)
		require.Greater(t, r.Counters.Get("RcDelivered"), uint64(2<<24))
		require.InEpsilon(t, heaps[0], heaps[len(heaps)-1], 0.05)
	}
}
