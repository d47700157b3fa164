package iowait

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// backlogged returns a picker of shares whose values are their indexes.
func backlogged(weights ...int) (*Picker[int], []*Share[int]) {
	p, shares := new(Picker[int]), make([]*Share[int], len(weights))
	for i, weight := range weights {
		shares[i] = &Share[int]{Value: i, Weight: weight}
		p.Push(shares[i])
	}
	return p, shares
}

// pick sends n packets of one size and returns who sent them.
func pick(p *Picker[int], n, bytes int) (senders []int) {
	for range n {
		senders = append(senders, p.Peek().Value)
		p.Pop(bytes, true)
	}
	return senders
}

func TestBackloggedSharesGetBytesByWeight(t *testing.T) {
	for seed := range uint64(30) {
		rng := rand.New(rand.NewPCG(seed, 0))
		p, shares := backlogged(1+rng.IntN(8), 1+rng.IntN(8), 1, 2, 3)
		p.Quantum = 1 + rng.IntN(2000)
		largest := []int{1 + rng.IntN(100), 1 + rng.IntN(9000), 1500, 64, 65536}
		// Shares 0 and 1 stay, and the rest come and go. The range of the lead
		// is the greatest difference over any stretch of time.
		var lead, least, most float64
		var sent [2]int
		for range 20_000 {
			s := p.Peek()
			bytes := 1 + rng.IntN(largest[s.Value])
			p.Pop(bytes, s.Value < 2 || rng.IntN(3) > 0)
			p.Push(shares[rng.IntN(5)])
			if s.Value < 2 {
				sent[s.Value] += bytes
				lead += float64(bytes*(1-2*s.Value)) / float64(s.Weight)
				least, most = min(least, lead), max(most, lead)
			}
		}
		bound := float64(2*p.Quantum) + float64(largest[0])/float64(shares[0].Weight) + float64(largest[1])/float64(shares[1].Weight)
		require.LessOrEqual(t, most-least, bound, "seed %d", seed)
		require.NotContains(t, sent, 0, "seed %d", seed)
	}
}

func TestDefaultsAreWeight1AndQuantum1500(t *testing.T) {
	p, _ := backlogged(0, 2)
	require.Equal(t, []int{0, 0, 1, 1, 1, 1, 0, 0}, pick(p, 8, 750))
}

func TestIdlingEarnsNoCredit(t *testing.T) {
	p, shares := backlogged(1)
	for range 100 {
		p.Pop(1, false)
		p.Push(shares[0])
	}
	p.Push(&Share[int]{Value: 1})
	require.Equal(t, []int{0, 1, 0, 1}, pick(p, 4, 1500))
}

func TestLeavingShedsNoDebt(t *testing.T) {
	for _, more := range []bool{false, true} {
		p, shares := backlogged(1, 1)
		p.Pop(4*1500, more)
		require.Equal(t, more, p.Remove(shares[0]))
		p.Push(shares[0])
		require.Equal(t, []int{1, 1, 1, 1, 0}, pick(p, 5, 1500))
	}
}

func TestPeekIsStable(t *testing.T) {
	p, shares := backlogged(1, 1, 1)
	p.Pop(1500, true)
	require.Same(t, shares[1], p.Peek())
	p.Push(&Share[int]{Weight: 100})
	p.Push(shares[1])
	p.Remove(shares[0])
	shares[2].Weight, p.Quantum = 100, 1
	require.Same(t, shares[1], p.Peek())
	p.Remove(shares[1])
	require.Same(t, shares[2], p.Peek())
}

func TestIdleSharesCostNothing(t *testing.T) {
	for _, n := range []int{60_000, million()} {
		var p Picker[int]
		shares := make([]Share[int], n)
		for i := range shares {
			p.Push(&shares[i])
		}
		for range n - 1 {
			p.Pop(100, false)
		}
		last := &shares[n-1]
		require.Zero(t, testing.AllocsPerRun(100, func() {
			p.Pop(1200, false)
			p.Push(last)
		}))
		require.Same(t, last, p.Peek())
		require.Same(t, last, last.next, "the round holds only the share with data")
	}
}

func TestHugeWeightsDoNotOverflow(t *testing.T) {
	for _, quantum := range []int{2, 4, math.MaxInt/2 + 1} {
		p, _ := backlogged(math.MaxInt/2+1, 1)
		p.Quantum = quantum
		require.Equal(t, []int{0, 0, 0}, pick(p, 3, math.MaxInt/4), "quantum %d", quantum)
	}
}

func TestPickerMisusePanics(t *testing.T) {
	for message, misuse := range map[string]func(*Picker[int], *Share[int]){
		"Share is in another Picker": func(_ *Picker[int], s *Share[int]) { new(Picker[int]).Push(s) },
		"Pop of an empty Picker":     func(p *Picker[int], s *Share[int]) { p.Remove(s); p.Pop(1, true) },
		"negative count":             func(p *Picker[int], _ *Share[int]) { p.Pop(-1, true) },
		"negative Picker.Quantum":    func(p *Picker[int], _ *Share[int]) { p.Quantum = -1; p.Peek() },
		"negative Share.Weight":      func(p *Picker[int], s *Share[int]) { s.Weight = -1; p.Peek() },
	} {
		p, shares := backlogged(1)
		require.False(t, new(Picker[int]).Remove(shares[0]))
		require.PanicsWithValue(t, fmt.Sprint("iowait: ", message), func() { misuse(p, shares[0]) })
	}
}
