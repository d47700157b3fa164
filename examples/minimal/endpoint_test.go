package minimal

import (
	"net"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

func TestEndpointCloseWakesEveryCall(t *testing.T) {
	simulate(t, 1, faults{loss: 1}, func(p *pair) {
		a, _ := p.open(1)
		calls := []<-chan error{
			async(func() error { return send(p.Context(), a, window+1) }),
			async(func() error { return expect(p.Context(), a, 0, 1) }),
		}
		synctest.Wait()
		calls = append(calls, async(func() error { return a.Close(p.Context()) }))
		synctest.Wait()
		require.NoError(p, p.ea.Close())
		for _, done := range calls {
			require.ErrorIs(p, <-done, net.ErrClosed)
		}
		_, err := p.ea.Open(p.sb.addr, 2)
		require.ErrorIs(p, err, net.ErrClosed)
	})
}

func TestBadPacketsAreDropped(t *testing.T) {
	simulate(t, 1, faults{}, func(p *pair) {
		a, b := p.open(1)
		for _, bad := range [][]byte{
			nil,
			encode(header{ID: 1, Kind: kindData}, nil)[:5],
			encode(header{ID: 1, Kind: kindData}, make([]byte, MaxMessage+1)),
			encode(header{ID: 1, Kind: kindClose + 1}, nil),
			encode(header{ID: 2, Kind: kindData}, []byte("no such connection")),
			encode(header{ID: 1, Kind: kindAck, Expected: 9, Nak: true}, nil),
		} {
			p.sb.arrive(bad)
		}
		synctest.Wait()
		require.Len(p, p.eb.conns, 1)
		p.transfer(a, b, 10)
	})
}

func TestBadArgumentsAreNamed(t *testing.T) {
	simulate(t, 1, faults{}, func(p *pair) {
		_, err := NewEndpoint(p.sa, 100)
		require.EqualError(p, err, "minimal: buffer is 100, want at least 1200")
		a, _ := p.open(1)
		_, err = p.ea.Open(p.sb.addr, 1)
		require.EqualError(p, err, "minimal: connection 1 to b was opened before")
		require.EqualError(p, a.Send(p.Context(), make([]byte, MaxMessage+1)), "minimal: message has 1201 bytes, want at most 1200")
	})
}
