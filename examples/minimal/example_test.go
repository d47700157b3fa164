package minimal_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"

	"github.com/sendpath/sendpath/examples/minimal"
)

func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	listen := func() (*minimal.Endpoint, net.Addr) {
		sock, err := net.ListenPacket("udp", "127.0.0.1:0")
		check(err)
		e, err := minimal.NewEndpoint(sock, 1<<20)
		check(err)
		return e, sock.LocalAddr()
	}
	a, addrA := listen()
	b, addrB := listen()

	const id = 1 // the two ends agree on it beforehand
	sender, err := a.Open(addrB, id)
	check(err)
	receiver, err := b.Open(addrA, id)
	check(err)

	ctx := context.Background()
	check(sender.Send(ctx, []byte("hello")))
	check(sender.Send(ctx, []byte("world")))
	check(sender.Close(ctx)) // nil means that both arrived

	for {
		msg, err := receiver.Recv(ctx)
		if errors.Is(err, io.EOF) {
			break
		}
		check(err)
		fmt.Printf("%s\n", msg)
	}
	check(a.Close())
	check(b.Close())
	// Output:
	// hello
	// world
}
