// Pionsctp plugs an iowait.Picker into unmodified pion/sctp as its stream
// scheduler. It then sends on three streams, with weights 1:2:4 and messages of
// different sizes, between two associations over loopback UDP, and prints the
// share of the bytes that each stream delivered.
//
//	go run .
//	go test -run '^$' -bench .    # the cost of a choice, beside pion's schedulers
//
// To use the scheduler in another program, copy scheduler.go.
package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"sync"

	"github.com/pion/sctp"
	"golang.org/x/sync/errgroup"
)

const (
	maxMessage = 8000
	// measured is how many delivered bytes are counted. The readers can lag by
	// receiveWindow at most, which is 3% of the smallest share.
	measured = 14 << 20
	// backlog is queued on each stream, and is more than the largest share.
	backlog = 9 << 20
)

// A flow is a stream's traffic: messages of 1 to largest bytes.
type flow struct{ weight, largest int }

// flows is indexed by stream identifier. The lightest stream has the largest
// messages, so a scheduler that counts chunks would favour it.
var flows = []flow{{1, maxMessage}, {2, 300}, {4, 2000}}

func main() {
	weights, sum := map[uint16]int{}, 0
	for id, f := range flows {
		weights[uint16(id)] = f.weight
		sum += f.weight
	}
	shares, err := measure(withWeights(weights))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("stream  weight  message bytes  delivered  fair share")
	for id, f := range flows {
		fmt.Printf("%6d  %6d  %13s  %8.2f%%  %9.2f%%\n",
			id, f.weight, fmt.Sprint("1 to ", f.largest), 100*shares[id], 100*float64(f.weight)/float64(sum))
	}
}

// measure returns each flow's fraction of the bytes delivered while all of them
// have data waiting.
func measure(scheduling sctp.AssociationOption) ([]float64, error) {
	p, err := connect(scheduling)
	if err != nil {
		return nil, err
	}
	defer p.close()
	if err := fill(p); err != nil {
		return nil, err
	}

	var (
		mu      sync.Mutex
		total   int
		shares  = make([]float64, len(flows))
		readers errgroup.Group
	)
	count := func(id uint16, n int) (more bool) {
		mu.Lock()
		defer mu.Unlock()
		n = min(n, measured-total)
		total += n
		shares[id] += float64(n) / measured
		return total < measured
	}
	for range flows {
		st, err := p.receiver.AcceptStream()
		if err != nil {
			return nil, err
		}
		readers.Go(func() error {
			defer p.close() // the first reader to finish ends the others
			message := make([]byte, maxMessage)
			for {
				n, err := st.Read(message)
				if !count(st.StreamIdentifier(), n) {
					return nil
				}
				if err != nil {
					return err
				}
			}
		})
	}
	err = readers.Wait()
	return shares, err
}

// fill queues every flow's backlog with the link held, so that the shares depend
// on the scheduler and not on how fast the messages were written.
func fill(p *pair) error {
	p.out.hold.Lock()
	defer p.out.hold.Unlock()
	random := rand.New(rand.NewPCG(1, 2))
	message := make([]byte, maxMessage)
	for id, f := range flows {
		st, err := p.sender.OpenStream(uint16(id), sctp.PayloadTypeWebRTCBinary)
		if err != nil {
			return err
		}
		for queued := 0; queued < backlog; {
			n, err := st.Write(message[:1+random.IntN(f.largest)])
			if err != nil {
				return err
			}
			queued += n
		}
	}
	return nil
}
