package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"io"
	"testing"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/stretchr/testify/require"
)

// quicGo carries each flow on a stream of one connection, which may have window
// bytes in flight. The ping stream has the highest priority.
func quicGo(window uint64) transport {
	return func(tb testing.TB, l load, d time.Duration) outcome {
		client, server := connectQUIC(tb, l.loss, &quic.Config{
			MaxIncomingStreams:             int64(l.flows) + 1,
			InitialPacketSize:              1452, // the most that quic-go sends
			InitialStreamReceiveWindow:     window,
			MaxStreamReceiveWindow:         window,
			InitialConnectionReceiveWindow: window,
			MaxConnectionReceiveWindow:     window,
		})
		open := func(urgency int8) stream {
			near, err := client.OpenStreamSync(tb.Context())
			require.NoError(tb, err)
			_, err = near.Write([]byte{0}) // the server learns of a stream from its data
			require.NoError(tb, err)
			far, err := server.AcceptStream(tb.Context())
			require.NoError(tb, err)
			_, err = io.ReadFull(far, []byte{0})
			require.NoError(tb, err)
			near.SetPriority(urgency, true)
			far.SetPriority(urgency, true)
			return stream{near, far}
		}
		s := streams{write: 64 << 10, warmUp: d / 4, close: func() {
			_ = client.CloseWithError(0, "")
			_ = server.CloseWithError(0, "")
		}}
		for range l.flows {
			s.bulk = append(s.bulk, open(3))
		}
		if l.ping {
			s.ping = new(open(0))
		}
		return s.carry(tb, d)
	}
}

func connectQUIC(tb testing.TB, loss float64, config *quic.Config) (client, server *quic.Conn) {
	serverTLS, clientTLS := tlsConfigs(tb)
	listener, err := quic.Listen(listen(tb, loss), serverTLS, config)
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = listener.Close() })
	client, err = quic.Dial(tb.Context(), listen(tb, loss), listener.Addr(), clientTLS, config)
	require.NoError(tb, err)
	server, err = listener.Accept(tb.Context())
	require.NoError(tb, err)
	return client, server
}

// tlsConfigs returns a server with a fresh certificate and a client that trusts it.
func tlsConfigs(tb testing.TB) (server, client *tls.Config) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(tb, err)
	template := &x509.Certificate{DNSNames: []string{"localhost"}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(tb, err)
	certificate, err := x509.ParseCertificate(der)
	require.NoError(tb, err)
	roots := x509.NewCertPool()
	roots.AddCert(certificate)
	protocols := []string{"bench"}
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}, NextProtos: protocols},
		&tls.Config{RootCAs: roots, ServerName: "localhost", NextProtos: protocols}
}
