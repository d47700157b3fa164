package driver

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/examples/link"
	"github.com/sendpath/sendpath/examples/link/sim"
	"github.com/sendpath/sendpath/psncredit"
)

var (
	seedFlag  = flag.Uint64("seed", 0, "simulate only this seed")
	seedsFlag = flag.Uint64("seeds", 300, "how many seeds to simulate")
)

// pattern is what test messages are cut from.
var pattern = func() []byte {
	b := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b)
	return b
}()

func TestSimulationKeepsEveryPromiseUnderFaults(t *testing.T) {
	first, last := uint64(1), *seedsFlag
	if *seedFlag != 0 {
		first, last = *seedFlag, *seedFlag
	}
	totals := map[string]uint64{}
	for seed := first; seed <= last; seed++ {
		w := newWorld(t, seed)
		require.NoError(t, w.play(), "replay with -seed %d", seed)
		for name, n := range w.hosts[0].Counters().Snapshot().All() {
			totals[name] += n
		}
	}
	t.Log(totals)
	if last-first >= 100 { // the schedules must reach every part of the driver
		for _, name := range []string{"SendSched", "PioWait", "TidWait", "RcStalls", "RcTimeOut", "RcResend", "RnrNak", "SeqNak", "RcDupRew", "RxICrcErr"} {
			require.NotZero(t, totals[name], name)
		}
	}
}

func TestSimulationIsDeterministic(t *testing.T) {
	outcome := func(seed uint64) string {
		w := newWorld(t, seed)
		require.NoError(t, w.play())
		return fmt.Sprint(w.net.Now(), w.hosts[0].Counters(), w.hosts[1].Counters())
	}
	for seed := range uint64(5) {
		require.Equal(t, outcome(seed), outcome(seed))
		require.NotEqual(t, outcome(seed), outcome(seed+1))
	}
}

// A world is two devices, a random schedule, and what each end should see.
type world struct {
	t     *testing.T
	rand  *rand.Rand
	net   *sim.Network
	hosts [2]*checker
	ends  []*end
	big   bool // large WRITEs are sent
	err   error
}

// An end is one end of a connection, as its user sees it.
type end struct {
	*Conn
	peer     *end
	posted   []Completion // what each Send and Write should complete as
	expected [][]byte     // the peer's SENDs that have not arrived
	buffers  int          // Recvs that have not completed
	region   []byte
	model    []byte // the region after all the peer's WRITEs
	eager    bool   // posts a buffer as soon as one completes
	excused  bool   // may fail
}

const maxSimulatedSend = 40_000

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

func newWorld(t *testing.T, seed uint64) *world {
	r := rand.New(rand.NewPCG(seed, 0))
	chance := func() float64 { return pick(r, 0, 0, 0.002, 0.02, 0.1) }
	w := &world{t: t, rand: r, big: r.IntN(8) == 0}
	faults := link.Faults{Loss: chance(), Dup: chance(), Reorder: chance(), Corrupt: chance(), Seed: seed}
	w.net = sim.New(sim.Config{
		Rate: pick[int64](r, 0, 1e8, 1e10), Delay: pick(r, 0, 10*time.Microsecond, 3*time.Millisecond),
		SendCost: pick(r, 0, time.Microsecond, 20*time.Microsecond), Faults: faults,
	})
	cfg := Config{
		InFlight: pick(r, 64<<10, 256<<10), Credit: pick(r, 1, 7, 64, 2048), Slice: pick(r, 0, time.Nanosecond),
		Attempts: 40, NotReadyDelay: pick(r, 0, time.Millisecond), Flows: pick(r, 1, 2), LinkRate: pick[int64](r, 0, 1e10),
	}
	if faults.Loss+faults.Reorder+faults.Corrupt > 0.05 {
		cfg.Credit = min(cfg.Credit, 64) // or going back N takes most of the test's time
	}
	for i, host := range []*sim.Host{w.net.A, w.net.B} {
		d, err := New(host, cfg)
		require.NoError(t, err)
		w.hosts[i] = newChecker(d)
		host.Attach(w.hosts[i])
	}
	return w
}

func (w *world) failure() error { return cmp.Or(w.hosts[0].err, w.hosts[1].err, w.err) }

func (w *world) failf(format string, args ...any) { w.err = cmp.Or(w.err, fmt.Errorf(format, args...)) }

func (w *world) run(d time.Duration) { w.net.Run(d, func() bool { return w.failure() != nil }) }

func (w *world) play() error {
	for range 1 + w.rand.IntN(8) {
		w.open()
	}
	for range 80 {
		w.act()
		if w.rand.IntN(3) == 0 {
			w.run(pick(w.rand, 0, 20*time.Microsecond, 500*time.Microsecond, 10*time.Millisecond))
		}
	}

	for _, e := range w.ends {
		e.eager = true
		e.recv()
	}
	w.run(time.Hour)
	for _, e := range w.ends {
		switch {
		case len(e.posted) > 0:
			w.failf("connection %d still has %d messages", e.cfg.QP, len(e.posted))
		case e.Err() != nil && !e.excused:
			w.failf("for no reason: %w", e.Err())
		case e.peer.Err() == nil && (len(e.expected) > 0 || !bytes.Equal(e.region, e.model)):
			w.failf("connection %d completed what did not arrive", e.cfg.QP)
		}
	}
	for _, h := range w.hosts {
		if h.freeFlows() != h.cfg.Flows {
			w.failf("a flow is still held")
		}
		h.Close()
		h.checkHoldings()
	}
	if slices.ContainsFunc(w.ends, func(e *end) bool { return e.buffers > 0 }) {
		w.failf("a Recv never completed")
	}
	return w.failure()
}

