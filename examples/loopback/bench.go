package loopback

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/exp/stats"

	"github.com/sendpath/sendpath/counters"
	"github.com/sendpath/sendpath/examples/driver"
	"github.com/sendpath/sendpath/examples/link"
)

// A BenchResult is what [Bench] measured.
type BenchResult struct {
	MBPerS   float64       // payload delivered, in 10^6 bytes a second
	Jain     float64       // fairness between the connections: 1 is equal shares
	P99      time.Duration // of the round trips, if any
	Counters counters.Snapshot
}

const (
	benchMessage = 16 << 10
	pingSize     = 64
	pingInterval = time.Millisecond // from an echo to the next ping
)

// Bench sends from memory to memory on every connection for d. With ping, one
// more connection times 64-byte round trips meanwhile.
func Bench(ctx context.Context, cfg Config, d time.Duration, ping bool) (BenchResult, error) {
	var (
		delivered []float64 // bytes, by connection
		elapsed   time.Duration
		pings     pinger
	)
	snapshot, err := withPair(ctx, cfg, func(p *pair) (err error) {
		if delivered, err = p.openBulk(); err != nil {
			return err
		}
		if ping {
			if err := pings.open(p); err != nil {
				return err
			}
		}
		start := time.Now()
		p.start()
		select {
		case <-time.After(d):
		case <-p.ctx.Done():
			return context.Cause(p.ctx)
		}
		p.stop(nil)
		p.wg.Wait()
		elapsed = time.Since(start)
		return nil
	})
	if err != nil {
		return BenchResult{}, err
	}

	var sum, squares float64
	for _, n := range delivered {
		sum, squares = sum+n, squares+n*n
	}
	if sum == 0 {
		return BenchResult{}, fmt.Errorf("no message was delivered in %v", d)
	}
	r := BenchResult{
		MBPerS:   sum / 1e6 / elapsed.Seconds(),
		Jain:     sum * sum / (float64(len(delivered)) * squares),
		Counters: snapshot,
	}
	if ping {
		if len(pings.times) == 0 {
			return BenchResult{}, fmt.Errorf("no ping came back in %v", d)
		}
		r.P99 = time.Duration(stats.Quantiles(pings.times, 0.99)[0])
	}
	return r, nil
}

// openBulk opens connections that keep sending, and returns where their
// receivers add up the bytes.
func (p *pair) openBulk() ([]float64, error) {
	delivered := make([]float64, p.cfg.Conns)
	source, sink := make([]byte, benchMessage), make([]byte, benchMessage)
	for i := range source {
		source[i] = byte(i) // so that it is real memory, not the zero page
	}
	for i := range delivered {
		out, in, err := p.connect(i,
			func(c driver.Completion) error { return c.Conn.Send(source) },
			func(c driver.Completion) error {
				delivered[i] += float64(len(c.Data))
				return c.Conn.Recv(sink)
			})
		// Queue enough that a few connections can fill their windows.
		for n := max(8, 256/p.cfg.Conns); n > 0 && err == nil; n-- {
			err = cmp.Or(in.Recv(sink), out.Send(source))
		}
		if err != nil {
			return nil, err
		}
	}
	return delivered, nil
}

// A pinger wraps the sender's endpoint, to start each ping on time.
type pinger struct {
	link.Endpoint
	p          *pair
	conn       *driver.Conn
	ping, echo [pingSize]byte
	out        bool          // a ping is on its way
	at         time.Duration // when it left, or when the next is due
	times      []float64
}

func (g *pinger) open(p *pair) error {
	var buf [pingSize]byte
	out, in, err := p.connect(p.cfg.Conns,
		func(c driver.Completion) error {
			if c.Kind == driver.Recv {
				now := p.sender.Now()
				g.times = append(g.times, float64(now-g.at))
				g.out, g.at = false, now+pingInterval
			}
			return nil
		},
		func(c driver.Completion) error {
			if c.Kind == driver.Recv {
				// The next ping comes only after this echo, so buf is free by then.
				return cmp.Or(c.Conn.Send(c.Data), c.Conn.Recv(buf[:]))
			}
			return nil
		})
	if err != nil {
		return err
	}
	g.p, g.conn, g.Endpoint, p.sender.ep = p, out, p.sender.ep, g
	return in.Recv(buf[:])
}

func (g *pinger) Poll() time.Duration {
	if now := g.p.sender.Now(); !g.out && now >= g.at {
		g.out, g.at = true, now
		g.p.check(cmp.Or(g.conn.Recv(g.echo[:]), g.conn.Send(g.ping[:])))
	}
	next := g.Endpoint.Poll()
	if g.out {
		return next
	}
	return min(next, g.at)
}
