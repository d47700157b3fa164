package scenario

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/sendpath/sendpath/examples/driver"
	"github.com/sendpath/sendpath/examples/link/sim"
	"github.com/sendpath/sendpath/psncredit"
)

// A rig is a sending and a receiving device on a network that loses nothing.
// It keeps the first error, after which it does nothing.
type rig struct {
	network          *sim.Network
	sender, receiver *driver.Device
	rand             *rand.Rand
	region           []byte // for the WRITEs of connections opened from now on
	qp               uint32
	pending, failed  int64 // messages
	err              error
}

type connection struct {
	out, in *driver.Conn
	arrived time.Duration // when its last SEND did
}

func newRig(network sim.Config, cfg driver.Config, seed uint64) (*rig, error) {
	r := &rig{rand: rand.New(rand.NewPCG(seed, 0))}
	network.Delay = 2*time.Microsecond + time.Duration(r.rand.Int64N(int64(8*time.Microsecond)))
	r.network = sim.New(network)
	var err error
	if r.sender, err = driver.New(r.network.A, cfg); err != nil {
		return nil, err
	}
	if r.receiver, err = driver.New(r.network.B, cfg); err != nil {
		return nil, err
	}
	r.network.A.Attach(r.sender)
	r.network.B.Attach(r.receiver)
	return r, nil
}

func (r *rig) connect(mtu int) *connection {
	c := new(connection)
	r.qp++
	psn := psncredit.PSN(r.rand.Uint32())
	cfg := driver.ConnConfig{QP: r.qp, PeerQP: r.qp, FirstPSN: psn, PeerFirstPSN: psn, MTU: mtu, Region: r.region}
	cfg.Complete = func(done driver.Completion) {
		if done.Kind == driver.Recv {
			c.arrived = r.network.Now()
			return
		}
		r.pending--
		if done.Err != nil {
			r.failed++
		}
	}
	var errs [2]error
	cfg.Peer = r.network.B.Addr()
	c.out, errs[0] = r.sender.Open(cfg)
	cfg.Peer = r.network.A.Addr()
	c.in, errs[1] = r.receiver.Open(cfg)
	r.err = cmp.Or(r.err, errs[0], errs[1])
	return c
}

func (r *rig) send(c *connection, data []byte) {
	if r.err == nil {
		r.pending++
		r.err = cmp.Or(c.in.Recv(make([]byte, len(data))), c.out.Send(data))
	}
}

func (r *rig) write(c *connection, data []byte) {
	if r.err == nil {
		r.pending++
		r.err = c.out.Write(data, 0, 0)
	}
}

// run goes on until every message has completed.
func (r *rig) run() {
	if r.err == nil && !r.network.Run(time.Minute, func() bool { return r.pending == 0 }) {
		r.err = errors.New("messages are still pending after a minute")
	}
}

func (r *rig) count(name string) int64 { return int64(r.sender.Counters().Snapshot().Get(name)) }
