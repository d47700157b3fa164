// Package rctimer chooses retransmission timeouts and runs the timers that
// enforce them.
//
// A timeout that suits 10 connections fires falsely at 2,000: acknowledgements
// queue behind everyone else's, senders resend packets that were never lost,
// and the resends lengthen the queue. A [Load] prevents that by adding one
// jiffy to every timeout for each five open connections.
//
// # Choosing a timeout
//
// Take a base timeout from an [RTT] estimator or from an InfiniBand code
// ([AckTimeout]). [Policy.Timeout] adds back-off, jitter and the load, and says
// when to give up. [RNRCode] and [RNRDelay] encode and decode the wait that a
// receiver asks for when it is not ready.
//
// # Running timers
//
// A retransmission timer is pushed back by every acknowledgement and hardly
// ever fires, so pushing back is what this package makes cheapest. In an event
// loop or a simulator, embed a [Timer] in each connection and turn a [Wheel].
// With goroutines and a lock for each connection, run a [Service] and give each
// connection an [Alarm].
//
// Instants are [time.Duration] values since an origin: the caller's for a
// Wheel, and that of [Service.Now] for an Alarm.
//
// # Guarantees
//
//   - A timer never fires early. It is due once its deadline, rounded up to a
//     tick, is reached.
//   - Arming and stopping take constant time, however many timers there are.
//     The cost of advancing does not depend on how far the clock jumps.
//   - Nothing allocates once the wheel, the service and the alarms exist.
//   - A timer that is re-armed in the past starves no other.
//   - An expiry that lost a race with Stop or Reset can be recognised: see
//     [Alarm.Expired].
//   - Timeouts never overflow. They saturate at [Never].
//   - The package starts no goroutine.
package rctimer
