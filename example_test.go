package sendpath_test

import (
	"fmt"

	"github.com/sendpath/sendpath/psncredit"
	"github.com/sendpath/sendpath/sendloop"
)

// A sender stops when its window is full, and an ACK starts it again.
func Example() {
	// Only a bad Config makes these fail.
	window, _ := psncredit.NewWindow(psncredit.Config{Space: psncredit.Bits16, First: 65534, Credit: 3})
	scheduler, _ := sendloop.NewScheduler(sendloop.Config{})

	flow := scheduler.NewFlow(sendloop.SenderFunc(func() sendloop.Status {
		psn, _, ok := window.Next()
		if !ok {
			return sendloop.Blocked
		}
		fmt.Println("send", psn)
		return sendloop.More
	}))

	flow.Kick()
	for scheduler.Poll() { // sends 65534, 65535 and 0
	}
	if window.Ack(65535).Resume {
		flow.Kick()
	}
	for scheduler.Poll() { // sends 1 and 2
	}
	// Output:
	// send 65534
	// send 65535
	// send 0
	// send 1
	// send 2
}
