package iowait_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sendpath/sendpath/iowait"
)

// Three senders are woken whenever buffers come free, and the first takes them
// all. If the others simply queue again, the same sender wins every time.
func Example() {
	winners := func(again func(*iowait.Queue[string], *iowait.Waiter[string])) (names []string) {
		var q iowait.Queue[string]
		for _, name := range []string{"A", "B", "C"} {
			q.Park(&iowait.Waiter[string]{Value: name})
		}
		var woken [3]*iowait.Waiter[string]
		for range 6 {
			n := q.Wake(woken[:])
			names = append(names, woken[0].Value)
			q.Park(woken[0])
			for _, w := range woken[1:n] {
				again(&q, w)
			}
		}
		return names
	}
	fmt.Println("Park:       ", winners((*iowait.Queue[string]).Park))
	fmt.Println("ParkStarved:", winners((*iowait.Queue[string]).ParkStarved))
	// Output:
	// Park:        [A A A A A A]
	// ParkStarved: [A B C A B C]
}

func ExampleQueue() {
	type conn struct {
		name    string
		packets int
		waiter  iowait.Waiter[*conn]
	}
	var q iowait.Queue[*conn]
	for _, c := range []*conn{{name: "bulk", packets: 4}, {name: "ping", packets: 1}} {
		c.waiter.Value = c
		q.Park(&c.waiter)
	}

	var woken [8]*iowait.Waiter[*conn]
	for q.Len() > 0 {
		buffers := 3 // have come free
		for _, w := range woken[:q.Wake(woken[:])] {
			c := w.Value
			sent := min(c.packets, buffers)
			c.packets, buffers = c.packets-sent, buffers-sent
			fmt.Println(c.name, "sent", sent)
			switch {
			case sent == 0:
				q.ParkStarved(w)
			case c.packets > 0:
				q.Park(w)
			default:
				q.Remove(w)
			}
		}
	}
	// Output:
	// bulk sent 3
	// ping sent 0
	// ping sent 1
	// bulk sent 1
}

// A pool bounds the bytes in flight.
func ExamplePool() {
	pool, err := iowait.NewPool(iowait.PoolConfig{Capacity: 4096})
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()

	for _, size := range []int{3000, 3000, 5000} {
		if err := pool.Acquire(context.Background(), size); err != nil {
			fmt.Println(err)
			continue
		}
		fmt.Println("sent", size)
		go pool.Release(size) // when the peer acknowledges it
	}
	// Output:
	// sent 3000
	// sent 3000
	// iowait: request exceeds the pool's capacity
}

// An event loop waits without blocking. Ready only marks the connection as
// runnable; the loop then polls again.
func ExamplePool_Poll() {
	pool, err := iowait.NewPool(iowait.PoolConfig{Capacity: 4})
	if err != nil {
		log.Fatal(err)
	}
	pool.TryAcquire(3) // by another connection

	runnable := false
	request := iowait.Request{Ready: func() { runnable = true }}
	defer pool.Cancel(&request) // when the connection closes

	fmt.Println(pool.Poll(&request, 2))
	pool.Release(3)
	if runnable {
		fmt.Println(pool.Poll(&request, 2))
	}
	// Output:
	// 0 <nil>
	// 2 <nil>
}

// Bytes follow the weights, whatever the packets' sizes.
func ExamplePicker() {
	type stream struct {
		name             string
		packetSize, sent int
		share            iowait.Share[*stream]
	}
	streams := []*stream{{name: "file", packetSize: 1500}, {name: "video", packetSize: 100}}
	streams[1].share.Weight = 3

	var picker iowait.Picker[*stream]
	for _, s := range streams {
		s.share.Value = s
		picker.Push(&s.share) // whenever data is written
	}
	for budget := 60_000; budget > 0; {
		s := picker.Peek().Value
		s.sent += s.packetSize
		budget -= s.packetSize
		picker.Pop(s.packetSize, true) // false once it has nothing left
	}
	for _, s := range streams {
		fmt.Println(s.name, s.sent)
	}
	// Output:
	// file 15000
	// video 45000
}
