package psncredit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// A script is a source of choices. Random bytes make it a property test, and
// the fuzzer's bytes a fuzz test.
type script []byte

// choose returns a number below n, which is at most 1<<16.
func (s *script) choose(n int) int {
	v := 0
	for span := 1; span < n && len(*s) > 0; span <<= 8 {
		v, *s = v<<8|int((*s)[0]), (*s)[1:]
	}
	return v % n
}

func oneOf[T any](s *script, choices ...T) T { return choices[s.choose(len(choices))] }

func randomScript(seed uint64, n int) []byte {
	r := rand.New(rand.NewPCG(seed, 0))
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(r.Uint32())
	}
	return b
}

// numbering maps a model's packets, counted from 0, to sequence numbers without
// the package's own arithmetic.
type numbering struct {
	space       Space
	size, first int64
}

func chooseNumbering(s *script) numbering {
	space := oneOf(s, 2, 4, 8, Bits16, Bits24, Bits31, Bits32)
	size := int64(1) << space
	return numbering{space, size, (size<<10 - int64(s.choose(1000))) % size}
}

func (n numbering) psn(i int) PSN { return PSN(((n.first+int64(i))%n.size + n.size) % n.size) }

func (n numbering) distance(a, b PSN) int64 {
	d := ((int64(a)-int64(b))%n.size + n.size) % n.size
	if d >= n.size/2 {
		d -= n.size
	}
	return d
}

// choose returns a number that is usually near packets from to from+span.
func (n numbering) choose(s *script, from, span int) PSN {
	psn := n.psn(from - 2 + s.choose(min(span+5, 1<<16)))
	switch s.choose(32) {
	case 29:
		return psn + PSN(n.size/2)
	case 30:
		return psn + PSN(n.size) // a bit above the space
	case 31:
		return PSN(s.choose(1<<16))<<16 | PSN(s.choose(1<<16))
	}
	return psn
}

// runs returns the runs of packets in [from, to) that satisfy in.
func (n numbering) runs(from, to int, in func(int) bool) (runs []Range) {
	for i := from; i < to; i++ {
		switch {
		case !in(i):
		case i > from && in(i-1):
			runs[len(runs)-1].Last = n.psn(i)
		default:
			runs = append(runs, Range{n.psn(i), n.psn(i)})
		}
	}
	return runs
}

// same is require.Equal at a small part of the cost, for the models' inner loops.
func same[T comparable](t *testing.T, want, got T, what string) {
	if want != got {
		t.Helper()
		t.Fatalf("%s is %+v, want %+v", what, got, want)
	}
}

type packetState uint8

const (
	flying packetState = iota
	due
	arrived
)

// windowModel keeps the state of every packet ever sent, and searches.
type windowModel struct {
	numbering
	packets                            []packetState
	oldest, credit, ackEvery, sinceAck int
	stalled, probe                     bool
	stats                              Stats
}

func (m *windowModel) head() int {
	if i := slices.Index(m.packets[m.oldest:], due); i >= 0 {
		return m.oldest + i
	}
	return len(m.packets)
}

func (m *windowModel) allows(i int) bool { return i-m.oldest < m.credit || m.probe && i == m.oldest }

func (m *windowModel) peek() (i int, ok bool) {
	i = m.head()
	ok = m.allows(i)
	if !ok && !m.stalled {
		m.stalled = true
		m.stats.Stalls++
	}
	return i, ok
}

type burst struct {
	first  PSN
	n      int
	ackReq bool
}

func (m *windowModel) take(most int) burst {
	first := m.head()
	b := burst{first: m.psn(first)}
	for b.n < most && !b.ackReq && m.head() == first+b.n {
		i, ok := m.peek()
		if !ok {
			break
		}
		if i < len(m.packets) {
			m.packets[i] = flying
			m.stats.Resends++
		} else {
			m.packets = append(m.packets, flying)
		}
		m.stalled, m.probe = false, false
		m.sinceAck++
		every := m.ackEvery
		if every == 0 {
			every = m.credit / 4
		}
		if b.ackReq = m.sinceAck >= every || !m.allows(m.head()); b.ackReq {
			m.sinceAck = 0
		}
		b.n++
	}
	return b
}

func (m *windowModel) available() int {
	n := max(0, m.credit-(len(m.packets)-m.oldest))
	for i := m.oldest; i < len(m.packets); i++ {
		if m.packets[i] == due && m.allows(i) {
			n++
		}
	}
	if m.probe {
		return max(n, 1)
	}
	return n
}

