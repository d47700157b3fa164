package driver

import "github.com/sendpath/sendpath/counters"

// A stat is one of a device's counters.
type stat int

const (
	sendSched stat = iota
	pioWait
	tidWait
	rcStalls
	rcTimeOut
	rcResend
	rnrNak
	seqNak
	otherNak
	rcSeqNak
	rcAhead
	rcRejected
	rcDuplicate
	rcDelivered
	txPkt
	rxICrcErr
	pktDrop
)

// statNames has the Linux hfi1 driver's name for each counter that it has too.
var statNames = [...]struct{ name, help string }{
	sendSched:   {"SendSched", "Time slices that ran out."},
	pioWait:     {"PioWait", "Waits in line for room in flight."},
	tidWait:     {"TidWait", "Waits of an arriving WRITE for a flow."},
	rcStalls:    {"RcStalls", "Waits for a full window to open."},
	rcTimeOut:   {"RcTimeOut", "Retry timers that fired."},
	rcResend:    {"RcResend", "Packets sent again."},
	rnrNak:      {"RnrNak", "Not-ready answers that began a wait."},
	seqNak:      {"SeqNak", "Reports of lost packets received."},
	otherNak:    {"OtherNak", "Messages that the peer rejected."},
	rcSeqNak:    {"RcSeqNak", "Sequence NAKs sent."},
	rcAhead:     {"RcAhead", "Data packets dropped for being too far ahead."},
	rcRejected:  {"RcRejected", "Messages rejected as invalid or out of bounds."},
	rcDuplicate: {"RcDupRew", "Data packets that had arrived before."},
	rcDelivered: {"RcDelivered", "Data packets delivered, each once."},
	txPkt:       {"TxPkt", "Packets sent, ACKs and resends included."},
	rxICrcErr:   {"RxICrcErr", "Packets dropped for a wrong checksum."},
	pktDrop:     {"PktDrop", "Packets dropped as malformed or misaddressed, and ACKs that were stale or out of range."},
}

// stats holds a shard of each counter, so devices that share a set do not
// contend.
type stats [len(statNames)]*counters.Shard

func newStats(set *counters.Set) (s stats) {
	for i, stat := range statNames {
		s[i] = set.Counter(stat.name, stat.help).Shard()
	}
	return s
}

func (d *Device) count(s stat, n uint64) { d.stats[s].Add(n) }
