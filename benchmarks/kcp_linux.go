package main

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xtaci/kcp-go/v5"
)

// kcpGo carries each flow in a session with the given window, in packets, and
// with no encryption, checksum or FEC. Each session has its own two sockets:
// many on one listener overflow its buffer and spend their time resending.
func kcpGo(window int) transport {
	const (
		mtu     = 1472 // the most that kcp-go sends
		segment = mtu - kcp.IKCP_OVERHEAD
	)
	return func(tb testing.TB, l load, d time.Duration) outcome {
		var sessions []*kcp.UDPSession
		end := func(local, remote *net.UDPConn) *kcp.UDPSession {
			s, err := kcp.NewConn3(1, remote.LocalAddr(), nil, 0, 0, local)
			require.NoError(tb, err)
			s.SetNoDelay(1, 10, 2, 1) // the fastest mode, with no congestion control
			s.SetWindowSize(window, window)
			require.True(tb, s.SetMtu(mtu))
			sessions = append(sessions, s)
			return s
		}
		open := func() stream {
			near, far := listen(tb, l.loss), listen(tb, l.loss)
			return stream{end(near, far), end(far, near)}
		}
		s := streams{write: min(window, 64) * segment, warmUp: d / 4, close: func() {
			for _, session := range sessions {
				_ = session.Close()
			}
		}}
		for range l.flows {
			s.bulk = append(s.bulk, open())
		}
		if l.ping {
			s.ping = new(open())
		} else if l.flows > 1 {
			s.warmUp = 2 * d // until every session has learned its round trip
		}
		return s.carry(tb, d)
	}
}
