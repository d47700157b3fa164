package main

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/examples/link"
	"github.com/sendpath/sendpath/examples/loopback"
)

// modelDriver carries each flow on a connection of the model driver.
func modelDriver(config loopback.Config) transport {
	return func(tb testing.TB, l load, d time.Duration) outcome {
		c := config
		c.Conns, c.MTU, c.Faults = l.flows, payload, link.Faults{Loss: l.loss, Seed: rand.Uint64()}
		result, err := loopback.Bench(tb.Context(), c, d, l.ping)
		require.NoError(tb, err, "seed %d", c.Faults.Seed)
		return outcome{mbPerS: result.MBPerS, jain: result.Jain, p99: result.P99}
	}
}

func init() {
	var (
		standard  = modelDriver(loopback.Config{})
		selective = modelDriver(loopback.Config{Selective: true})
		plain     = modelDriver(loopback.Config{NoOffload: true})
		quic      = quicGo(4 << 20)

		one, many, ping = load{flows: 1}, load{flows: 1000}, load{flows: 100, ping: true}
	)
	lossy := func(name string, loss float64, kcpWindow int) row {
		l := load{flows: 1, loss: loss}
		return row{name: name, unit: mbPerS, ours: l.side(selective), peers: []peer{
			{name: "kcp-go", run: l.side(kcpGo(kcpWindow)), target: 6},
			{name: "quic-go", run: l.side(quic)},
		}}
	}
	register("driver",
		row{name: "one flow", unit: mbPerS, ours: one.side(standard), peers: []peer{
			{name: "quic-go", run: one.side(quic), target: 5},
			{name: "kcp-go", run: one.side(kcpGo(2048)), target: 8},
			{name: "raw UDP with GSO and GRO", run: one.side(rawUDP(offloaded)), target: 0.5},
		}},
		row{name: "one flow, no offload", unit: mbPerS, ours: one.side(plain), peers: []peer{
			{name: "raw UDP, one datagram a call", run: one.side(rawUDP(singly))},
			{name: "raw UDP, sendmmsg and recvmmsg", run: one.side(rawUDP(batched))},
			{name: "kcp-go", run: one.side(kcpGo(2048))},
		}},
		row{name: "1k flows", unit: mbPerS, ours: many.side(standard), peers: []peer{
			{name: "quic-go streams", run: many.side(quic), target: 6},
			{name: "kcp-go", run: many.side(kcpGo(32)), target: 6},
		}},
		row{name: "p99 round trip beside 100 bulk flows", unit: p99, ours: ping.side(standard), peers: []peer{
			{name: "quic-go streams, 128 KiB window", run: ping.side(quicGo(128 << 10)), target: 5},
			{name: "quic-go streams, 4 MiB window", run: ping.side(quic)},
		}},
		lossy("selective, 1% loss", 0.01, 2048),
		lossy("selective, 5% loss", 0.05, 4096),
	)
}
