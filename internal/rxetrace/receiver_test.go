package rxetrace

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/psncredit"
)

func TestReceiverGivesLinuxsAnswers(t *testing.T) {
	const sendFirst, sendOnly = 0, 4
	type answer struct {
		syndrome int
		psn      psncredit.PSN
	}
	forScenarios(t, func(t *testing.T, s scenario) {
		r, err := psncredit.NewReceiver(space, s.QP.PSN)
		require.NoError(t, err)
		var want, got []answer
		buffers := s.Receiver.Posted
		for _, p := range s.packets(t, "receiver") {
			if p.sent {
				want = append(want, answer{p.syndrome, p.psn})
				continue
			}
			needsBuffer := p.opcode == sendFirst || p.opcode == sendOnly
			hasBuffer := len(buffers) > 0 && time.Duration(buffers[0][0])*time.Microsecond <= p.at
			switch r.Receive(p.psn, !needsBuffer || hasBuffer) {
			case psncredit.InOrder:
				if needsBuffer {
					buffers = buffers[1:]
				}
				if p.ackReq {
					got = append(got, answer{ack, p.psn})
				}
			case psncredit.Duplicate:
				got = append(got, answer{ack, space.Add(r.Expected(), -1)})
			case psncredit.NotReady:
				got = append(got, answer{rnrNak + s.QP.MinRNR, r.Expected()})
			case psncredit.Gap:
				got = append(got, answer{seqNak, r.Expected()})
			case psncredit.Ahead:
				// rxe follows a not-ready NAK with a sequence NAK.
				if got[len(got)-1].syndrome == rnrNak+s.QP.MinRNR {
					got = append(got, answer{seqNak, r.Expected()})
				}
			default:
				t.Fatal("a Receiver gave a Tracker's answer")
			}
		}
		require.Equal(t, want, got)
	})
}
