// Pingpong plays either end of rdma-core's ibv_rc_pingpong with the model
// driver on a UDP socket. The other end is that program, or another pingpong.
//
// Usage:
//
//	pingpong [flags]            wait for a client
//	pingpong [flags] HOST:PORT  connect to a server
//
// The two swap connection numbers over TCP, then take turns to SEND. Both need
// the same -size, -mtu and -iters. For a RoCE peer, -addr must be an IPv6
// address with port 4791. See docs/interop.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/sendpath/sendpath/examples/driver"
	"github.com/sendpath/sendpath/examples/link/udp"
	"github.com/sendpath/sendpath/psncredit"
)

const (
	localQP = 2 // InfiniBand keeps 0 and 1 for management
	maxPSN  = 1<<24 - 1
)

type options struct {
	rules
	addr   netip.AddrPort
	listen string
	server string // empty if this is the server
	psn    uint
}

func main() {
	o, err := parse(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	} else if err != nil {
		os.Exit(2)
	}
	if err := run(o, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "pingpong:", err)
		os.Exit(1)
	}
}

// parse reads a command line, and tells stderr what is wrong with it.
func parse(args []string, stderr io.Writer) (o options, err error) {
	flags := flag.NewFlagSet("pingpong [flags] [HOST:PORT]", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.TextVar(&o.addr, "addr", netip.MustParseAddrPort("127.0.0.1:0"), "this end's UDP `address`")
	flags.StringVar(&o.listen, "listen", "127.0.0.1:18515", "the server's TCP `address`")
	flags.IntVar(&o.size, "size", 4096, "`bytes` in a message")
	flags.IntVar(&o.mtu, "mtu", 1024, "`bytes` of payload in a packet")
	flags.IntVar(&o.iters, "iters", 1000, "`messages` in each direction")
	flags.UintVar(&o.psn, "psn", rand.UintN(maxPSN+1), "the first packet's sequence `number`, random unless set")
	flags.DurationVar(&o.linger, "linger", time.Second, "how long to go on answering resends after the last message")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	o.server, o.client = flags.Arg(0), flags.Arg(0) != ""
	switch {
	case flags.NArg() > 1:
		err = fmt.Errorf("unexpected argument %q: flags go before the server's address", flags.Arg(1))
	case o.size < 0 || o.size > driver.MaxMessage:
		err = fmt.Errorf("-size is %d, want 0 to %d", o.size, driver.MaxMessage)
	case !driver.ValidMTU(o.mtu):
		err = fmt.Errorf("-mtu is %d, want a power of two from 256 to 8192", o.mtu)
	case o.iters < 1:
		err = fmt.Errorf("-iters is %d, want at least 1", o.iters)
	case o.psn > maxPSN:
		err = fmt.Errorf("-psn is %d, want at most %d", o.psn, maxPSN)
	case o.linger < 0:
		err = fmt.Errorf("-linger is %v, want at least 0", o.linger)
	}
	if err != nil {
		_, _ = fmt.Fprintln(stderr, "pingpong:", err)
	}
	return o, err
}

// run meets the peer, plays one rally and prints the driver's counters.
func run(o options, stdout io.Writer) (err error) {
	printf := func(format string, args ...any) { _, _ = fmt.Fprintf(stdout, format, args...) }
	socket, err := udp.Listen(udp.Config{Addr: o.addr})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, socket.Close()) }()

	// The socket is open, so it holds whatever the peer sends before Run.
	local := identity{socket.Addr(), localQP, psncredit.PSN(o.psn)}
	var peer identity
	if o.client {
		peer, err = call(o.server, local)
	} else {
		var listener net.Listener
		if listener, err = net.Listen("tcp", o.listen); err != nil {
			return err
		}
		printf("listening on %v\n", listener.Addr())
		peer, err = answer(listener, local)
	}
	if err != nil {
		return err
	}
	printf("local %v\npeer  %v\n", local, peer)

	ctx, end := context.WithCancel(context.Background())
	defer end()
	r, err := newRally(socket, local, peer, o.rules, end)
	if err != nil {
		return err
	}
	if err := socket.Run(ctx, r); ctx.Err() == nil {
		return err
	}
	printf("%v\n", r.dev.Counters().Snapshot())
	if r.err != nil {
		return r.err
	}
	printf("%d messages of %d bytes received, %d acknowledged by the peer\n", r.received, o.size, r.acked)
	return nil
}
