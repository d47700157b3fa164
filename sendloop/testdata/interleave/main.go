// Interleave runs small cases of the scheduler in every order of their steps.
package main

import (
	"context"
	"fmt"
	"log"
	"runtime"
	"time"

	"interleave/sendloop"
	"interleave/sim"
)

// forever is a context that is never done.
var forever context.Context

// A conn is a sender that checks how it is called.
type conn struct {
	*sendloop.Flow
	during func() // if set, runs in each Send

	queued, posts  int
	sends, mores   int
	sending, freed bool
}

func newConn(s *sendloop.Scheduler) *conn {
	c := sim.Share(new(conn))
	c.Flow = sim.Share(s.NewFlow(c))
	return c
}

func (c *conn) Send() sendloop.Status {
	status := sim.Get(func() sendloop.Status {
		sim.Check(!c.sending, "Send ran twice at once")
		sim.Check(!c.freed, "Send began after Wait returned")
		c.sending, c.queued, c.sends = true, max(c.queued-1, 0), c.sends+1
		sim.Check(c.sends <= c.posts+c.mores, "Send ran without a kick")
		if c.queued == 0 {
			return sendloop.Idle
		}
		c.mores++
		return sendloop.More
	})
	defer sim.Do(func() { c.sending = false })
	if c.during != nil {
		c.during()
	}
	return status
}

func (c *conn) post(packets int) {
	sim.Do(func() { c.queued, c.posts = c.queued+packets, c.posts+1 })
	c.Kick()
}

func (c *conn) postOne() { c.post(1) }

func (c *conn) waitAndFree() {
	sim.Check(c.Wait(forever) == nil, "Wait failed")
	sim.Do(func() {
		sim.Check(!c.sending, "Wait returned during Send")
		c.freed = true
	})
}

func (c *conn) closeAndFree() {
	c.Close()
	c.waitAndFree()
}

func (c *conn) drained() { sim.Check(c.queued == 0, "a packet was never sent") }

func worker(s *sendloop.Scheduler) {
	sim.Daemon("worker", func() { s.Work(forever) })
}

// Each case gets a scheduler whose slices run out after two sends.
var cases = []struct {
	name  string
	setup func(s *sendloop.Scheduler) (atRest func())
}{
	{"two kicks, the end of a turn and a worker going to sleep", func(s *sendloop.Scheduler) func() {
		c := newConn(s)
		worker(s)
		sim.Go("kicker", c.postOne)
		sim.Go("kicker", c.postOne)
		return c.drained
	}},
	{"a kick and a slice running out", func(s *sendloop.Scheduler) func() {
		c := newConn(s)
		c.post(3)
		worker(s)
		sim.Go("kicker", c.postOne)
		return c.drained
	}},
	{"a kick and two workers on one flow", func(s *sendloop.Scheduler) func() {
		c := newConn(s)
		c.post(1)
		worker(s)
		worker(s)
		sim.Go("kicker", c.postOne)
		return c.drained
	}},
	{"Close, a kick, the end of a turn and a worker going to sleep", func(s *sendloop.Scheduler) func() {
		c := newConn(s)
		c.post(1)
		worker(s)
		sim.Go("kicker", c.postOne)
		sim.Go("closer", c.closeAndFree)
		return func() {}
	}},
	{"two Closes, two Waits and a slice running out", func(s *sendloop.Scheduler) func() {
		c := newConn(s)
		c.post(3)
		sim.Go("poller", func() { s.Poll() })
		sim.Go("closer 1", c.closeAndFree)
		sim.Go("closer 2", c.closeAndFree)
		return func() {}
	}},
	{"a closed flow uses up no wake-up", func(s *sendloop.Scheduler) func() {
		a, b := newConn(s), newConn(s)
		worker(s)
		sim.Go("kicker", func() { a.post(1); b.post(1) })
		sim.Go("closer", a.Close)
		return b.drained
	}},
	{"kicks keep their order", func(s *sendloop.Scheduler) func() {
		a, b, c := newConn(s), newConn(s), newConn(s)
		b.during = func() { sim.Do(a.drained) }
		sim.Go("poller", func() { s.Poll() })
		sim.Go("kicker 1", func() { a.post(1); b.post(1) })
		sim.Go("kicker 2", c.postOne)
		return func() {
			for s.Poll() {
			}
			b.drained()
			c.drained()
		}
	}},
	{"no worker sleeps while a flow waits behind a slow Send", func(s *sendloop.Scheduler) func() {
		slow := sim.Share(s.NewFlow(sendloop.SenderFunc(func() sendloop.Status {
			sim.Block()
			return sendloop.Idle
		})))
		c := newConn(s)
		c.queued, c.posts = 1, 1
		worker(s)
		worker(s)
		sim.Go("kicker", func() { slow.Kick(); c.Kick() })
		return c.drained
	}},
	{"a cancelled worker passes on its wake-up", func(s *sendloop.Scheduler) func() {
		c := newConn(s)
		ctx, cancel := sim.WithCancel()
		sim.Go("cancelled worker", func() { s.Work(ctx) })
		worker(s)
		sim.Go("kicker", func() { c.post(1); cancel() })
		return c.drained
	}},
	{"a cancelled worker passes on its backlog", func(s *sendloop.Scheduler) func() {
		c := newConn(s)
		c.post(3)
		ctx, cancel := sim.WithCancel()
		sim.Go("cancelled worker", func() { s.Work(ctx) })
		worker(s)
		sim.Go("canceller", cancel)
		return c.drained
	}},
	{"Poll passes on what it leaves", func(s *sendloop.Scheduler) func() {
		c := newConn(s)
		c.post(2)
		sim.Go("poller", func() { s.Poll() })
		worker(s)
		sim.Go("kicker", c.postOne)
		return c.drained
	}},
	{"a panic, a Wait and another flow", func(s *sendloop.Scheduler) func() {
		a, b := newConn(s), newConn(s)
		a.during = func() { panic("boom") }
		a.post(1)
		for range 2 {
			sim.Daemon("worker", func() {
				defer func() { sim.Check(recover() == "boom", "the panic did not go up through Work") }()
				s.Work(forever)
			})
		}
		sim.Go("waiter", func() { b.post(1); a.waitAndFree() })
		return b.drained
	}},
}

func main() {
	runtime.GOMAXPROCS(1)
	for _, c := range cases {
		states, err := sim.Explore(func() func() {
			s, err := sendloop.NewScheduler(sendloop.Config{MaxSends: 2, Now: func() time.Duration { return 0 }})
			if err != nil {
				log.Fatal(err)
			}
			s.Share()
			forever, _ = sim.WithCancel()
			return c.setup(s)
		})
		if err != nil {
			log.Fatalf("%s: %v", c.name, err)
		}
		fmt.Printf("%7d states: %s\n", states, c.name)
	}
}
