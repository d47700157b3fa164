// Package link is the boundary between the model driver and a network.
// Package sim implements it in virtual time and package udp on a real socket;
// [Faults] makes either unreliable.
package link

import (
	"net/netip"
	"time"
)

// A Link sends datagrams and tells the time. Its methods are called only by
// the goroutine that runs its [Endpoint].
type Link interface {
	// Addr returns this end's address.
	Addr() netip.AddrPort
	// Now returns the time since the link was made.
	Now() time.Duration
	// Next returns the buffer for the next datagram, which the caller fills
	// before it uses the link again. The link may hold it back until Flush,
	// to send a burst in one system call.
	Next(to netip.AddrPort, size int) []byte
	// Flush sends what was held back. An error means that some datagram
	// since the last Flush was not sent; the link stays usable.
	Flush() error
}

// An Endpoint is what a link drives, from one goroutine.
type Endpoint interface {
	// Receive takes a datagram, which is valid only during the call.
	Receive(from netip.AddrPort, datagram []byte)
	// Poll does what is due. It returns the time by which it must be called
	// again; it must also be called after each batch of Receive calls.
	Poll() time.Duration
}
