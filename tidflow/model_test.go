package tidflow_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/tidflow"
)

// A model is the naive table. Claims are numbers, of which the first flows in
// line hold a flow.
type model struct {
	flows int
	line  []int
	gaps  []time.Duration // the time spent with a queue before each hand-over, and since the last
}

func (m *model) position(c int) int { return max(slices.Index(m.line, c)+1-m.flows, 0) }

func (m *model) acquire(c int) bool {
	if !slices.Contains(m.line, c) {
		m.line = append(m.line, c)
	}
	return m.position(c) == 0
}

// release returns the next holder, or -1.
func (m *model) release(c int) (next int) {
	i := slices.Index(m.line, c)
	if i < 0 {
		return -1
	}
	m.line = slices.Delete(m.line, i, i+1)
	if i >= m.flows || len(m.line) < m.flows {
		return -1
	}
	m.gaps = append(m.gaps, 0)
	return m.line[m.flows-1]
}

func (m *model) pass(d time.Duration) {
	if len(m.line) > m.flows {
		m.gaps[len(m.gaps)-1] += d
	}
}

func (m *model) hint(c int) float64 {
	mean := func(gaps []time.Duration) (mean float64) {
		gaps = gaps[max(len(gaps)-max(16, 2*m.flows), 0):]
		for _, gap := range gaps {
			mean += float64(gap) / float64(len(gaps))
		}
		return mean
	}
	past := float64(ms)
	if len(m.gaps) > 1 {
		past = mean(m.gaps[:len(m.gaps)-1])
	}
	return float64(m.position(c)) * max(past, mean(m.gaps))
}

func TestTableMatchesModel(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			r, now := rand.New(rand.NewPCG(seed, 0)), time.Duration(0)
			m := model{flows: []int{1, 3, 32}[seed%3], gaps: []time.Duration{0}}
			tb, _ := newTable(t, tidflow.Config{Flows: m.flows, Now: func() time.Duration { return now }}, 0)
			claims := newClaims(m.flows + []int{2, 20, 100, 600}[seed%4])
			flows := map[int]tidflow.Flow{} // by holder
			granted := map[tidflow.Flow]bool{}
			for step := range 5000 {
				check := func(ok bool, failure string) {
					if !ok {
						t.Fatalf("step %d: %s; line %v", step, failure, m.line)
					}
				}
				acquire := func(c int) {
					f, ok := tb.Acquire(&claims[c], mtu)
					check(ok == m.acquire(c), "Acquire is wrong")
					if ok && f != flows[c] {
						check(flows[c] == tidflow.Flow{} && !granted[f] && f.Index < m.flows, "not a fresh flow")
						flows[c], granted[f] = f, true
					}
				}
				c := r.IntN(len(claims))
				if filling := step / 700 % 2; r.IntN(10) < 7-3*filling {
					acquire(c)
				} else {
					if len(m.line) > 0 && r.IntN(5) < int(seed%5) {
						c = m.line[0]
					}
					next, want := tb.Release(&claims[c]), m.release(c)
					check(next == nil && want < 0 || next != nil && next.Value == want, "Release is wrong")
					check(!tb.Current(flows[c]), "a released flow is current")
					if delete(flows, c); next != nil {
						acquire(want)
					}
				}
				for _, f := range flows {
					check(tb.Current(f), "a held flow is not current")
				}

				d := time.Duration(r.Int64N(1 << r.IntN(30)))
				now += d
				m.pass(d)
				c = r.IntN(len(claims))
				check(tb.Position(&claims[c]) == m.position(c), "Position is wrong")
				check(math.Abs(float64(tb.RetryAfter(&claims[c]))-m.hint(c)) < 1.01, "RetryAfter is wrong")
			}
		})
	}
}

func TestHintMatchesUnboundedArithmetic(t *testing.T) {
	for seed := range uint64(5000) {
		r := rand.New(rand.NewPCG(seed, 0))
		upTo := func(most int64) int64 { return 1 + r.Int64N(max(most>>r.IntN(63), 1)) }
		position, packets, mtu, rate := upTo(20), upTo(math.MaxInt), upTo(math.MaxInt), upTo(math.MaxInt64)
		tb, claims := newTable(t, tidflow.Config{Flows: 1, FlowPackets: int(packets), LinkRate: rate}, int(position)+1)
		tb.Acquire(&claims[position], int(mtu))

		want := big.NewInt(position * 8e9)
		want.Mul(want, big.NewInt(packets)).Mul(want, big.NewInt(mtu))
		want.Add(want, big.NewInt(rate-1)).Div(want, big.NewInt(rate))
		if want.BitLen() > 62 {
			want.SetInt64(int64(longest))
		}
		require.EqualValues(t, want.Int64(), tb.RetryAfter(&claims[position]), "seed %d", seed)
	}
}
