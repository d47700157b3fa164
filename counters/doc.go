// Package counters keeps named event counts that are cheap enough to leave on.
//
// Starved senders, stalled windows and false timeouts all look the same from
// outside: the transfer is slow. Counters tell them apart, but only if they were
// on when it happened, and only if reading or clearing them loses nothing.
//
// Register each name once in a [Set], keep the [Counter], and call [Counter.Add]
// on the send path. Workers that add to one counter at a high rate each take a
// [Shard] of it. [Set.Func] and [Set.Gauge] report numbers kept elsewhere.
//
// To read, take a [Snapshot], which prints as a table, logs through [log/slog]
// and marshals to JSON. A Set is an [expvar.Var], and [Set.Each] feeds exporters
// such as the module github.com/sendpath/sendpath/counters/promcounters.
//
// # Guarantees
//
//   - Add is one atomic addition. It allocates nothing and, except on a closed
//     shard, takes no lock.
//   - No Add is lost or counted twice: what every [Set.Reset] returned, plus what
//     is left, is what was added.
//   - [Snapshot.Sub] is exact across a Reset, and the totals that exporters see
//     ignore Reset, so one reader does not disturb another.
//   - Callbacks run on the reader's goroutine, outside the set's lock. If one
//     panics, the panic goes on up that goroutine and the set is unchanged.
//   - Any string is a name. Every output escapes what it cannot carry.
//   - The package starts no goroutine and registers nothing globally.
//
// Values are read one after another, not at a single instant, so two counters
// that move together may differ slightly in a snapshot.
package counters
