package psncredit_test

import (
	"fmt"
	"log"
	"slices"

	"github.com/sendpath/sendpath/psncredit"
)

// Go-back-N carries five packets across the wrap, over a link that loses one.
func Example() {
	const space, first = psncredit.Bits16, 65534
	w, err := psncredit.NewWindow(psncredit.Config{Space: space, First: first})
	if err != nil {
		log.Fatal(err)
	}
	r, err := psncredit.NewReceiver(space, first)
	if err != nil {
		log.Fatal(err)
	}

	const end = 3 // the first number that there is no data for
	lost := false
	for {
		if psn, _, ok := w.Peek(); !ok || psn == end {
			break
		}
		psn, ackReq, _ := w.Next()
		ackReq = ackReq || space.Add(psn, 1) == end
		if psn == 0 && !lost {
			lost = true
			continue
		}

		arrival := r.Receive(psn, true)
		fmt.Println(psn, arrival)
		switch {
		case arrival == psncredit.Gap:
			w.Nak(r.Expected())
		case arrival == psncredit.Duplicate, arrival == psncredit.InOrder && ackReq:
			w.Ack(space.Add(r.Expected(), -1))
		}
	}
	fmt.Println(w.InFlight(), "in flight,", w.Stats().Resends, "resent")
	// Output:
	// 65534 InOrder
	// 65535 InOrder
	// 1 Gap
	// 0 InOrder
	// 1 InOrder
	// 2 InOrder
	// 0 in flight, 2 resent
}

func ExampleSpace() {
	s := psncredit.Bits16
	fmt.Println(s.Add(65535, 3))
	fmt.Println(s.Delta(2, 65535))
	fmt.Println(s.Unwrap(65535, 2))
	// Output:
	// 2
	// 3
	// 65538
}

func ExampleWindow() {
	w, err := psncredit.NewWindow(psncredit.Config{Credit: 10, AckEvery: 6})
	if err != nil {
		log.Fatal(err)
	}
	send := func() {
		for first, n, ackReq := w.Take(4); n > 0; first, n, ackReq = w.Take(4) {
			fmt.Printf("send %d from %d, ask for an ACK: %t\n", n, first, ackReq)
		}
	}

	send()
	result := w.Ack(2)
	fmt.Printf("%+v\n", result)
	if result.Resume {
		send()
	}
	// Output:
	// send 4 from 0, ask for an ACK: false
	// send 2 from 4, ask for an ACK: true
	// send 4 from 6, ask for an ACK: true
	// {Verdict:Accepted Acked:3 Resume:true}
	// send 3 from 10, ask for an ACK: true
}

// After a timeout, one packet probes the peer before the rest are resent.
func ExampleWindow_Rewind() {
	w, err := psncredit.NewWindow(psncredit.Config{Credit: 100})
	if err != nil {
		log.Fatal(err)
	}
	w.Take(10)

	w.SetCredit(0)
	w.Rewind()
	fmt.Println(w.Take(10))

	if w.Ack(3).Acked > 0 {
		w.SetCredit(100)
	}
	fmt.Println(w.Take(6))
	// Output:
	// 0 1 true
	// 4 6 false
}

// Selective repeat resends only the two packets that were lost.
func ExampleWindow_AckRange() {
	w, err := psncredit.NewWindow(psncredit.Config{})
	if err != nil {
		log.Fatal(err)
	}
	w.Take(8)

	free := func(r psncredit.Range) { fmt.Println("free", r) }
	w.AckRange(psncredit.Range{First: 0, Last: 1}, free)
	w.AckRange(psncredit.Range{First: 3, Last: 4}, free)
	w.AckRange(psncredit.Range{First: 3, Last: 6}, free)
	w.NakRange(psncredit.Range{First: 0, Last: 7})
	for psn, resend, ok := w.Peek(); ok && resend; psn, resend, ok = w.Peek() {
		w.Next()
		fmt.Println("resend", psn)
	}
	// Output:
	// free {0 1}
	// free {3 4}
	// free {5 6}
	// resend 2
	// resend 7
}

func ExampleReceiver() {
	r, err := psncredit.NewReceiver(psncredit.Bits24, 10)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Receive(10, true), r.Receive(10, true))
	fmt.Println(r.Receive(12, true), r.Receive(13, true))
	fmt.Println(r.Receive(11, false), r.Receive(11, true))
	// Output:
	// InOrder Duplicate
	// Gap Ahead
	// NotReady InOrder
}

func ExampleTracker() {
	t, err := psncredit.NewTracker(psncredit.Bits32, 0, 64)
	if err != nil {
		log.Fatal(err)
	}
	for _, psn := range []psncredit.PSN{0, 2, 3, 6} {
		t.Receive(psn)
	}
	fmt.Println("received", slices.Collect(t.Received()))
	fmt.Println("missing", slices.Collect(t.Missing()))
	fmt.Println(t.Receive(1), "delivers everything before", t.Expected())
	// Output:
	// received [{2 3} {6 6}]
	// missing [{1 1} {4 5}]
	// InOrder delivers everything before 4
}
