// Package tidflow shares a few receive flows among many connections, and tells
// those that must wait when to ask again.
//
// A flow is whatever a receiver has few of and a large transfer needs one of:
// a hardware context, a reassembly buffer, an upload slot. A receiver that has
// none left answers "retry later". If that hint is too short, as when it is
// computed for an MTU of 4096 on a connection that uses 8192, every waiting
// sender comes back too soon and the receiver drowns in retries. A [Table]
// computes the hint from the connection's own MTU and its true place in line,
// or, where the link's rate is unknown, from how fast the line has been moving.
//
// # Use
//
// Embed a [Claim] in each connection and call [Table.Acquire] when a transfer
// begins. If the claim is queued, send the peer [Table.RetryAfter]. Call
// [Table.Release] when the transfer ends or the connection closes, and tell the
// claim that it returns at once: a flow stands idle for as long as its new
// holder is left to wait out its hint.
//
// A transport that numbers packets within a flow takes the numbers from
// [Table.Reserve], and drops late packets with [Table.Current].
//
// # Guarantees
//
//   - Flows are granted in strict order of arrival. Asking again neither loses
//     a place nor gains one.
//   - A position is the true rank, whoever has left the queue, and takes
//     O(log n) time at worst. Joining and leaving take O(log n) amortised.
//   - A queued claim's hint is positive and never overflows.
//   - A released flow is no longer current, whoever holds its index next.
//   - Memory follows the most claims held and queued at once. Below that peak,
//     nothing allocates in steady state.
//   - The same calls, with the same answers from [Config.Now], give the same
//     results.
package tidflow