// mark gives a state to the packets in [from, to) that have not arrived, and
// returns their number.
func (m *windowModel) mark(from, to int, state packetState) (n int) {
	for i := from; i < to; i++ {
		if m.packets[i] != arrived {
			m.packets[i] = state
			n++
		}
	}
	for m.oldest < len(m.packets) && m.packets[m.oldest] == arrived {
		m.oldest++
	}
	return n
}

func (m *windowModel) resume() bool {
	resume := m.stalled && m.allows(m.head())
	m.stalled = m.stalled && !resume
	return resume
}

// answer judges r and, if it is accepted, applies its part that is in flight.
func (m *windowModel) answer(r Range, apply func(from, to int) (acked, toResend int)) Result {
	last, length := m.distance(r.Last, m.psn(m.oldest)), m.distance(r.Last, r.First)
	if length < 0 || last >= int64(len(m.packets)-m.oldest) {
		m.stats.Unsent++
		return Result{Verdict: Unsent}
	}
	if last < 0 {
		m.stats.Stale++
		return Result{Verdict: Stale}
	}
	acked, toResend := apply(m.oldest+int(max(last-length, 0)), m.oldest+int(last)+1)
	return Result{Accepted, acked, m.resume() || toResend > 0}
}

// step makes one call on both the model and w.
func (m *windowModel) step(t *testing.T, s *script, w *Window, selective bool) {
	psn := m.choose(s, m.oldest, len(m.packets)-m.oldest)
	one, r := Range{psn, psn}, Range{psn - PSN(oneOf(s, 0, 0, 0, 1, 3, -1, 20, 64, 200)), psn}
	op := s.choose(32)
	if !selective {
		op %= 18
	}
	switch op {
	case 0, 1, 2, 3:
		want := m.take(1)
		psn, ackReq, ok := w.Next()
		same(t, want, burst{psn, want.n, ackReq}, "Next")
		same(t, want.n == 1, ok, "Next's ok")
	case 4, 5, 6, 7, 8, 9, 10, 11:
		most := oneOf(s, -1, 0, 1, 2, 5, 16, 64, 130)
		first, n, ackReq := w.Take(most)
		same(t, m.take(most), burst{first, n, ackReq}, "Take")
	case 12:
		i, allowed := m.peek()
		psn, resend, ok := w.Peek()
		same(t, m.psn(i), psn, "Peek")
		same(t, [2]bool{i < len(m.packets), allowed}, [2]bool{resend, ok}, "Peek's resend and ok")
	case 13, 14:
		same(t, m.answer(one, func(_, to int) (int, int) { return m.mark(m.oldest, to, arrived), 0 }), w.Ack(psn), "Ack")
	case 15:
		same(t, m.answer(one, func(from, _ int) (int, int) {
			return m.mark(m.oldest, from, arrived), m.mark(from, len(m.packets), due)
		}), w.Nak(psn), "Nak")
	case 16:
		m.mark(m.oldest, len(m.packets), due)
		m.probe = true
		w.Rewind()
	case 17:
		n := oneOf(s, math.MinInt, 0, 1, 2, 7, 64, 129, 300, 600, math.MaxInt)
		m.credit = int(min(max(int64(n), 0), m.size/2-1))
		same(t, m.resume(), w.SetCredit(n), "SetCredit")
	case 18, 19, 20, 21, 22:
		same(t, m.answer(r, func(from, to int) (int, int) { return 0, m.mark(from, to, due) }), w.NakRange(r), "NakRange")
	default:
		var want, got []Range
		same(t, m.answer(r, func(from, to int) (int, int) {
			want = m.runs(from, to, func(i int) bool { return m.packets[i] != arrived })
			return m.mark(from, to, arrived), 0
		}), w.AckRange(r, func(r Range) { got = append(got, r) }), "AckRange")
		sameRanges(t, want, got, "newly")
	}
}

func sameRanges(t *testing.T, want, got []Range, what string) {
	if !slices.Equal(want, got) {
		require.Equal(t, want, got, what)
	}
}

func checkWindow(t *testing.T, data []byte) {
	s := script(data)
	m := windowModel{numbering: chooseNumbering(&s)}
	m.credit = int(min(oneOf[int64](&s, 1, 5, 64, 200, 700), m.size/2-1))
	m.ackEvery = oneOf(&s, 0, 0, 1, 3, 50, math.MaxInt)
	selective := s.choose(4) > 0
	w, err := NewWindow(Config{Space: m.space, First: m.psn(0), Credit: m.credit, AckEvery: m.ackEvery})
	require.NoError(t, err)
	peak := 1
	for len(s) > 0 {
		m.step(t, &s, w, selective)
		same(t, m.psn(m.oldest), w.Oldest(), "Oldest")
		same(t, len(m.packets)-m.oldest, w.InFlight(), "InFlight")
		same(t, m.available(), w.Available(), "Available")
		same(t, m.stats, w.Stats(), "Stats")
		peak = max(peak, w.InFlight())
		same(t, true, max(len(w.lost.words), len(w.acked.early.words)) <= peak/32+1, "memory follows what is in flight")
	}
}

