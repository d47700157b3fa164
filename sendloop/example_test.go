package sendloop_test

import (
	"context"
	"fmt"
	"log"
	"sync"
	"time"

	"github.com/sendpath/sendpath/sendloop"
)

// A ping waits for one turn of a bulk transfer, not for the whole of it.
func Example() {
	s, err := sendloop.NewScheduler(sendloop.Config{Slice: time.Hour, MaxSends: 3})
	if err != nil {
		log.Fatal(err)
	}
	connection := func(name string, packets int) *sendloop.Flow {
		return s.NewFlow(sendloop.SenderFunc(func() sendloop.Status {
			if packets > 0 {
				fmt.Print(name, " ")
				packets--
			}
			if packets == 0 {
				return sendloop.Idle
			}
			return sendloop.More
		}))
	}
	connection("bulk", 7).Kick()
	connection("PING", 1).Kick()
	for s.Poll() {
	}
	// Output: bulk bulk bulk PING bulk bulk bulk bulk
}

func ExampleLoop() {
	var now time.Duration // a simulated clock; leave Now unset for the real one
	packets := 25
	loop := sendloop.Loop{
		Slice: 100 * time.Microsecond,
		Now:   func() time.Duration { return now },
		Yield: func() { fmt.Println("yield at", now) },
	}
	status, err := loop.Run(context.Background(), sendloop.SenderFunc(func() sendloop.Status {
		now += 10 * time.Microsecond
		if packets--; packets == 0 {
			return sendloop.Idle
		}
		return sendloop.More
	}))
	fmt.Printf("%v %v %+v\n", status, err, loop.Stats())
	// Output:
	// yield at 110µs
	// yield at 220µs
	// Idle <nil> {Turns:3 Expired:2}
}

// Workers run on goroutines that you start. Any goroutine may queue work and kick.
func ExampleScheduler() {
	s, err := sendloop.NewScheduler(sendloop.Config{})
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	var workers sync.WaitGroup
	for range 2 {
		workers.Go(func() { _ = s.Work(ctx) }) // returns ctx.Err()
	}

	outbox, wire := make(chan string, 2), make(chan string, 2)
	flow := s.NewFlow(sendloop.SenderFunc(func() sendloop.Status {
		select {
		case packet := <-outbox:
			wire <- packet
			return sendloop.More
		default:
			return sendloop.Idle
		}
	}))
	for _, packet := range []string{"hello", "world"} {
		outbox <- packet // first publish the work,
		flow.Kick()      // then kick
	}
	fmt.Println(<-wire, <-wire)

	flow.Close()
	fmt.Println(flow.Wait(ctx)) // now Send is not running, and never will again
	stop()
	workers.Wait()
	// Output:
	// hello world
	// <nil>
}

// A blocked flow costs nothing until whoever unblocks it kicks it.
func ExampleFlow() {
	s, err := sendloop.NewScheduler(sendloop.Config{})
	if err != nil {
		log.Fatal(err)
	}
	next, credit := 0, 2
	flow := s.NewFlow(sendloop.SenderFunc(func() sendloop.Status {
		if credit == 0 {
			fmt.Println("out of credit")
			return sendloop.Blocked
		}
		fmt.Println("packet", next)
		next, credit = next+1, credit-1
		return sendloop.More
	}))
	flow.Kick()
	for s.Poll() {
	}

	credit++ // an acknowledgement arrives
	flow.Kick()
	for s.Poll() {
	}
	// Output:
	// packet 0
	// packet 1
	// out of credit
	// packet 2
	// out of credit
}
