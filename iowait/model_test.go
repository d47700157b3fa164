package iowait

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func eachSeed(t *testing.T, seeds uint64, test func(*testing.T, *rand.Rand)) {
	for seed := range seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { test(t, rand.New(rand.NewPCG(seed, 0))) })
	}
}

func TestQueueMatchesModel(t *testing.T) {
	eachSeed(t, 20, func(t *testing.T, rng *rand.Rand) {
		type entry struct {
			queue          *Queue[int]
			parked         bool
			since, starved int
		}
		var queues [2]Queue[int]
		n := 2 + rng.IntN(60)
		waiters, model := make([]Waiter[int], n), make([]entry, n)
		for i := range waiters {
			waiters[i].Value = i
		}
		for step := range 3000 {
			q, i := &queues[rng.IntN(8)/7], rng.IntN(n)
			var order []int
			for j, e := range model {
				if e.parked && e.queue == q {
					order = append(order, j)
				}
			}
			slices.SortFunc(order, func(a, b int) int { return model[a].since - model[b].since })
			require.Equal(t, len(order), q.Len())
			w, e := &waiters[i], &model[i]
			switch op := rng.IntN(20); {
			case op < 1:
				dst := make([]*Waiter[int], rng.IntN(n))
				require.Equal(t, min(len(dst), len(order)), q.Wake(dst))
				for k, j := range order[:min(len(dst), len(order))] {
					require.Same(t, &waiters[j], dst[k])
					model[j].parked = false
				}
			case op < 4:
				require.Equal(t, e.parked && e.queue == q, q.Remove(w))
				if !e.parked || e.queue == q {
					*e = entry{}
				}
			case e.parked && e.queue != q:
			case op < 6:
				q.Park(w)
				if !e.parked {
					*e = entry{queue: q, parked: true, since: step}
				}
			default:
				q.ParkStarved(w)
				if e.queue != q {
					*e = entry{queue: q, since: step}
				} else if !e.parked {
					e.starved++
				}
				e.parked = true
			}
			require.Equal(t, e.starved, w.Starved())
		}
	})
}

func TestPickerMatchesModel(t *testing.T) {
	eachSeed(t, 20, func(t *testing.T, rng *rand.Rand) {
		p := Picker[int]{Quantum: 1 + rng.IntN(2000)}
		shares, credit := make([]Share[int], 6), make([]int, 6)
		var round []int
		leave := func(i int) {
			round = slices.DeleteFunc(round, func(j int) bool { return j == i })
			credit[i] = min(credit[i], 0)
		}
		for range 2000 {
			switch i, op := rng.IntN(len(shares)), rng.IntN(10); {
			case op < 3:
				shares[i].Weight = rng.IntN(4)
				p.Push(&shares[i])
				if !slices.Contains(round, i) {
					round = append(round, i)
				}
			case op < 4:
				require.Equal(t, slices.Contains(round, i), p.Remove(&shares[i]))
				leave(i)
			case len(round) == 0:
				require.Nil(t, p.Peek())
			default:
				for i = round[0]; credit[i] <= 0; i = round[0] {
					if credit[i] += p.Quantum * max(shares[i].Weight, 1); credit[i] <= 0 {
						round = append(round[1:], i)
					}
				}
				require.Same(t, &shares[i], p.Peek())
				bytes, more := rng.IntN(3000), rng.IntN(5) > 0
				p.Pop(bytes, more)
				if credit[i] -= bytes; !more {
					leave(i)
				} else if credit[i] <= 0 {
					round = append(round[1:], i)
				}
			}
		}
	})
}

// poolModel is a Pool for polled requests, with a slice for its queue.
type poolModel struct {
	PoolConfig
	held, overtaken int
	waits           uint64
	closed          bool
	queue           []*requestModel
}

type requestModel struct {
	n, granted, readies int // n is 0 while idle
	err                 error
}

func (m *poolModel) refusal(n int) error {
	if m.closed {
		return ErrClosed
	}
	if n > m.Capacity {
		return ErrTooLarge
	}
	return nil
}

func (m *poolModel) try(least, most int) int {
	if m.closed || least > m.Capacity-m.held || len(m.queue) > 0 && m.overtaken >= m.MaxOvertake {
		return 0
	}
	if len(m.queue) > 0 {
		m.overtaken++
	}
	got := min(most, m.Capacity-m.held)
	m.held += got
	return got
}

func (m *poolModel) leave(r *requestModel) {
	if i := slices.Index(m.queue, r); i >= 0 {
		m.queue = slices.Delete(m.queue, i, i+1)
		if i == 0 {
			m.overtaken = 0
		}
	}
}

func (m *poolModel) settle() {
	for _, r := range slices.Clone(m.queue) {
		if r.err = m.refusal(r.n); r.err == nil {
			if r != m.queue[0] || r.n > m.Capacity-m.held {
				continue
			}
			r.granted = r.n
			m.held += r.n
		}
		r.readies++
		m.leave(r)
	}
}

func (m *poolModel) poll(r *requestModel, n int) (granted int, err error) {
	if r.n == 0 {
		if granted, err = m.try(n, n), m.refusal(n); granted == 0 && err == nil {
			r.n, m.queue = n, append(m.queue, r)
			m.waits++
		}
	} else if !slices.Contains(m.queue, r) {
		granted, err = r.granted, r.err
		*r = requestModel{readies: r.readies}
	}
	return granted, err
}

func TestPoolMatchesModel(t *testing.T) {
	eachSeed(t, 60, func(t *testing.T, rng *rand.Rand) {
		// The larger units take the capacity either side of what the tally holds.
		unit := []int{1, 1, maxTally / 7, (maxTally + 1) / 8, math.MaxInt / 12}[rng.IntN(5)]
		m := poolModel{PoolConfig: PoolConfig{Capacity: 8 * unit, MaxOvertake: rng.IntN(3)}}
		p := newPool(t, m.Capacity, m.MaxOvertake)
		requests, models := make([]*counted, 8), make([]requestModel, 8)
		for i := range requests {
			requests[i] = newCounted()
		}
		mine := 0
		for step := range 1000 {
			i, n := rng.IntN(8), (1+rng.IntN(1+rng.IntN(10)))*unit
			switch op := rng.IntN(20); {
			case step == 950:
				p.Close()
				m.closed = true
			case op < 7:
				want, wantErr := m.poll(&models[i], n)
				got, err := p.Poll(&requests[i].Request, n)
				require.Equal(t, want, got)
				require.Equal(t, wantErr, err)
				mine += got
			case op < 9:
				p.Cancel(&requests[i].Request)
				m.leave(&models[i])
				m.held -= models[i].granted
				models[i] = requestModel{readies: models[i].readies}
			case op < 11:
				want := m.try(n, n)
				require.Equal(t, want > 0, p.TryAcquire(n))
				mine += want
			case op < 12:
				want := m.try(1, n)
				require.Equal(t, want, p.TryAcquireUpTo(n))
				mine += want
			case op < 13:
				m.Capacity = rng.IntN(13) * unit
				p.SetCapacity(m.Capacity)
			case op < 14:
				require.Equal(t, PoolStats{m.Capacity, m.held, len(m.queue), m.waits}, p.Stats())
			default:
				n = min(n, mine)
				p.Release(n)
				m.held, mine = m.held-n, mine-n
			}
			m.settle()
			for j, r := range requests {
				if r.readies != models[j].readies {
					t.Fatalf("step %d: request %d had %d Ready calls, want %d", step, j, r.readies, models[j].readies)
				}
			}
		}
	})
}
