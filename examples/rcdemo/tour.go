package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/sendpath/sendpath/examples/link"
	"github.com/sendpath/sendpath/examples/loopback"
)

// tour shows the scenarios, then a transfer over real sockets.
func tour(ctx context.Context, out *printer) error {
	if err := scenariosCommand(nil, out); err != nil {
		return err
	}
	const size = 64_000_000
	data := make(memory, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // never fails
	cfg := loopback.Config{Conns: 16, Selective: true, Faults: link.Faults{Loss: 0.01}}
	r, err := loopback.Transfer(ctx, cfg, make(memory, size), bytes.NewReader(data), nil)
	if err != nil {
		return err
	}
	out.printf("\n")
	out.paragraph("", fmt.Sprintf("Over real UDP, on %d connections that lose %g%% of packets:", cfg.Conns, 100*cfg.Faults.Loss))
	out.paragraph("  ", fmt.Sprintf("%s %d packets went again. Counters:", describe(r), r.Counters.Get("RcResend")))
	out.counters(r.Counters)
	return nil
}

func describe(r loopback.Result) string {
	megabytes, seconds := float64(r.Bytes)/1e6, r.Elapsed.Seconds()
	return fmt.Sprintf("%s in %.2f s (%.0f MB/s), verified.", byteCount(r.Bytes), seconds, megabytes/max(seconds, 1e-9))
}

func byteCount(n int64) string {
	if n < 1e6 {
		return fmt.Sprintf("%d bytes", n)
	}
	return fmt.Sprintf("%.1f MB", float64(n)/1e6)
}

// memory is a [loopback.Store] of a fixed size.
type memory []byte

func (m memory) ReadAt(b []byte, offset int64) (int, error) {
	return bytes.NewReader(m).ReadAt(b, offset)
}

func (m memory) WriteAt(b []byte, offset int64) (int, error) {
	if offset+int64(len(b)) > int64(len(m)) {
		return 0, io.ErrShortWrite
	}
	return copy(m[offset:], b), nil
}