func (w *world) act() {
	r := w.rand
	e := pick(r, w.ends...)
	switch n := r.IntN(200); {
	case n < 6: // a rush, so that lines form
		for _, e := range w.ends[:min(len(w.ends), 16)] {
			size := len(e.peer.region) - r.IntN(len(e.peer.region)/2)
			e.write(w.data(size), r.IntN(len(e.peer.region)-size+1))
		}
	case n < 90:
		e.send(w.data(pick(r, 0, 1, 64, e.cfg.MTU, 3*e.cfg.MTU+1, r.IntN(maxSimulatedSend))))
	case n < 140:
		size := pick(r, 0, 5, e.cfg.MTU, r.IntN(maxSimulatedSend))
		e.write(w.data(size), r.IntN(len(e.peer.region)-size+1))
	case n < 180:
		e.recv()
	case n < 188:
		w.open()
	case n < 192:
		e.excused, e.peer.excused = true, true
		e.Close()
	case n < 197:
		w.outage(time.Duration(r.Int64N(int64(100 * time.Millisecond))))
	case n < 199:
		w.net.Jump(time.Hour)
	default:
		for _, e := range w.ends {
			e.excused = true
		}
		w.outage(time.Minute)
	}
}

func (w *world) outage(d time.Duration) {
	w.net.Down = true
	w.run(d)
	w.net.Down = false
}

func (w *world) data(size int) []byte { return pattern[w.rand.IntN(len(pattern)-size):][:size] }

func (w *world) open() {
	r := w.rand
	qp := uint32(len(w.ends))
	psn := func() psncredit.PSN { return psncredit.PSN(pick(r, r.Uint32(), 1<<24-1-r.Uint32N(100))) }
	cfg := ConnConfig{
		QP: qp, PeerQP: qp + 1, FirstPSN: psn(), PeerFirstPSN: psn(),
		MTU: 256 << r.IntN(6), Selective: r.IntN(2) == 0, Key: r.Uint32(),
	}
	size := 100_000
	if w.big {
		size = 600_000 // more than a flow carries in one generation at MTU 256
	}
	a, b := new(end), new(end)
	a.peer, b.peer = b, a
	for i, e := range []*end{a, b} {
		e.region, e.model, e.eager = make([]byte, size), make([]byte, size), r.IntN(2) == 0
		cfg.Peer, cfg.Region = w.hosts[1-i].link.Addr(), e.region
		cfg.Complete = func(c Completion) { w.complete(e, c) }
		var err error
		e.Conn, err = w.hosts[i].Open(cfg)
		require.NoError(w.t, err)
		cfg.QP, cfg.PeerQP, cfg.FirstPSN, cfg.PeerFirstPSN = cfg.PeerQP, cfg.QP, cfg.PeerFirstPSN, cfg.FirstPSN
		if e.eager {
			e.recv()
		}
	}
	w.ends = append(w.ends, a, b)
}

func (e *end) send(data []byte) {
	if e.Send(data) == nil {
		e.posted = append(e.posted, Completion{Kind: Send, Data: data})
		e.peer.expected = append(e.peer.expected, data)
	}
}

func (e *end) write(data []byte, offset int) {
	if e.Write(data, e.cfg.Key, uint64(offset)) == nil {
		e.posted = append(e.posted, Completion{Kind: Write, Data: data})
		copy(e.peer.model[offset:], data)
	}
}

func (e *end) recv() {
	if e.Recv(make([]byte, maxSimulatedSend)) == nil {
		e.buffers++
	}
}

func (w *world) complete(e *end, c Completion) {
	if !errors.Is(c.Err, ErrClosed) && !errors.Is(c.Err, ErrRetryExceeded) && c.Err != nil {
		w.failf("a cause that this world does not have: %w", c.Err)
	}
	if c.Kind != Recv {
		if len(e.posted) == 0 || c.Kind != e.posted[0].Kind || !bytes.Equal(c.Data, e.posted[0].Data) {
			w.failf("connection %d completed out of order", e.cfg.QP)
			return
		}
		e.posted = e.posted[1:]
		unfinished := 0
		for _, m := range e.posted {
			if m.Kind == Send {
				unfinished++
			}
		}
		if c.Err == nil && len(e.peer.expected) > unfinished {
			w.failf("connection %d completed a SEND before it arrived", e.cfg.QP)
		}
		return
	}
	if e.buffers--; c.Err != nil {
		return
	}
	if len(e.expected) == 0 || !bytes.Equal(c.Data, e.expected[0]) {
		w.failf("connection %d received the wrong message", e.cfg.QP)
		return
	}
	e.expected = e.expected[1:]
	if e.eager && e.Recv(c.Data[:maxSimulatedSend]) == nil {
		e.buffers++
	}
}
