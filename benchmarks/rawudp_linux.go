package main

import (
	"errors"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/ipv4"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

const (
	payload      = 1024 // bytes in a datagram, as the driver's MTU
	burstPackets = 63   // the most that fit in one GSO buffer
	burstBytes   = burstPackets * payload
)

// A mover sends or receives one burst.
type mover func() error

// rawUDP is the floor that the kernel sets: bare datagrams, with no headers,
// checksum or acknowledgements. The two ends either take turns on one goroutine
// or have one each; it tries both and reports the faster.
func rawUDP(calls func(tb testing.TB, from, to *net.UDPConn) (send, receive mover)) transport {
	return func(tb testing.TB, _ load, d time.Duration) outcome {
		from, to := listen(tb, 0), listen(tb, 0)
		control(tb, from, func(fd int) error {
			address := to.LocalAddr().(*net.UDPAddr).AddrPort()
			return unix.Connect(fd, &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())})
		})
		require.NoError(tb, to.SetReadDeadline(time.Now().Add(d+time.Minute))) // a drop must not hang the run
		var buffer int
		control(tb, to, func(fd int) (err error) {
			buffer, err = unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF)
			return err
		})
		send, receive := calls(tb, from, to)

		inTurn, err := rate(d/2, func() error {
			if err := send(); err != nil {
				return err
			}
			return receive()
		})
		require.NoError(tb, err)
		// The kernel charges a datagram a little over twice its size.
		apart, err := pipeline(d/2, min(8, buffer/(burstBytes*5/2)), send, receive)
		require.NoError(tb, err)
		return outcome{mbPerS: max(inTurn, apart)}
	}
}

// rate moves bursts for d and returns the MB/s.
func rate(d time.Duration, move mover) (float64, error) {
	start := time.Now()
	for bursts := 1.0; ; bursts++ {
		if err := move(); err != nil {
			return 0, err
		}
		if elapsed := time.Since(start); elapsed >= d {
			return bursts * burstBytes / 1e6 / elapsed.Seconds(), nil
		}
	}
}

// pipeline returns the MB/s received from a sender on another goroutine. A
// channel keeps it at most window bursts ahead, so the socket drops nothing.
func pipeline(d time.Duration, window int, send, receive mover) (float64, error) {
	credit := make(chan struct{}, window)
	for range window {
		credit <- struct{}{}
	}
	var sender errgroup.Group
	sender.Go(func() error {
		for range credit {
			if err := send(); err != nil {
				return err
			}
		}
		return nil
	})
	mbPerS, err := rate(d, func() error {
		if err := receive(); err != nil {
			return err
		}
		credit <- struct{}{}
		return nil
	})
	close(credit)
	return mbPerS, errors.Join(sender.Wait(), err)
}

// offloaded moves a burst in one call at each end, with GSO and GRO.
func offloaded(tb testing.TB, from, to *net.UDPConn) (send, receive mover) {
	setUDPOption(tb, from, unix.UDP_SEGMENT, payload)
	setUDPOption(tb, to, unix.UDP_GRO, 1)
	return whole(from.Write, burstBytes), whole(to.Read, burstBytes)
}

// singly moves one datagram a call.
func singly(_ testing.TB, from, to *net.UDPConn) (send, receive mover) {
	return whole(from.Write, payload), whole(to.Read, payload)
}

// whole repeats call, with size bytes each time, until a burst has moved.
func whole(call func([]byte) (int, error), size int) mover {
	buffer := make([]byte, size)
	return func() error {
		for left := burstBytes; left > 0; {
			n, err := call(buffer)
			if err != nil {
				return err
			}
			left -= n
		}
		return nil
	}
}

// batched moves many datagrams a call, with sendmmsg and recvmmsg.
func batched(_ testing.TB, from, to *net.UDPConn) (send, receive mover) {
	batch := func(call func([]ipv4.Message, int) (int, error)) mover {
		messages := make([]ipv4.Message, burstPackets)
		for i := range messages {
			messages[i].Buffers = [][]byte{make([]byte, payload)}
		}
		return func() error {
			for left := messages; len(left) > 0; {
				n, err := call(left, 0)
				if err != nil {
					return err
				}
				left = left[n:]
			}
			return nil
		}
	}
	return batch(ipv4.NewPacketConn(from).WriteBatch), batch(ipv4.NewPacketConn(to).ReadBatch)
}
