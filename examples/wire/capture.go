package wire

import (
	"bufio"
	"encoding/binary"
	"io"
	"net/netip"
	"sync"
	"time"
)

// A Capture writes datagrams to a pcap file as Ethernet frames. Each is shown
// as sent to [Port], with the ICRC that it would have had there, so that
// Wireshark decodes it without being told to.
// It is safe for concurrent use.
type Capture struct {
	mu    sync.Mutex
	w     *bufio.Writer // keeps the first error for Flush
	icrc  icrc
	frame []byte
}

// NewCapture starts a pcap file on w.
func NewCapture(w io.Writer) *Capture {
	const magic, version, snapLength, ethernet = 0xA1B2C3D4, 4<<16 | 2, 1 << 18, 1
	c := &Capture{w: bufio.NewWriterSize(w, 1<<16)}
	c.writeWords(magic, version, 0, 0, snapLength, ethernet)
	return c
}

// Add records a datagram. It ignores one that is too short to be a packet.
func (c *Capture) Add(at time.Time, from, to netip.AddrPort, datagram []byte) {
	if len(datagram) < bthSize+icrcSize {
		return
	}
	etherType := uint16(0x86DD)
	if from.Addr().Is4() {
		etherType = 0x0800
	}
	to = netip.AddrPortFrom(to.Addr(), Port)

	c.mu.Lock()
	defer c.mu.Unlock()
	f := c.frame[:0]
	f = append(f, make([]byte, 12)...) // no MAC addresses, as on loopback
	f = appendIPUDP(binary.BigEndian.AppendUint16(f, etherType), from, to, len(datagram))
	f = append(f, datagram...)
	c.icrc.seal(f[len(f)-len(datagram):], from, to)
	c.writeWords(uint32(at.Unix()), uint32(at.Nanosecond()/1000), uint32(len(f)), uint32(len(f)))
	_, _ = c.w.Write(f)
	c.frame = f
}

func (c *Capture) writeWords(words ...uint32) {
	b := c.w.AvailableBuffer()
	for _, word := range words {
		b = binary.LittleEndian.AppendUint32(b, word)
	}
	_, _ = c.w.Write(b)
}

// Flush writes what is buffered and returns the first error of any write.
func (c *Capture) Flush() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.w.Flush()
}
