// Package loopback runs two model drivers against each other over real UDP
// sockets on this machine, to copy a file or to measure them.
package loopback

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/netip"
	"sync"
	"time"

	"github.com/sendpath/sendpath/counters"
	"github.com/sendpath/sendpath/examples/driver"
	"github.com/sendpath/sendpath/examples/link"
	"github.com/sendpath/sendpath/examples/link/udp"
	"github.com/sendpath/sendpath/examples/wire"
	"github.com/sendpath/sendpath/psncredit"
)

// MaxConns is the most connections that a run can use.
const MaxConns = 100_000

// Config describes a run. The zero value is one standard connection at MTU 1024
// on a perfect link.
type Config struct {
	Conns, MTU int
	FirstPSN   psncredit.PSN
	Selective  bool
	NoOffload  bool
	Faults     link.Faults // applied in both directions
	Capture    io.Writer   // if set, gets a pcap file of all packets, as they were before the faults
}

// jiffy is about what five connections take to send a burst each on loopback.
const jiffy = 50 * time.Microsecond

// A pair is a sending and a receiving host, which count in one set.
type pair struct {
	cfg              Config
	sender, receiver host
	counters         counters.Set
	capture          *wire.Capture

	ctx  context.Context
	stop context.CancelCauseFunc // with the first error
	wg   sync.WaitGroup
}

type host struct {
	*udp.Socket
	dev *driver.Device
	ep  link.Endpoint // dev, behind the faults and the capture
}

// withPair calls f with a new pair, and returns the counters once it has
// stopped. f opens connections, calls start, and returns when it has finished
// or p.ctx is done.
func withPair(ctx context.Context, cfg Config, f func(p *pair) error) (counters.Snapshot, error) {
	p := &pair{cfg: cfg}
	p.cfg.Conns = cmp.Or(cfg.Conns, 1)
	if cfg.Conns < 0 || cfg.Conns > MaxConns {
		return counters.Snapshot{}, fmt.Errorf("loopback: Config.Conns is %d, want 1 to %d", cfg.Conns, MaxConns)
	}
	if cfg.Capture != nil {
		p.capture = wire.NewCapture(cfg.Capture)
		if err := p.capture.Flush(); err != nil { // find out now that it cannot be written
			return counters.Snapshot{}, err
		}
	}
	p.ctx, p.stop = context.WithCancelCause(ctx)
	err := cmp.Or(cfg.Faults.Validate(), p.listen(&p.sender, cfg.Faults.Seed), p.listen(&p.receiver, ^cfg.Faults.Seed))
	if err == nil {
		p.counters.Func("GsoBursts", "Bursts sent in one system call.", func() uint64 {
			return p.sender.Offloaded() + p.receiver.Offloaded()
		})
		err = f(p)
	}
	p.stop(err)
	p.wg.Wait()
	for _, socket := range []*udp.Socket{p.sender.Socket, p.receiver.Socket} {
		if socket != nil {
			err = cmp.Or(err, socket.Close())
		}
	}
	if p.capture != nil {
		err = cmp.Or(err, p.capture.Flush())
	}
	return p.counters.Snapshot(), err
}

func (p *pair) listen(h *host, seed uint64) (err error) {
	if h.Socket, err = udp.Listen(udp.Config{NoOffload: p.cfg.NoOffload}); err != nil {
		return err
	}
	if h.dev, err = driver.New(h.Socket, driver.Config{Jiffy: jiffy, Counters: &p.counters}); err != nil {
		return err
	}
	faults := p.cfg.Faults
	faults.Seed = seed
	h.ep = faults.Inject(h.Socket, h.dev)
	if p.capture != nil {
		h.ep = tap{h.ep, h.Addr(), p.capture}
	}
	return nil
}

// A tap records what an endpoint receives.
type tap struct {
	link.Endpoint
	addr    netip.AddrPort
	capture *wire.Capture
}

func (t tap) Receive(from netip.AddrPort, datagram []byte) {
	t.capture.Add(time.Now(), from, t.addr, datagram)
	t.Endpoint.Receive(from, datagram)
}

// A handler takes a successful completion. Its error ends the run.
type handler func(driver.Completion) error

// connect opens the i'th connection at both ends.
func (p *pair) connect(i int, atSender, atReceiver handler) (out, in *driver.Conn, err error) {
	const firstQP = 2 // InfiniBand keeps 0 and 1 for management
	open := func(h, peer *host, handle handler) (*driver.Conn, error) {
		return h.dev.Open(driver.ConnConfig{
			Peer: peer.Addr(), QP: uint32(firstQP + i), PeerQP: uint32(firstQP + i),
			FirstPSN: p.cfg.FirstPSN, PeerFirstPSN: p.cfg.FirstPSN,
			MTU: p.cfg.MTU, Selective: p.cfg.Selective,
			Complete: func(c driver.Completion) {
				if c.Err == nil {
					c.Err = handle(c)
				}
				p.check(c.Err)
			},
		})
	}
	if out, err = open(&p.sender, &p.receiver, atSender); err != nil {
		return nil, nil, err
	}
	in, err = open(&p.receiver, &p.sender, atReceiver)
	return out, in, err
}

// start hands each device to a goroutine of its own.
func (p *pair) start() {
	for _, h := range []*host{&p.sender, &p.receiver} {
		p.wg.Go(func() { p.check(h.Run(p.ctx, h.ep)) })
	}
}

// check ends the run if err is not nil.
func (p *pair) check(err error) {
	if err != nil {
		p.stop(err)
	}
}
