package driver_test

import (
	"cmp"
	"fmt"
	"log"
	"time"

	"github.com/sendpath/sendpath/examples/driver"
	"github.com/sendpath/sendpath/examples/link"
	"github.com/sendpath/sendpath/examples/link/sim"
)

// A message crosses a simulated network that loses half of all packets.
func Example() {
	network := sim.New(sim.Config{Delay: time.Millisecond, Faults: link.Faults{Loss: 0.5}})
	open := func(here, there *sim.Host) *driver.Conn {
		dev, err := driver.New(here, driver.Config{})
		if err != nil {
			log.Fatal(err)
		}
		here.Attach(dev)
		conn, err := dev.Open(driver.ConnConfig{
			Peer:     there.Addr(),
			Complete: func(c driver.Completion) { fmt.Printf("%v %q %v\n", c.Kind, c.Data, c.Err) },
		})
		if err != nil {
			log.Fatal(err)
		}
		return conn
	}
	a, b := open(network.A, network.B), open(network.B, network.A)

	if err := cmp.Or(b.Recv(make([]byte, 100)), a.Send([]byte("hello"))); err != nil {
		log.Fatal(err)
	}
	network.Run(time.Minute, nil)
	// Output:
	// Recv "hello" <nil>
	// Send "hello" <nil>
}
