package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/sendpath/sendpath/counters"
	"github.com/sendpath/sendpath/examples/loopback"
	"github.com/sendpath/sendpath/psncredit"
)

func copyCommand(ctx context.Context, args []string, out, status *printer) error {
	var cfg loopback.Config
	c := newCommand("copy", "Carries the file SRC through the driver over loopback UDP. DST appears only once it is whole and verified.", "SRC", "DST")
	c.linkFlags(&cfg, 4)
	c.fraction(&cfg.Faults.Dup, "dup", "duplicate")
	c.fraction(&cfg.Faults.Reorder, "reorder", "delay")
	c.fraction(&cfg.Faults.Corrupt, "corrupt", "flip a bit in")
	c.Func("first-psn", "number each connection's first packet `N`", func(s string) error {
		n, err := strconv.ParseUint(s, 0, 24)
		if cfg.FirstPSN = psncredit.PSN(n); err != nil {
			return fmt.Errorf("want 0 to %d", 1<<24-1)
		}
		return nil
	})
	pcap := c.String("pcap", "", "record every packet in `FILE`, for Wireshark")
	if err := c.parse(args, out); err != nil {
		return err
	}
	src, dst := c.Arg(0), c.Arg(1)

	capture := lazyFile{path: *pcap}
	if *pcap != "" {
		if samePlace(*pcap, src) || samePlace(*pcap, dst) {
			return usageError(fmt.Sprintf("-pcap %q would overwrite SRC or DST", *pcap))
		}
		cfg.Capture = &capture
	}
	meter := meter{out: status}
	r, err := loopback.CopyFile(ctx, cfg, dst, src, meter.show)
	meter.erase()
	if err := cmp.Or(err, capture.Close()); err != nil {
		return err
	}

	if c.json {
		return printJSON(out, struct {
			Bytes    int64             `json:"bytes"`
			Seconds  float64           `json:"seconds"`
			Counters counters.Snapshot `json:"counters"`
		}{r.Bytes, r.Elapsed.Seconds(), r.Counters})
	}
	out.paragraph("", "Copied "+describe(r))
	out.counters(r.Counters)
	return nil
}

// samePlace reports whether two paths lead to one file, or would once it exists.
func samePlace(a, b string) bool {
	same := func(a, b string) bool {
		infoA, errA := os.Stat(a)
		infoB, errB := os.Stat(b)
		return errA == nil && errB == nil && os.SameFile(infoA, infoB)
	}
	return same(a, b) || filepath.Base(a) == filepath.Base(b) && same(filepath.Dir(a), filepath.Dir(b))
}

// A lazyFile is created by its first write, so a copy that cannot start leaves
// an earlier capture alone.
type lazyFile struct {
	path string
	f    *os.File
}

func (l *lazyFile) Write(b []byte) (n int, err error) {
	if l.f == nil {
		if l.f, err = os.Create(l.path); err != nil {
			return 0, err
		}
	}
	return l.f.Write(b)
}

func (l *lazyFile) Close() error {
	if l.f == nil {
		return nil
	}
	return l.f.Close()
}

// A meter shows progress on one line of a terminal, and nowhere else.
type meter struct {
	out   *printer
	shown time.Time
}

func (m *meter) show(done, size int64) {
	if !m.out.terminal || done != size && time.Since(m.shown) < 100*time.Millisecond {
		return
	}
	m.shown = time.Now()
	if done == size {
		m.print("verifying")
	} else {
		m.print(fmt.Sprintf("%3d%%  %s", 100*done/max(size, done), byteCount(done)))
	}
}

func (m *meter) erase() {
	if !m.shown.IsZero() {
		m.print("")
	}
}

func (m *meter) print(text string) { m.out.printf("\r%-*.[1]*s\r", m.out.width-1, text) }
