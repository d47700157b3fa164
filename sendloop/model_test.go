package sendloop_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/sendloop"
)

// A model is a naive scheduler over flows 0, 1, 2...
type model struct {
	maxSends       int
	woken, backlog []int
	closed         map[int]bool
	running        int // -1 between turns
	kicked         bool
	waited         int // woken turns since the backlog last ran or was empty
	stats          sendloop.Stats
}

func (m *model) kick(id int) {
	if id == m.running {
		m.kicked = true
	} else if !m.closed[id] && !slices.Contains(m.woken, id) && !slices.Contains(m.backlog, id) {
		m.woken = append(m.woken, id)
	}
}

// close leaves a flow in line until it reaches the head, as the scheduler does. That
// can only bring a backlog turn sooner.
func (m *model) close(id int) { m.closed[id] = true }

func (m *model) poll(send func(id int) sendloop.Status) bool {
	if len(m.woken)+len(m.backlog) == 0 {
		return false
	}
	var id, waited int
	if len(m.backlog) > 0 && (len(m.woken) == 0 || m.waited == 64) {
		id, m.backlog = m.backlog[0], m.backlog[1:]
	} else if id, m.woken = m.woken[0], m.woken[1:]; len(m.backlog) > 0 {
		waited = m.waited + 1
	}
	if m.closed[id] {
		return m.poll(send)
	}
	m.waited, m.running, m.kicked = waited, id, false
	m.stats.Turns++
	status, sends := sendloop.More, 0
	for ; status == sendloop.More && sends < m.maxSends && !m.closed[id]; sends++ {
		status = send(id)
	}
	m.running = -1
	if status == sendloop.More && sends == m.maxSends {
		m.stats.Expired++
		if !m.closed[id] {
			m.backlog = append(m.backlog, id)
		}
	} else if m.kicked {
		m.kick(id)
	}
	return true
}

// A script is a random user of a scheduler, who kicks and closes flows both between
// turns and in them.
type script struct {
	*rand.Rand
	flows       int
	kick, close func(id int)
	log         []int // the flow of each send, and -1 for each idle poll
}

func newScript(seed uint64) *script {
	r := rand.New(rand.NewPCG(seed, 0))
	return &script{Rand: r, flows: 1 + r.IntN(1<<r.IntN(9))}
}

func (s *script) meddle() {
	if id := s.IntN(s.flows); s.IntN(20_000) < s.flows {
		s.close(id)
	} else if s.IntN(2) == 0 {
		s.kick(id)
	}
}

func (s *script) send(id int) sendloop.Status {
	s.log = append(s.log, id)
	s.meddle()
	if id%4 == 0 && s.IntN(10) > 0 {
		return sendloop.More
	}
	return sendloop.Status(s.IntN(3))
}

func (s *script) run(poll func() bool) []int {
	for range 2000 {
		if s.meddle(); !poll() {
			s.log = append(s.log, -1)
		}
	}
	return s.log
}

func (s *script) runOn(sched *sendloop.Scheduler) []int {
	flows := make([]*sendloop.Flow, s.flows)
	for id := range flows {
		flows[id] = sched.NewFlow(sendloop.SenderFunc(func() sendloop.Status { return s.send(id) }))
	}
	s.kick, s.close = func(id int) { flows[id].Kick() }, func(id int) { flows[id].Close() }
	return s.run(sched.Poll)
}

func TestSchedulerMatchesModel(t *testing.T) {
	for seed := range uint64(100) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			m := &model{maxSends: 1 + int(seed%4), closed: map[int]bool{}, running: -1}
			s := newScript(seed)
			s.kick, s.close = m.kick, m.close
			want := s.run(func() bool { return m.poll(s.send) })

			sched := newScheduler(t, sendloop.Config{MaxSends: m.maxSends, Now: new(clock).now})
			require.Equal(t, want, newScript(seed).runOn(sched))
			require.Equal(t, m.stats, sched.Stats())
		})
	}
}

func TestPollIsDeterministicGivenNow(t *testing.T) {
	run := func(seed uint64, perSend time.Duration) []int {
		s := newScript(seed)
		return s.runOn(newScheduler(t, sendloop.Config{Now: func() time.Duration { return time.Duration(len(s.log)) * perSend }}))
	}
	for seed := range uint64(10) {
		first := run(seed, 30*µs)
		require.Equal(t, first, run(seed, 30*µs), "seed %d", seed)
		require.NotEqual(t, first, run(seed, 0), "seed %d: the clock must matter", seed)
	}
}