// trackerModel keeps a flag for every packet up to the highest received.
type trackerModel struct {
	numbering
	got      []bool
	expected int
}

func (m *trackerModel) has(i int) bool { return i < len(m.got) && m.got[i] }

func (m *trackerModel) pass(n int) {
	for m.expected += n; m.has(m.expected); {
		m.expected++
	}
}

func (m *trackerModel) receive(psn PSN, size int) Arrival {
	d := m.distance(psn, m.psn(m.expected))
	switch {
	case d >= int64(size):
		return TooFar
	case d < 0 || m.has(m.expected+int(d)):
		return Duplicate
	case d == 0:
		m.pass(1)
		return InOrder
	}
	i := m.expected + int(d)
	m.got = append(m.got, make([]bool, max(0, i+1-len(m.got)))...)
	m.got[i] = true
	return Stored
}

func checkTracker(t *testing.T, data []byte) {
	s := script(data)
	m := trackerModel{numbering: chooseNumbering(&s)}
	size := int(min(oneOf[int64](&s, 1, 2, 63, 64, 65, 128, 300), m.size/2-1))
	tr, err := NewTracker(m.space, m.psn(0), size)
	require.NoError(t, err)
	for len(s) > 0 {
		psn := m.choose(&s, m.expected, oneOf(&s, 0, 10, size))
		if s.choose(32) == 31 {
			tr.SkipTo(psn)
			if d := m.distance(psn, m.psn(m.expected)); d > int64(size) {
				// Everything is forgotten, so count afresh from there.
				m.first, m.expected, m.got = int64(psn)%m.size, 0, nil
			} else {
				m.pass(int(max(d, 0)))
			}
		} else {
			for i := range PSN(oneOf(&s, 1, 1, 1, 1, 1, 2, 9, 70)) {
				same(t, m.receive(psn+i, size), tr.Receive(psn+i), "Receive")
			}
		}
		same(t, m.psn(m.expected), tr.Expected(), "Expected")
		sameRanges(t, m.runs(m.expected, len(m.got), m.has), slices.Collect(tr.Received()), "Received")
		sameRanges(t, m.runs(m.expected, len(m.got), func(i int) bool { return !m.has(i) }), slices.Collect(tr.Missing()), "Missing")
		same(t, true, len(tr.got.early.words) <= size/32+1, "memory follows the size")
	}
}

func checkReceiver(t *testing.T, data []byte) {
	s := script(data)
	n := chooseNumbering(&s)
	r, err := NewReceiver(n.space, n.psn(0))
	require.NoError(t, err)
	expected, askedFor := 0, -1
	for len(s) > 0 {
		psn, ready := n.choose(&s, expected, 0), s.choose(4) > 0
		want := Duplicate
		switch d := n.distance(psn, n.psn(expected)); {
		case d > 0 && askedFor == expected:
			want = Ahead
		case d > 0:
			want, askedFor = Gap, expected
		case d == 0 && !ready:
			want, askedFor = NotReady, expected
		case d == 0:
			want = InOrder
			expected++
		}
		same(t, want, r.Receive(psn, ready), "Receive")
		same(t, n.psn(expected), r.Expected(), "Expected")
	}
}

func forSeeds(t *testing.T, n uint64, check func(*testing.T, []byte)) {
	for seed := range n {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { check(t, randomScript(seed, 6000)) })
	}
}

func TestWindowMatchesModel(t *testing.T)   { forSeeds(t, 400, checkWindow) }
func TestTrackerMatchesModel(t *testing.T)  { forSeeds(t, 150, checkTracker) }
func TestReceiverMatchesModel(t *testing.T) { forSeeds(t, 30, checkReceiver) }

func fuzz(f *testing.F, check func(*testing.T, []byte)) {
	for seed := range uint64(16) {
		f.Add(randomScript(seed, 400))
	}
	f.Fuzz(func(t *testing.T, data []byte) { check(t, data[:min(len(data), 4000)]) })
}

func FuzzWindow(f *testing.F)  { fuzz(f, checkWindow) }
func FuzzTracker(f *testing.F) { fuzz(f, checkTracker) }
