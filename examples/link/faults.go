package link

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"time"
)

// Faults gives the fraction of datagrams that meet each kind of trouble.
// The zero value is a perfect link.
type Faults struct {
	Loss    float64
	Dup     float64 // arrives twice
	Reorder float64 // arrives after up to 8 later ones, or 1 ms late
	Corrupt float64 // has one bit flipped
	Seed    uint64  // the same seed gives the same choices
}

const (
	maxOvertakers = 8
	maxHold       = time.Millisecond
)

// Validate names a fraction that is not between 0 and 1.
func (f Faults) Validate() error {
	names := [...]string{"Loss", "Dup", "Reorder", "Corrupt"}
	for i, p := range [...]float64{f.Loss, f.Dup, f.Reorder, f.Corrupt} {
		if !(p >= 0 && p <= 1) {
			return fmt.Errorf("link: Faults.%s is %v, want 0 to 1", names[i], p)
		}
	}
	return nil
}

// Inject returns an endpoint that applies f to each datagram that l delivers,
// and passes the outcome to ep. Working on arrivals, it hits single packets
// even when the kernel carries them in bursts.
func (f Faults) Inject(l Link, ep Endpoint) Endpoint {
	if f == (Faults{Seed: f.Seed}) {
		return ep
	}
	return &injector{Faults: f, link: l, ep: ep, rand: rand.New(rand.NewPCG(f.Seed, 0))}
}

type injector struct {
	Faults
	link Link
	ep   Endpoint
	rand *rand.Rand
	late [maxOvertakers]straggler
	held int // how many of late are in use; the others keep their buffers
}

// A straggler is a datagram that is held back while others pass.
type straggler struct {
	from       netip.AddrPort
	datagram   []byte
	overtakers int
	deadline   time.Duration
}

func (in *injector) chance(p float64) bool { return p > 0 && in.rand.Float64() < p }

func (in *injector) Receive(from netip.AddrPort, datagram []byte) {
	if in.chance(in.Loss) {
		return
	}
	if in.chance(in.Corrupt) && len(datagram) > 0 {
		datagram[in.rand.IntN(len(datagram))] ^= 1 << in.rand.IntN(8)
	}
	if in.chance(in.Dup) {
		in.ep.Receive(from, datagram)
	}
	if in.chance(in.Reorder) && in.held < len(in.late) {
		s := &in.late[in.held]
		*s = straggler{from, append(s.datagram[:0], datagram...), 1 + in.rand.IntN(maxOvertakers), in.link.Now() + maxHold}
		in.held++
		return
	}
	in.ep.Receive(from, datagram)
	in.release(func(s *straggler) bool { s.overtakers--; return s.overtakers == 0 })
}

func (in *injector) Poll() time.Duration {
	in.release(func(s *straggler) bool { return s.deadline <= in.link.Now() })
	next := in.ep.Poll()
	for i := range in.held {
		next = min(next, in.late[i].deadline)
	}
	return next
}

// release delivers the stragglers that are due.
func (in *injector) release(due func(*straggler) bool) {
	for i := in.held - 1; i >= 0; i-- {
		if s := &in.late[i]; due(s) {
			in.ep.Receive(s.from, s.datagram)
			in.held--
			*s, in.late[in.held] = in.late[in.held], *s
		}
	}
}
