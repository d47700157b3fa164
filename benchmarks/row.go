package main

import "testing"

// A row is one operation, done by sendpath and by the peers that a user might
// pick instead. Each package declares its rows in a file of its own:
//
//	func init() {
//		register("iowait",
//			row{
//				name: "Pool acquire and release, uncontended",
//				ours: poolUncontended,
//				peers: []peer{
//					{name: "x/sync semaphore", run: semaphoreUncontended, target: 2.5},
//					{name: "channel", run: channelUncontended},
//				},
//			},
//			row{name: "Picker Peek and Pop, 1k shares", ours: pickerNext(1000)},
//		)
//	}
//
// Every side is an ordinary benchmark function, and one iteration must be the
// same work on each. A side whose iteration is several operations reports its
// own "ns/op" with [testing.B.ReportMetric]; its allocations are scaled to match.
//
// A side is called afresh for each sample. One with a costly set-up should use
// [testing.B.Loop], which sets up once a sample; a loop to b.N sets up about
// five times, but adds less to an operation of a nanosecond or two.
type row struct {
	name  string
	ours  func(*testing.B)
	peers []peer // may be empty: the row then shows only its own cost
	unit  unit   // default nsPerOp
}

// A peer is the other side of a comparison, and one line of the table.
type peer struct {
	name   string
	run    func(*testing.B)
	target float64 // how many times better than this peer to be; 0 for no target
}

// A unit names the metric that the sides of a row are compared by.
type unit string

const (
	nsPerOp unit = "ns/op"
	mbPerS  unit = "MB/s" // the only one for which more is better
	p99     unit = "p99-µs"
)

// rows holds every registered row, in the order of the table.
var rows []row

// register adds rows, with their package's name before their own.
func register(pkg string, added ...row) {
	for _, r := range added {
		r.name = pkg + ": " + r.name
		if r.unit == "" {
			r.unit = nsPerOp
		}
		rows = append(rows, r)
	}
}
