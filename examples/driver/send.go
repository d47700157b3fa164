package driver

import (
	"sort"
	"time"

	"github.com/sendpath/sendpath/examples/internal/ring"
	"github.com/sendpath/sendpath/examples/wire"
	"github.com/sendpath/sendpath/iowait"
	"github.com/sendpath/sendpath/psncredit"
	"github.com/sendpath/sendpath/rctimer"
	"github.com/sendpath/sendpath/sendloop"
)

// requester is the sending half of a connection. It counts packets in 64 bits;
// a count's low 24 bits are the packet's PSN.
type requester struct {
	messages ring.Queue[message]
	done     int64 // the first packet that the peer has not delivered
	posted   int64 // the first packet of the next message to be posted
	window   *psncredit.Window
	turns    *sendloop.Flow

	flights ring.Queue[flight]
	waiter  iowait.Waiter[*Conn]
	lane    *lane  // the one it waits in, or has been woken from
	serial  uint32 // of the last packet sent
	woken   bool

	pace          pace
	retryTimer    rctimer.Timer[*Conn]
	retries       int32 // since the last progress
	notReady      int32 // not-ready waits since the last progress
	retriesBefore int32 // what retries was at the first of those
}

// A message is a posted Send or Write.
type message struct {
	data   []byte
	end    int64 // one past its last packet
	offset uint64
	key    uint32
	kind   Kind
}

// A flight is a run of packets that were sent together and await an answer.
type flight struct {
	first   int64
	packets int32
	serial  uint32 // of its last packet
	sent    time.Duration
	lane    *lane // where it holds room, if it still does
}

func (f *flight) end() int64 { return f.first + int64(f.packets) }

// kick asks for a turn. A connection that waits in line gets one when woken.
func (c *Conn) kick() {
	if c.lane == nil {
		c.turns.Kick()
	}
}

// sender is a connection as a [sendloop.Sender]: each Send is one burst.
type sender Conn

func (s *sender) Send() sendloop.Status {
	c := (*Conn)(s)
	defer c.publish(c.window.Stats())
	due := c.due()
	if due == 0 {
		c.leaveLine()
		return sendloop.Idle
	}
	lane, room := c.takeTurn(min(due, c.window.Available()))
	if room == 0 {
		return sendloop.Blocked
	}
	now := c.dev.link.Now()
	for room > 0 {
		psn, n, ackReq := c.window.Take(min(room, due))
		due = c.due()
		room = min(room-n, due)
		// Ask for an ACK at the end too: the next turn may be a long way off.
		first := c.unwrap(psn)
		c.transmit(first, first+int64(n), ackReq || room == 0)
		lane.free -= n * c.cfg.MTU
		c.flights.Push(flight{first, int32(n), c.serial, now, lane})
	}
	c.setTimer(false)
	if due == 0 {
		return sendloop.Idle
	}
	return sendloop.More
}

// due returns how many packets there are from the one that goes next to the
// last one posted, or 0 if c may not send. A window that refuses says when to resume.
func (c *Conn) due() int {
	psn, _, ok := c.window.Peek()
	if !ok || c.pace == waiting {
		return 0
	}
	return int(min(c.posted-c.unwrap(psn), MaxCredit))
}

func (c *Conn) unwrap(psn psncredit.PSN) int64 { return wire.PSNs.Unwrap(c.done, psn) }

// transmit sends the packets from first up to end, which may span messages.
func (c *Conn) transmit(first, end int64, ackReq bool) {
	mtu := c.cfg.MTU
	next := first
	for i := sort.Search(c.messages.Len(), func(i int) bool { return c.messages.At(i).end > first }); next < end; i++ {
		m := c.messages.At(i)
		p := wire.Packet{Offset: m.offset, Key: m.key, Length: uint32(len(m.data))}
		at := (c.packets(len(m.data)) - int(m.end-next)) * mtu
		for ; next < min(end, m.end); next, at = next+1, at+mtu {
			c.serial++
			p.Op = wire.DataOpcode(m.kind == Write, at == 0, next == m.end-1)
			p.PSN, p.Serial, p.AckReq = psncredit.PSN(next), c.serial, ackReq && next == end-1
			p.Payload = m.data[at:min(at+mtu, len(m.data))]
			c.emit(&p)
		}
	}
}

// publish adds what the window has counted since before to the device's counters.
func (c *Conn) publish(before psncredit.Stats) {
	stats := c.window.Stats()
	c.dev.count(rcResend, stats.Resends-before.Resends)
	if c.pace == running { // otherwise the window was shut on purpose
		c.dev.count(rcStalls, stats.Stalls-before.Stalls)
	}
}
