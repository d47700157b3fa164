package loopback

import (
	"context"
	"errors"
	"hash/maphash"
	"io"
	"time"

	"github.com/sendpath/sendpath/counters"
	"github.com/sendpath/sendpath/examples/driver"
)

// A Result describes a finished transfer.
type Result struct {
	Bytes    int64
	Elapsed  time.Duration // from the first read to the last write, without the check
	Counters counters.Snapshot
}

// A Store is where a transfer puts its data, and reads it back to check it.
type Store interface {
	io.WriterAt
	io.ReaderAt
}

const (
	minChunk      = 1 << 10
	maxChunk      = 256 << 10
	receiveMemory = 32 << 20
	sendMemory    = 8 << 20
)

// Transfer carries src to dst in chunks, dealt out over the connections, and
// then checks dst against a hash of what it read. Its memory does not depend on
// the length of src. progress, unless nil, is told the bytes written so far.
func Transfer(ctx context.Context, cfg Config, dst Store, src io.Reader, progress func(int64)) (Result, error) {
	var (
		r    Result
		hash maphash.Hash
		err  error
	)
	r.Counters, err = withPair(ctx, cfg, func(p *pair) error {
		t := transfer{pair: p}
		if err := t.open(); err != nil {
			return err
		}
		start := time.Now()
		p.start()
		p.wg.Go(func() { p.check(t.read(io.TeeReader(src, &hash))) })
		r.Bytes, err = t.write(dst, progress)
		r.Elapsed = time.Since(start)
		return err
	})
	if err != nil {
		return r, err
	}
	return r, verify(ctx, io.NewSectionReader(dst, 0, r.Bytes), &hash)
}

// A transfer keeps the file system off the devices' goroutines, so a slow disk
// makes the receiver not ready instead of silent.
type transfer struct {
	*pair
	conns   []*driver.Conn
	chunk   int
	free    chan []byte // the sender's buffers; nil for one not yet allocated
	arrived chan driver.Completion
	total   chan int64 // the length of the source, once all of it is acknowledged
}

func (t *transfer) open() error {
	depth := max(2, 32/t.cfg.Conns) // buffers for each connection
	buffers := depth * t.cfg.Conns
	t.chunk = min(max(receiveMemory/buffers&^(minChunk-1), minChunk), maxChunk)
	if whole := t.chunk &^ (8192 - 1); whole > 0 {
		t.chunk = whole // full packets at any MTU, which GSO can join
	}
	t.free = make(chan []byte, min(buffers, sendMemory/t.chunk))
	for range cap(t.free) {
		t.free <- nil
	}
	t.arrived, t.total = make(chan driver.Completion, buffers), make(chan int64, 1)

	memory := make([]byte, buffers*t.chunk)
	for i := range t.cfg.Conns {
		out, in, err := t.connect(i,
			func(c driver.Completion) error { t.free <- c.Data; return nil },
			func(c driver.Completion) error { t.arrived <- c; return nil })
		for n := 0; n < depth && err == nil; n++ {
			err, memory = in.Recv(memory[:t.chunk]), memory[t.chunk:]
		}
		if err != nil {
			return err
		}
		t.conns = append(t.conns, out)
	}
	return nil
}

// read sends src, and reports its length when all buffers have come back.
func (t *transfer) read(src io.Reader) error {
	var offset int64
	for turn, idle, more := 0, 0, true; idle < cap(t.free); turn = (turn + 1) % len(t.conns) {
		var buf []byte
		select {
		case buf = <-t.free:
		case <-t.ctx.Done():
			return nil
		}
		n := 0
		if more {
			if buf == nil {
				buf = make([]byte, t.chunk)
			}
			var err error
			n, err = io.ReadFull(src, buf[headerSize:t.chunk])
			if more = err == nil; !more && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
				return err
			}
		}
		if n == 0 {
			idle++
			continue
		}
		conn, chunk := t.conns[turn], sealChunk(buf, offset, n)
		offset += int64(n)
		t.sender.Do(func() { t.check(conn.Send(chunk)) })
	}
	t.total <- offset
	return nil
}

// write stores chunks until it has them all.
func (t *transfer) write(dst io.WriterAt, progress func(int64)) (written int64, err error) {
	for total := int64(-1); written != total; {
		select {
		case c := <-t.arrived:
			n, err := dst.WriteAt(openChunk(c.Data))
			if written += int64(n); err != nil {
				return written, err
			}
			t.receiver.Do(func() { t.check(c.Conn.Recv(c.Data[:t.chunk])) })
			if progress != nil {
				progress(written)
			}
		case total = <-t.total:
		case <-t.ctx.Done():
			return written, context.Cause(t.ctx)
		}
	}
	return written, nil
}

var errMismatch = errors.New("the copy differs from what was read")

// verify reads r to its end and compares its hash with want.
func verify(ctx context.Context, r io.Reader, want *maphash.Hash) error {
	var got maphash.Hash
	got.SetSeed(want.Seed())
	buf := make([]byte, maxChunk)
	for ctx.Err() == nil {
		n, err := io.CopyBuffer(&got, io.LimitReader(r, 64*maxChunk), buf)
		switch {
		case err != nil:
			return err
		case n > 0:
		case got.Sum64() != want.Sum64():
			return errMismatch
		default:
			return nil
		}
	}
	return context.Cause(ctx)
}
