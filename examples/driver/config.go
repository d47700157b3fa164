package driver

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/sendpath/sendpath/counters"
	"github.com/sendpath/sendpath/psncredit"
)

// The limits. What exceeds one is refused at once with [ErrLimit].
const (
	MaxMessage = 1 << 30   // bytes in a message
	MaxQueued  = 1 << 16   // messages to send, and buffers to fill, on one connection
	MaxConns   = 1 << 20   // open connections on one device
	MaxQP      = 1<<24 - 1 // the highest connection number
	MaxCredit  = 1<<23 - 1 // packets in a window

	MaxSelectiveCredit = 1 << 15 // the same in selective mode
)

// The causes of errors, for [errors.Is].
var (
	ErrLimit          = errors.New("past a limit")
	ErrClosed         = errors.New("closed")
	ErrRetryExceeded  = errors.New("no answer from the peer")
	ErrNotReady       = errors.New("the peer has no receive buffer")
	ErrInvalidRequest = errors.New("invalid message")
	ErrAccess         = errors.New("WRITE outside the region or with the wrong key")
)

// Config describes a [Device]. A zero field means the default.
type Config struct {
	// InFlight bounds the unacknowledged bytes of all connections together, so
	// that they fit the peer's socket buffer. Each packet counts as a full
	// MTU. Small messages have a quarter as much again to themselves.
	// More hides loss better, and delays a small message behind more bytes.
	// The default is 240 KiB and the least 64 KiB.
	InFlight int
	// Credit is each connection's window, in packets. The default is 2048.
	Credit int
	// Slice is how long one connection may send while others wait.
	// The default is 100 µs.
	Slice time.Duration

	// Timeout is the first wait for an ACK; the default is 4 ms. A selective
	// connection uses it only until it has measured the round trip.
	Timeout time.Duration
	// Jiffy is added to a standard connection's timeout for every five open
	// connections. The default is 1 ms.
	Jiffy time.Duration
	// Backoff multiplies the timeout at each retry, up to half a second.
	// The default is 2.
	Backoff float64
	// Attempts is how often a packet is sent, with no progress in between,
	// before its connection fails. The default is 16, which takes about 5 s.
	Attempts int

	// NotReadyDelay is how long a peer is told to wait when no receive buffer
	// is posted. Posting one ends the wait early. The default is 40 ms.
	NotReadyDelay time.Duration
	// NotReadyAttempts is how often a SEND may be told so before its
	// connection fails. The default is no limit.
	NotReadyAttempts int

	// Flows is how many large WRITEs can arrive at once. The default is 32.
	Flows int
	// LinkRate, in bits per second, tells the others how long to wait.
	// By default that is learned.
	LinkRate int64

	// Counters is where to count. Devices may share a set.
	Counters *counters.Set
	// Flaws is for demonstrations.
	Flaws Flaws
}

// Flaws brings back faults that the library exists to prevent.
type Flaws struct {
	LosePlace     bool // a sender that is woken in vain goes to the back of the line
	ArmOnPost     bool // the retry timer also runs while a sender waits in line
	IgnoreLoad    bool // timeouts do not grow with the number of connections
	AssumeMTU4096 bool // the wait for a flow is computed for MTU 4096
}

func (c Config) withDefaults() (Config, error) {
	c.InFlight = cmp.Or(c.InFlight, 240<<10)
	c.Credit = cmp.Or(c.Credit, 2048)
	c.Timeout = cmp.Or(c.Timeout, 4*time.Millisecond)
	c.Backoff = cmp.Or(c.Backoff, 2)
	c.Attempts = cmp.Or(c.Attempts, 16)
	c.NotReadyDelay = cmp.Or(c.NotReadyDelay, 40*time.Millisecond)
	c.Counters = cmp.Or(c.Counters, new(counters.Set))
	return c, cmp.Or(
		atLeast("Config.InFlight", c.InFlight, 64<<10),
		atLeast("Config.Credit", c.Credit, 0),
		atMost("Config.Credit", c.Credit, MaxCredit),
		atLeast("Config.Timeout", c.Timeout, 0),
		atLeast("Config.Jiffy", c.Jiffy, 0),
		atLeast("Config.NotReadyDelay", c.NotReadyDelay, 0),
		atLeast("Config.NotReadyAttempts", c.NotReadyAttempts, 0),
	)
}

// ConnConfig describes one end of a connection. The two ends must agree on
// MTU and Selective, and mirror each other's numbers.
type ConnConfig struct {
	// Peer is the other device. If its port is RoCEv2's, 4791, its packets may
	// come from any port, as the standard allows.
	Peer netip.AddrPort
	// QP and PeerQP are the connection's numbers here and there. Do not reuse
	// one while packets of its last connection may still arrive.
	QP, PeerQP uint32
	// FirstPSN and PeerFirstPSN number the first packet in each direction.
	FirstPSN, PeerFirstPSN psncredit.PSN
	// MTU is the payload of a packet: 256, 512, 1024, 2048, 4096 or 8192.
	// The default is 1024.
	MTU int
	// Selective resends only what was lost, and takes timeouts from the round
	// trip. It is not part of standard RC.
	Selective bool
	// Region is the memory that the peer may WRITE to if it gives Key.
	Region []byte
	Key    uint32
	// Complete is called once for each Send, Write and Recv that returned nil.
	// It runs on the device's goroutine and may use any of its connections.
	Complete func(Completion)
}

func (c ConnConfig) withDefaults() (ConnConfig, error) {
	c.MTU = cmp.Or(c.MTU, 1024)
	c.Peer = netip.AddrPortFrom(c.Peer.Addr().Unmap(), c.Peer.Port())
	switch {
	case !ValidMTU(c.MTU):
		return c, fmt.Errorf("driver: ConnConfig.MTU is %d, want 256, 512, 1024, 2048, 4096 or 8192", c.MTU)
	case !c.Peer.IsValid() || c.Peer.Port() == 0:
		return c, fmt.Errorf("driver: ConnConfig.Peer is %v, want an address and a port", c.Peer)
	case c.Complete == nil:
		return c, errors.New("driver: ConnConfig.Complete is nil, want a function")
	}
	return c, cmp.Or(atMost("ConnConfig.QP", c.QP, MaxQP), atMost("ConnConfig.PeerQP", c.PeerQP, MaxQP))
}

// ValidMTU reports whether mtu is a power of two from 256 to 8192.
func ValidMTU(mtu int) bool { return mtu >= 256 && mtu <= 8192 && mtu&(mtu-1) == 0 }

func atLeast[T int | time.Duration](name string, v, least T) error {
	if v < least {
		return fmt.Errorf("driver: %s is %v, want at least %v", name, v, least)
	}
	return nil
}

func atMost[T int | uint32](name string, v, most T) error {
	if v > most {
		return fmt.Errorf("driver: %w: %s is %v, want at most %v", ErrLimit, name, v, most)
	}
	return nil
}
