package driver

import (
	"cmp"
	"fmt"
	"net/netip"

	"github.com/sendpath/sendpath/examples/wire"
	"github.com/sendpath/sendpath/psncredit"
	"github.com/sendpath/sendpath/rctimer"
)

// A Conn is one end of a connection, InfiniBand's queue pair. It belongs to its
// device's goroutine.
type Conn struct {
	dev *Device
	cfg ConnConfig
	err error

	requester            // sends messages
	responder            // receives them
	selective *selective // nil in standard mode
}

// A Kind says what work a [Completion] is for.
type Kind uint8

// The kinds of work. Sends and Writes complete in the order in which they were
// posted, and so do Recvs.
const (
	Send Kind = iota
	Write
	Recv
)

// String returns the name of the method that posts this kind of work.
func (k Kind) String() string {
	if k > Recv {
		return fmt.Sprintf("Kind(%d)", uint8(k))
	}
	return [...]string{"Send", "Write", "Recv"}[k]
}

// A Completion ends one piece of work and hands its memory back.
type Completion struct {
	Conn *Conn
	Kind Kind
	Data []byte // what was posted; for a Recv, the part that was filled
	Err  error  // with an error, a Send or Write may or may not have arrived
}

// Open adds a connection.
func (d *Device) Open(cfg ConnConfig) (*Conn, error) {
	cfg, err := cfg.withDefaults()
	switch {
	case err != nil:
		return nil, err
	case d.conns == nil:
		return nil, fmt.Errorf("driver: device %w", ErrClosed)
	case d.conns[cfg.QP] != nil:
		return nil, fmt.Errorf("driver: ConnConfig.QP is %d, which is in use", cfg.QP)
	case len(d.conns) == MaxConns:
		return nil, atMost("the number of connections", MaxConns+1, MaxConns)
	}
	c := &Conn{dev: d, cfg: cfg}
	var errs [3]error
	c.window, errs[0] = psncredit.NewWindow(psncredit.Config{Space: wire.PSNs, First: cfg.FirstPSN, Credit: d.cfg.Credit})
	c.receiver, errs[1] = psncredit.NewReceiver(wire.PSNs, cfg.PeerFirstPSN)
	if cfg.Selective {
		c.selective = &selective{rtt: rctimer.RTT{Initial: d.cfg.Timeout}}
		errs[2] = atMost("Config.Credit in selective mode", d.cfg.Credit, MaxSelectiveCredit)
	}
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	c.done, c.posted = int64(cfg.FirstPSN), int64(cfg.FirstPSN)
	c.waiter.Value, c.retryTimer.Value, c.claim.Value = c, c, c
	c.turns = d.scheduler.NewFlow((*sender)(c))
	d.conns[cfg.QP] = c
	d.load.Add(1)
	return c, nil
}

// Send queues a message for the peer's next receive buffer. data must not
// change until it completes.
func (c *Conn) Send(data []byte) error { return c.post(message{kind: Send, data: data}) }

// Write queues a message for the peer's region, at an offset. The peer gets no
// completion: follow it with a Send to say that it is there.
func (c *Conn) Write(data []byte, key uint32, offset uint64) error {
	return c.post(message{kind: Write, data: data, key: key, offset: offset})
}

func (c *Conn) post(m message) error {
	if err := cmp.Or(c.err,
		atMost("the message's length", len(m.data), MaxMessage),
		atMost("the number of queued messages", c.messages.Len()+1, MaxQueued),
	); err != nil {
		return err
	}
	c.posted += int64(c.packets(len(m.data)))
	m.end = c.posted
	c.messages.Push(m)
	if c.dev.cfg.Flaws.ArmOnPost {
		c.setTimer(false)
	}
	c.kick()
	return nil
}

// Recv posts a buffer for one SEND. A longer message fails the connection.
func (c *Conn) Recv(buf []byte) error {
	if err := cmp.Or(c.err, atMost("the number of posted buffers", c.buffers.Len()+1, MaxQueued)); err != nil {
		return err
	}
	c.buffers.Push(buf)
	if c.refusing && c.dev.flows.Position(&c.claim) == 0 {
		c.goAhead()
	}
	return nil
}

// Err returns why the connection failed or that it is closed, or else nil.
func (c *Conn) Err() error { return c.err }

// Close ends the connection without telling the peer. Unfinished work completes
// with [ErrClosed].
func (c *Conn) Close() { c.fail(ErrClosed) }

// fail ends the connection, gives back all that it holds and fails its work.
func (c *Conn) fail(cause error) {
	if c.err != nil {
		return
	}
	c.err = fmt.Errorf("driver: connection %d to %v: %w", c.cfg.QP, c.cfg.Peer, cause)
	d := c.dev
	delete(d.conns, c.cfg.QP)
	d.recent = nil
	d.load.Add(-1)
	d.timers.Stop(&c.retryTimer)
	c.turns.Close()
	c.leaveLine()
	c.forgetFlights()
	c.releaseFlow()
	c.emptyStash()
	c.owesAck, c.rest, c.cfg.Region = false, nil, nil

	for c.messages.Len() > 0 {
		m := c.messages.Pop()
		d.completions.Push(Completion{c, m.kind, m.data, c.err})
	}
	for c.buffers.Len() > 0 {
		d.completions.Push(Completion{c, Recv, c.buffers.Pop()[:0], c.err})
	}
}

// packets returns how many packets a message of n bytes takes.
func (c *Conn) packets(n int) int { return max(1, (n+c.cfg.MTU-1)/c.cfg.MTU) }

func (c *Conn) isPeer(from netip.AddrPort) bool {
	peer := c.cfg.Peer
	return from == peer || peer.Port() == wire.Port && from.Addr() == peer.Addr()
}

// emit addresses p and hands it to the link.
func (c *Conn) emit(p *wire.Packet) {
	p.QP, p.Selective = c.cfg.PeerQP, c.cfg.Selective
	c.dev.codec.Encode(c.dev.link.Next(c.cfg.Peer, p.Size()), c.cfg.Peer, p)
	c.dev.count(txPkt, 1)
}
