// Package sendloop keeps one busy connection from keeping the CPU.
//
// A transport that sends until it has nothing left serves its busiest
// connection alone. The others wait behind it, acknowledgements included, until
// their peers time out and resend. The fix is to send in turns of one short
// time slice each, and to let other work run between turns.
//
// Write a [Sender] that sends one packet or one batch and answers with a
// [Status]. Then choose who calls it:
//
//   - A [Loop] drives one sender on the caller's goroutine.
//   - A [Scheduler] shares a few workers among any number of senders. Each is a
//     [Flow], which runs when [Flow.Kick] says that there may be work. Run
//     [Scheduler.Work] on your own goroutines, or call [Scheduler.Poll] from an
//     event loop or a simulator.
//
// # Guarantees
//
//   - A turn sends at least once. Its slice starts when the first Send answers
//     [More], so a flow that sends once costs no clock read.
//   - At a steady cost per send, a turn ends within two sends of its slice.
//     After a sudden rise in that cost, at most 16 sends begin past the slice.
//   - One flow's Send never runs twice at once, and each call happens before the
//     next, so state that only Send touches needs no lock.
//   - Kicks coalesce and are never lost. A flow that answered [Idle] or [Blocked]
//     runs again if, and only if, it was kicked since that turn began.
//   - Woken flows run in kick order, ahead of backlogged flows: those that used
//     up their slice, which also run in order. A kick during a turn takes its
//     place in line at the turn's end, and no kick promotes a backlogged flow.
//   - While both kinds are ready, backlog turns never run twice in a row, and one
//     runs after at most 64 woken turns.
//   - A panic or [runtime.Goexit] during a flow's turn closes that flow and goes
//     on up through Work or Poll. The other flows stay runnable.
//   - The package starts no goroutine, and kicks and turns allocate nothing.
package sendloop
