// Package promcounters exports a counters.Set to Prometheus.
//
// Register the result of [NewCollector] once. Every scrape then shows the names
// that the set has at that moment. The package is a module of its own, so
// programs that do not import it never depend on Prometheus.
//
// # Metric names
//
// A metric's name is the namespace, an underscore and the name in the set, in its
// own case. A counter also gets the suffix _total, so leave that off in the set.
// A byte that not every Prometheus server accepts is written as _x and two hex
// digits, as is an underscore that could be mistaken for such an escape or for
// that suffix. With the namespace "rc":
//
//	counter RcResend      rc_RcResend_total
//	gauge   queue_length  rc_queue_length
//	counter bytes/sent    rc_bytes_x2Fsent_total
//	gauge   slots_total   rc_slots_x5Ftotal
//
// # Guarantees
//
//   - Every name gives a valid metric name, and different names give different
//     ones. No name or help text can break a scrape.
//   - A metric's name does not depend on what else is in the set.
//   - Resetting the set does not make a counter fall.
//
// Prometheus keeps values as float64, so it rounds those above 2⁵³.
package promcounters
