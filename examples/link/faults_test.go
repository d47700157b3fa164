package link_test

import (
	"encoding/binary"
	"math"
	"math/bits"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/examples/link"
	"github.com/sendpath/sendpath/examples/link/sim"
	"github.com/sendpath/sendpath/rctimer"
)

type numbers []uint32

func (n *numbers) Receive(_ netip.AddrPort, b []byte) { *n = append(*n, binary.BigEndian.Uint32(b)) }
func (n *numbers) Poll() time.Duration                { return rctimer.Never }

const sent = 20_000

// carry sends the numbers from 0 up and returns those that arrive.
func carry(f link.Faults) (got numbers) {
	net := sim.New(sim.Config{Faults: f})
	net.B.Attach(&got)
	for i := range uint32(sent) {
		binary.BigEndian.PutUint32(net.A.Next(net.B.Addr(), 4), i)
	}
	net.Run(time.Millisecond, nil)
	return got
}

func TestEachFaultHitsItsFraction(t *testing.T) {
	require.Len(t, carry(link.Faults{}), sent)
	require.InEpsilon(t, sent/10, sent-len(carry(link.Faults{Loss: 0.1})), 0.1)
	require.InEpsilon(t, sent/10, len(carry(link.Faults{Dup: 0.1}))-sent, 0.1)

	flips := 0
	for i, n := range carry(link.Faults{Corrupt: 0.1}) {
		flips += bits.OnesCount32(n ^ uint32(i))
	}
	require.InEpsilon(t, sent/10, flips, 0.1)

	late, highest, seen := 0, uint32(0), map[uint32]bool{}
	for _, n := range carry(link.Faults{Reorder: 0.1}) {
		if highest, seen[n] = max(highest, n), true; n < highest {
			late++
		}
	}
	require.InEpsilon(t, sent/10, late, 0.1)
	require.Len(t, seen, sent)
}

func TestHeldDatagramsArriveWithNoneToPassThem(t *testing.T) {
	require.Len(t, carry(link.Faults{Reorder: 1}), sent)
}

func TestTheSeedDecidesTheFaults(t *testing.T) {
	require.Equal(t, carry(link.Faults{Loss: 0.5, Seed: 1}), carry(link.Faults{Loss: 0.5, Seed: 1}))
	require.NotEqual(t, carry(link.Faults{Loss: 0.5, Seed: 1}), carry(link.Faults{Loss: 0.5, Seed: 2}))
}

func TestValidateNamesTheField(t *testing.T) {
	require.NoError(t, link.Faults{Loss: 1}.Validate())
	require.EqualError(t, link.Faults{Dup: 2}.Validate(), "link: Faults.Dup is 2, want 0 to 1")
	require.ErrorContains(t, link.Faults{Corrupt: math.NaN()}.Validate(), "Corrupt")
}
