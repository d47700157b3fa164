package counters_test

import (
	"fmt"
	"sync"

	"github.com/sendpath/sendpath/counters"
)

func Example() {
	var set counters.Set
	resent := set.Counter("RcResend", "Packets sent again.")
	timeouts := set.Counter("RcTimeOut", "Retry timer expiries.")

	timeouts.Add(1)
	resent.Add(2048)

	fmt.Println(set.Snapshot())
	// Output:
	// RcResend   2048
	// RcTimeOut     1
}

// A set prints as JSON, so expvar.Publish("rc", &set) serves it at /debug/vars.
func ExampleSet() {
	var set counters.Set
	queue := make(chan int, 8)
	set.Gauge("Queued", "Packets waiting.", func() uint64 { return uint64(len(queue)) })
	posted := set.Counter("Posted", "Packets posted.")
	for packet := range 3 {
		queue <- packet
		posted.Add(1)
	}

	fmt.Println(set.Reset().Get("Posted"), "cleared")
	fmt.Println(&set)
	// Output:
	// 3 cleared
	// {"Posted":0,"Queued":3}
}

func ExampleCounter() {
	var set counters.Set
	set.Counter("SeqNak", "Sequence NAKs received.").Add(1)
	naks := set.Counter("SeqNak", "") // the same counter
	naks.Add(1)
	fmt.Println(naks.Load())
	// Output: 2
}

func ExampleShard() {
	var set counters.Set
	sent := set.Counter("Sent", "Packets sent.")
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			mine := sent.Shard()
			defer mine.Close()
			for range 1000 {
				mine.Add(1)
			}
		})
	}
	workers.Wait()
	fmt.Println(sent.Load())
	// Output: 4000
}

// Sub gives the count over an interval, even if someone else resets the set.
func ExampleSnapshot() {
	var set counters.Set
	sent := set.Counter("Sent", "Packets sent.")
	sent.Add(100)

	before := set.Snapshot()
	sent.Add(5)
	set.Reset()
	sent.Add(2)

	for name, n := range set.Snapshot().Sub(before).All() {
		fmt.Println(name, n)
	}
	// Output: Sent 7
}
