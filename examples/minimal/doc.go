// Package minimal is a small reliable transport over UDP, written to be read
// and copied. It has a mutex for each connection and calls that block, and
// shows where each part of sendpath goes in that style:
//
//   - an [iowait.Pool] bounds the bytes that wait for an acknowledgement;
//   - a [sendloop.Scheduler] shares two workers among all connections;
//   - an [rctimer.Service] runs their retry timers on one goroutine;
//   - a [psncredit.Window] and a [psncredit.Receiver] number the packets in 16
//     bits and resend from the first that is lost (go-back-N).
//
// To follow a message, read Conn.Send, Conn.transmit, Conn.onPacket at the
// peer, and Conn.onAck back at the sender.
//
// # Guarantees
//
//   - Messages arrive once each and in order, whether packets are lost,
//     duplicated or reordered. [Conn.Close] returns nil only if all arrived,
//     and [Conn.Recv] returns [io.EOF] only after the last.
//   - Memory is bounded. A connection holds at most 64 messages in each
//     direction, and packets for no open connection are dropped.
//   - A slow reader slows its sender down, and is never taken for dead.
//   - A silent peer gives [ErrPeerDead] in about 10 s, or 15 s if the
//     connection was idle.
//
// # Lock order
//
// Endpoint.mu comes before Conn.mu, and Conn.mu before the locks inside
// sendpath. So Flow.Kick, Alarm.Reset and Pool.Release are called under
// Conn.mu. The scheduler and the timer service hold no lock when they call
// back. Whatever can wait, such as Pool.Acquire or the socket, is called with
// no lock held.
//
// # Limits
//
//   - There is no handshake. The two ends agree on a connection's ID by other
//     means, and never use it again.
//   - There is no congestion control, encryption or authentication, and no
//     checksum but UDP's. A message is one packet of at most [MaxMessage] bytes.
//   - The first timeout is fixed at 100 ms, so a longer round trip causes
//     needless resends. [rctimer.RTT] measures a better one.
//   - A packet that the network holds back while about 65,000 later ones of its
//     connection pass is mistaken for a new one. At 100,000 packets a second
//     that takes under a second: for such rates, use [psncredit.Bits32] and
//     widen the header to match.
//   - A stalled connection keeps up to 64 messages in its endpoint's buffer.
//     Enough of them fill it, and then every Send waits.
//   - It allocates for each packet, to stay short.
package minimal
