package rctimer_test

import (
	"context"
	"fmt"
	"log"
	"sync"
	"time"

	"github.com/sendpath/sendpath/rctimer"
)

// A sender resends to a silent peer until its policy gives up. With 2,000
// connections open, each timeout is 400 ms longer.
func Example() {
	policy := rctimer.Policy{Attempts: 3, Backoff: 2, Load: new(rctimer.Load)}
	policy.Load.Add(2000)
	wheel, err := rctimer.NewWheel[string](time.Millisecond)
	if err != nil {
		log.Fatal(err)
	}
	timer := rctimer.Timer[string]{Value: "packet 7"}

	var now time.Duration
	for attempt := 0; ; attempt++ {
		timeout, ok := policy.Timeout(10*time.Millisecond, attempt)
		if !ok {
			fmt.Println(now, "give up")
			break
		}
		fmt.Println(now, "send", timer.Value)
		wheel.ResetAt(&timer, now+timeout)
		for wheel.Pop(now) == nil {
			now = wheel.Next() // a real loop waits until then, or for a packet
		}
	}
	// Output:
	// 0s send packet 7
	// 410ms send packet 7
	// 830ms send packet 7
	// 1.27s give up
}

func ExampleWheel() {
	type conn struct {
		name  string
		retry rctimer.Timer[*conn]
	}
	wheel, err := rctimer.NewWheel[*conn](time.Millisecond)
	if err != nil {
		log.Fatal(err)
	}
	conns := []*conn{{name: "silent"}, {name: "slow"}, {name: "done"}}
	for _, c := range conns {
		c.retry.Value = c
		wheel.ResetAt(&c.retry, 200*time.Millisecond)
	}
	wheel.ResetAt(&conns[1].retry, 350*time.Millisecond) // some packets were acknowledged
	wheel.Stop(&conns[2].retry)                          // all were

	for now := wheel.Next(); now != rctimer.Never; now = wheel.Next() {
		for t := wheel.Pop(now); t != nil; t = wheel.Pop(now) {
			fmt.Println(now, t.Value.name)
		}
	}
	// Output:
	// 200ms silent
	// 350ms slow
}

func ExampleService() {
	service, err := rctimer.NewService(time.Millisecond)
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()

	var conn struct {
		sync.Mutex
		retry *rctimer.Alarm
	}
	conn.retry = service.NewAlarm(func() {
		conn.Lock()
		defer conn.Unlock()
		if !conn.retry.Expired() {
			return // an acknowledgement got the lock first
		}
		fmt.Println("timed out")
		cancel()
	})

	conn.Lock()
	conn.retry.Reset(5 * time.Millisecond)
	conn.Unlock()

	fmt.Println(service.Run(ctx)) // usually on a goroutine of its own
	// Output:
	// timed out
	// context canceled
}

func ExampleLoad() {
	load := rctimer.Load{Max: time.Second}
	for _, opened := range []int{10, 1990, 18_000} {
		load.Add(opened)
		fmt.Println(load.Busy())
	}
	// Output:
	// 2ms
	// 400ms
	// 1s
}

func ExamplePolicy() {
	policy := rctimer.Policy{Attempts: 4, Backoff: 2, Max: 5 * time.Second}
	for attempt := range 5 {
		fmt.Println(policy.Timeout(time.Second, attempt))
	}
	// Output:
	// 1s true
	// 2s true
	// 4s true
	// 5s true
	// 0s false
}

func ExampleRTT() {
	var rtt rctimer.RTT
	fmt.Println(rtt.RTO())
	rtt.Sample(40 * time.Millisecond)
	rtt.Sample(48 * time.Millisecond)
	fmt.Println(rtt.Smoothed(), rtt.RTO())
	// Output:
	// 1s
	// 41ms 109ms
}

func ExampleRNRCode() {
	code := rctimer.RNRCode(time.Millisecond)
	fmt.Println(code, rctimer.RNRDelay(code))
	// Output: 14 1.28ms
}
