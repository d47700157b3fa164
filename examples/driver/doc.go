// Package driver is a model reliable transport in the manner of InfiniBand's
// reliable connection (RC). It shows how the six sendpath packages fit together
// in one event loop.
//
// A [Device] carries many connections over one [link.Link], with no goroutine
// and no lock. A [Conn] delivers messages exactly once and in order: a SEND
// fills the next buffer that the peer has posted, and a WRITE goes to a given
// place in the peer's region. As in InfiniBand there is no handshake, so both
// ends are opened with matching settings. There is no congestion control and no
// encryption.
//
// # The life of a message
//
// Read the files in this order:
//
//	conn.go       Send queues the message and kicks the connection   sendloop
//	send.go       in its turn it numbers a burst and sends it        psncredit
//	lane.go       or waits in line, if too much is in flight         iowait
//	device.go     the peer's device finds the connection             counters
//	receive.go    which copies the data and owes an ACK              psncredit
//	flow.go       a large WRITE must first get a flow                tidflow
//	ack.go        the ACK completes the message
//	retry.go      or a timer fires, and it is sent again             rctimer
//	selective.go  what selective repeat does differently
package driver
