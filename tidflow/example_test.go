package tidflow_test

import (
	"fmt"
	"log"
	"time"

	"github.com/sendpath/sendpath/tidflow"
)

// Three connections want the only flow of a 100 Gb/s link.
func Example() {
	type conn struct {
		name  string
		claim tidflow.Claim[*conn]
	}
	table, err := tidflow.NewTable[*conn](tidflow.Config{Flows: 1, LinkRate: 100e9})
	if err != nil {
		log.Fatal(err)
	}
	conns := []*conn{{name: "a"}, {name: "b"}, {name: "c"}}
	for _, c := range conns {
		c.claim.Value = c
		if _, ok := table.Acquire(&c.claim, 8192); ok {
			fmt.Println(c.name, "may send")
		} else {
			fmt.Println(c.name, "should retry after", table.RetryAfter(&c.claim))
		}
	}
	if next := table.Release(&conns[0].claim); next != nil {
		fmt.Println(next.Value.name, "may send now")
	}
	// Output:
	// a may send
	// b should retry after 1.342178ms
	// c should retry after 2.684355ms
	// b may send now
}

// Without a link rate, the table learns how fast its line moves.
func ExampleTable() {
	var now time.Duration
	table, err := tidflow.NewTable[string](tidflow.Config{Flows: 1, Now: func() time.Duration { return now }})
	if err != nil {
		log.Fatal(err)
	}
	claims := make([]tidflow.Claim[string], 6)
	for i := range claims {
		table.Acquire(&claims[i], 1200)
	}
	for i := range 3 {
		now += 40 * time.Millisecond
		table.Release(&claims[i])
		fmt.Println(table.Position(&claims[5]), table.RetryAfter(&claims[5]))
	}
	// Output:
	// 4 160ms
	// 3 120ms
	// 2 80ms
}

// When a generation's sequence numbers run out, its flow is given back. Packets
// that still name it can then be told from those of the next.
func ExampleTable_Reserve() {
	table, err := tidflow.NewTable[string](tidflow.Config{FlowPackets: 128})
	if err != nil {
		log.Fatal(err)
	}
	var claim tidflow.Claim[string]
	old, _ := table.Acquire(&claim, 4096)
	for range 3 {
		fmt.Println(table.Reserve(&claim, 64))
	}
	table.Release(&claim)
	fresh, _ := table.Acquire(&claim, 4096)
	fmt.Println(table.Current(old), table.Current(fresh))
	// Output:
	// 0 true
	// 64 true
	// 0 false
	// false true
}

func ExampleConfig_Weight() {
	var config tidflow.Config
	fmt.Println(config.Weight(4096), config.Weight(8192))
	// Output: 32 64
}
