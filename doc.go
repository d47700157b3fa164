// Package sendpath is a guide to six packages that schedule the send path of a
// transport, a tunnel or a multiplexer. It has no code of its own. Import the
// one that you need: none depends on another, or on anything outside the
// standard library.
//
// Each package prevents one failure that Linux's InfiniBand drivers met:
//
//   - [github.com/sendpath/sendpath/iowait]:
//     the first sender woken takes every buffer, and the others starve.
//   - [github.com/sendpath/sendpath/psncredit]:
//     a sender runs so far ahead of its ACKs that its timer fires.
//   - [github.com/sendpath/sendpath/sendloop]:
//     one busy connection keeps the CPU.
//   - [github.com/sendpath/sendpath/rctimer]:
//     a timeout that suits 10 connections fires falsely at 2,000.
//   - [github.com/sendpath/sendpath/tidflow]:
//     a "retry later" that names too short a wait causes a storm.
//   - [github.com/sendpath/sendpath/counters]:
//     nobody can see any of this happen.
//
// # Cores and shells
//
// A core type takes no lock and starts no goroutine, so it works in an event
// loop, under the caller's lock, or in a simulator. A shell is safe for
// concurrent use, and runs on goroutines that the caller starts.
//
//	package    cores                       shells
//	iowait     Queue, Picker               Pool
//	psncredit  Window, Receiver, Tracker
//	sendloop   Loop                        Scheduler
//	rctimer    Wheel, RTT                  Service, Load, Policy
//	tidflow    Table
//	counters                               Set
//
// # Conventions
//
//   - Nothing allocates in steady state. A queue's links live in a struct that
//     the caller embeds in its connection.
//   - An instant is a [time.Duration] since an origin, such as
//     time.Since(start).
//   - A zero field means the default. A constructor refuses a bad one with an
//     error that names the field and its range.
//   - Nothing that a peer sends can cause a panic. Only a programmer's mistake
//     does, with the package's name in the message.
//
// Two complete transports show the parts together:
// [github.com/sendpath/sendpath/examples/driver] in one event loop, and
// [github.com/sendpath/sendpath/examples/minimal] with goroutines and a
// mutex for each connection.
package sendpath
