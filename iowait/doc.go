// Package iowait decides who is served next when senders wait for something
// scarce, such as buffers, descriptors or room on a link.
//
// The obvious way is to wake a batch of waiters and let those that find
// nothing queue again. The first one woken then takes every buffer, the others
// return to the tail in the same order, and it happens again: some senders are
// never served, and their retries run out. Here the waiter that has gone
// unserved for longest always goes first.
//
// There are three types, for three situations:
//
//   - A [Queue] orders the waiters for a resource that the caller counts. A
//     sender that is woken but gets nothing returns to its old place with
//     [Queue.ParkStarved].
//   - A [Pool] does the counting and locking as well. Goroutines block in
//     [Pool.Acquire]; event loops call [Pool.Poll] and are signalled.
//   - A [Picker] divides a link's bytes among streams, by weight.
//
// Their links live in a [Waiter], [Request] or [Share] that the caller embeds
// in its connection.
//
// # Guarantees
//
//   - In a Queue, no waiter is passed by one that began to wait after it.
//   - A Pool grants in order, so small requests never starve a large one. At
//     most [PoolConfig.MaxOvertake] new calls pass the waiter at its head.
//   - An error from a Pool means that nothing is held, even when a
//     cancellation races with a grant. No wake-up is lost.
//   - While two shares of a Picker stay backlogged, their bytes divided by
//     their weights differ by at most two quanta plus one packet of each.
//   - Nothing allocates in steady state, and nothing starts a goroutine.
package iowait
