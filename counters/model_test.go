package counters_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/counters"
)

// A modelEntry is a name that has no baselines: every Add goes to each interval
// that the test may ask about.
type modelEntry struct {
	total, sinceReset, sinceMark uint64

	gauge   bool
	counter *counters.Counter // nil for a Func or a Gauge
	shards  []*counters.Shard
}

type model map[string]*modelEntry

func (m model) view(count func(*modelEntry) uint64) values {
	v := values{}
	for name, e := range m {
		if v[name] = count(e); e.gauge {
			v[name] = e.total
		}
	}
	return v
}

func (m model) register(s *counters.Set, name string, kind int) {
	e := &modelEntry{gauge: kind == 0}
	m[name] = e
	switch read := func() uint64 { return e.total }; kind {
	case 0:
		s.Gauge(name, "", read)
	case 1:
		s.Func(name, "", read)
	default:
		e.counter = s.Counter(name, "")
	}
}

func (e *modelEntry) add(r *rand.Rand) {
	n := r.Uint64N(1 << 40)
	e.total, e.sinceReset, e.sinceMark = e.total+n, e.sinceReset+n, e.sinceMark+n
	if e.counter == nil {
		return
	}
	if r.IntN(2) == 0 {
		e.counter.Add(n)
		return
	}
	e.shards = append(e.shards, e.counter.Shard(), e.counter.Shard())
	e.shards[r.IntN(len(e.shards))].Add(n)
	e.shards[r.IntN(len(e.shards))].Close()
}

func TestSetMatchesModel(t *testing.T) {
	sinceReset := func(e *modelEntry) uint64 { return e.sinceReset }
	for seed := range uint64(30) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			var s counters.Set
			var mark counters.Snapshot
			m := model{}
			for range 500 {
				name := string(rune('a' + r.IntN(8)))
				switch op := r.IntN(20); {
				case m[name] == nil:
					m.register(&s, name, r.IntN(4))
				case op < 2:
					s.Remove(name)
					delete(m, name)
				case op == 2:
					require.Equal(t, m.view(sinceReset), valuesOf(s.Reset()))
					for _, e := range m {
						e.sinceReset = 0
					}
				case op == 3:
					mark = s.Snapshot()
					for _, e := range m {
						e.sinceMark = 0
					}
				default:
					m[name].add(r)
				}

				snap, want := s.Snapshot(), m.view(sinceReset)
				require.Equal(t, want, valuesOf(snap))
				require.Equal(t, want[name], snap.Get(name))
				require.Equal(t, m.view(func(e *modelEntry) uint64 { return e.sinceMark }), valuesOf(snap.Sub(mark)))
				var names []string
				s.Each(func(name, _ string, total uint64, _ bool) {
					names = append(names, name)
					require.Equal(t, m[name].total, total)
				})
				require.Equal(t, slices.Sorted(maps.Keys(m)), names)
			}
		})
	}
}
