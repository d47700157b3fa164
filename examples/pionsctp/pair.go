package main

import (
	"errors"
	"net"
	"sync"

	"github.com/pion/sctp"
)

// receiveWindow bounds the bytes that have been sent but not yet read.
const receiveWindow = 64 << 10

// A pair is two associations joined by loopback UDP.
type pair struct {
	sender, receiver *sctp.Association
	out              *link // the sender's
}

// A link is a UDP socket that sends to one peer.
type link struct {
	*net.UDPConn
	peer net.Addr
	hold sync.Mutex // while it is locked, nothing is sent
}

func (l *link) Write(packet []byte) (int, error) {
	l.hold.Lock()
	defer l.hold.Unlock()
	return l.WriteTo(packet, l.peer)
}

// connect returns an established pair whose sender uses the given scheduler.
func connect(scheduling sctp.AssociationOption) (*pair, error) {
	loopback := &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}
	near, err := net.ListenUDP("udp4", loopback)
	if err != nil {
		return nil, err
	}
	far, err := net.ListenUDP("udp4", loopback)
	if err != nil {
		return nil, errors.Join(err, near.Close())
	}

	p := &pair{out: &link{UDPConn: near, peer: far.LocalAddr()}}
	accepted := make(chan error, 1)
	go func() {
		var err error
		p.receiver, err = sctp.ServerWithOptions(
			sctp.WithNetConn(&link{UDPConn: far, peer: near.LocalAddr()}),
			sctp.WithMaxReceiveBufferSize(receiveWindow),
		)
		accepted <- err
	}()
	if p.sender, err = sctp.ClientWithOptions(sctp.WithNetConn(p.out), scheduling); err == nil {
		err = <-accepted
	}
	if err != nil {
		return nil, errors.Join(err, near.Close(), far.Close())
	}
	return p, nil
}

// close ends both associations, which closes their sockets and fails their reads.
func (p *pair) close() {
	_ = p.sender.Close()
	_ = p.receiver.Close()
}
