// Package psncredit numbers packets and limits how many are unacknowledged.
//
// A sender with no limit runs far ahead of its acknowledgements. Its packets
// wait in queues, its retransmit timer fires although nothing was lost, and the
// resends make the queues longer still. A [Window] stops the sender a fixed
// number of packets, its credit, past the oldest one that is unacknowledged.
// Sequence numbers are short and wrap, so comparing them with < works only
// until the first wrap. A [Space] does that arithmetic for 16, 24, 31 or 32 bits.
//
// The package holds no packets, reads no clock and takes no lock. It says which
// number to send and what an arrival means, and the caller does the rest.
//
// # Sending
//
//   - Get numbers from [Window.Next], or a burst of them from [Window.Take]. A
//     number can come again, so keep each packet until it is acknowledged.
//     [Window.Peek] tells a resend, which must go, from a number for new data.
//   - In a queue that starts at [Window.Oldest], a number's packet is at index
//     space.Delta(psn, w.Oldest()). After an answer, drop the packets that
//     Oldest has passed: in go-back-N, that is [Result.Acked] of them.
//   - Ask the peer for an ACK when the window says so, and on the last packet
//     before going idle.
//   - When the window refuses, stop until [Result.Resume] or [Window.SetCredit]
//     says to go on.
//   - Pass the peer's answers, unchecked, to [Window.Ack] and [Window.Nak].
//   - Keep a retry timer armed while anything is in flight, or the sender has
//     something to send and is refused. When it fires, call [Window.Rewind]
//     and send.
//
// # Receiving
//
// A [Receiver] takes packets only in order, and a loss makes the sender go back
// and resend all that followed it (go-back-N), as in InfiniBand.
//
// A [Tracker] also remembers packets that arrive early. Report its ranges to
// [Window.AckRange] and [Window.NakRange], and only what is missing is resent
// (selective repeat).
//
// # Guarantees
//
//   - Exactly the credit can be outstanding, counted from [Window.Oldest],
//     which never moves back. Resends need credit too, but one packet may
//     always go after Rewind, so a credit of zero cannot deadlock.
//   - An ACK is requested at regular intervals, so that the pipe stays full,
//     and on any packet that no other can follow.
//   - A packet is counted as acknowledged once, and is never resent after that.
//   - An answer about packets that are not in flight changes only the
//     statistics, in constant time. No answer or arrival causes a panic, and
//     none costs more than time in proportion to the window.
//   - Go-back-N never allocates. Selective repeat keeps bitmaps that grow on
//     loss to span the packets in flight, whatever the credit, and are reused.
//
// As with any wrapping numbers, a packet that is delayed while half the space
// goes by looks like a later one. Choose a space that outlasts the network's
// longest delay.
package psncredit
