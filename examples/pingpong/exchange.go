package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"time"

	"github.com/sendpath/sendpath/examples/wire"
	"github.com/sendpath/sendpath/psncredit"
)

// The TCP exchange is the client's record, the server's record, then goodbye
// from the client. A record is LID:QPN:PSN:GID in hexadecimal, and a NUL.
const (
	recordFormat = "%04x:%06x:%06x:%32x\x00"
	recordSize   = 4 + 6 + 6 + 32 + 4
	goodbye      = "done\x00"
)

// An identity is what one end tells the other before they start.
//
// RoCE's GID is the IP address, and it leaves the LID at 0. A pingpong that is
// not on RoCE's port puts its own there, so that two can share an address.
type identity struct {
	addr netip.AddrPort
	qp   uint32
	psn  psncredit.PSN
}

func (id identity) String() string {
	return fmt.Sprintf("%v, QP %d, first PSN %d", id.addr, id.qp, id.psn)
}

func (id identity) record() string {
	lid := id.addr.Port()
	if lid == wire.Port {
		lid = 0
	}
	return fmt.Sprintf(recordFormat, lid, id.qp, id.psn, id.addr.Addr().As16())
}

func readIdentity(r io.Reader) (id identity, err error) {
	record := make([]byte, recordSize)
	if _, err := io.ReadFull(r, record); err != nil {
		return id, err
	}
	var lid uint16
	var gid []byte
	if _, err := fmt.Sscanf(string(record), recordFormat, &lid, &id.qp, &id.psn, &gid); err != nil || len(gid) != 16 {
		return id, fmt.Errorf("got %q, want LID:QPN:PSN:GID", record)
	}
	ip := netip.AddrFrom16([16]byte(gid)).Unmap()
	if ip.IsUnspecified() {
		return id, errors.New("the peer has no GID: give ibv_rc_pingpong its -g flag")
	}
	id.addr = netip.AddrPortFrom(ip, cmp.Or(lid, wire.Port))
	return id, nil
}

// call is the client's half of the exchange.
func call(server string, local identity) (identity, error) {
	conn, err := net.DialTimeout("tcp", server, patience)
	if err != nil {
		return identity{}, err
	}
	return converse(conn, func() (peer identity, err error) {
		if _, err = io.WriteString(conn, local.record()); err != nil {
			return peer, err
		}
		if peer, err = readIdentity(conn); err != nil {
			return peer, err
		}
		_, err = io.WriteString(conn, goodbye)
		return peer, err
	})
}

// answer is the server's half. It takes one client and closes the listener.
func answer(listener net.Listener, local identity) (identity, error) {
	conn, err := listener.Accept()
	_ = listener.Close() // nothing was written to it
	if err != nil {
		return identity{}, err
	}
	return converse(conn, func() (peer identity, err error) {
		if peer, err = readIdentity(conn); err != nil {
			return peer, err
		}
		if _, err = io.WriteString(conn, local.record()); err != nil {
			return peer, err
		}
		_, err = io.CopyN(io.Discard, conn, int64(len(goodbye)))
		return peer, err
	})
}

// converse runs one half of the exchange under a deadline, and closes conn.
func converse(conn net.Conn, half func() (identity, error)) (identity, error) {
	deadlineErr := conn.SetDeadline(time.Now().Add(patience))
	peer, err := half()
	if err := cmp.Or(deadlineErr, err, conn.Close()); err != nil {
		return identity{}, fmt.Errorf("exchange with %v: %w", conn.RemoteAddr(), err)
	}
	return peer, nil
}
