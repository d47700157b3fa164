package driver

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/examples/wire"
	"github.com/sendpath/sendpath/psncredit"
)

// FuzzReceive plays a peer that says anything, with a correct checksum, while
// the user posts work and time passes. Each eight bytes of input are one step.
func FuzzReceive(f *testing.F) {
	for _, selective := range []bool{false, true} {
		f.Add(selective, []byte("\x06\x00\x03\x03\x00\x00\x00\x00\x07\x00\x03\x00\x00\x00\x00\x00\x11\x01\x00\x00\x1f\x00\x00\x00"))
		f.Add(selective, []byte("\x04\x01\x01\x00\x00\x00\x00\x00\x11\x00\x02\x00\x25\x01\x00\x02\x20\x09\x00\x00\x00\x00\x00\x00"))
		f.Add(selective, pattern[:800])
	}
	const guard, size = 64, segmentSize + 1000
	memory := make([]byte, guard+size+guard)
	f.Fuzz(func(t *testing.T, selective bool, input []byte) {
		s := newScript(t, Config{Credit: 16, Flows: 1}, ConnConfig{MTU: 256, Selective: selective, Region: memory[guard : guard+size]})
		bystander := s.open(ConnConfig{QP: 1, Region: memory[:guard]})
		s.sendPackets(6)
		posted := 1
		post := func(err error) {
			if err == nil {
				posted++
			}
		}
		for ; len(input) >= 8; input = input[8:] {
			switch b := input[:8]; b[0] % 35 {
			case 32:
				s.wait(time.Duration(b[1]) * 5 * ms)
			case 33:
				post(s.Recv(memory[guard+size-2*int(b[1]) : guard+size]))
			case 34:
				post(s.Send(pattern[:8*int(b[1])]))
			default:
				s.say(s.fuzzed(b))
			}
		}

		require.NoError(t, bystander.Err())
		require.Equal(t, make([]byte, guard), memory[:guard])
		require.Equal(t, make([]byte, guard), memory[guard+size:])
		s.wait(time.Hour)
		require.Zero(t, s.messages.Len(), "a silent peer leaves no message pending")
		require.Equal(t, 1, s.dev.freeFlows())
		s.Close()
		s.wait(0)
		require.Len(t, s.done, posted)
	})
}

// fuzzed makes a packet of eight bytes, mostly near what the device expects.
func (s *script) fuzzed(b []byte) wire.Packet {
	near := func(base psncredit.PSN, b byte) psncredit.PSN {
		return base + psncredit.PSN(int8(b)<<1>>1)<<(b>>7*18)
	}
	p := wire.Packet{
		Op: wire.Opcode(b[0] % 35), PSN: near(s.receiver.Expected(), b[1]), AckReq: b[2]&8 == 0,
		Payload: pattern[:[...]int{0, 1, 4, 256, 255, 257, 8, 9000}[b[2]&7]],
		Length:  [...]uint32{0, 1, 256, segmentSize, 257, 513, 1 << 31, 1<<32 - 1}[b[3]&7],
		Offset:  [...]uint64{0, 1000, 1001, segmentSize + 999, segmentSize + 1000, 1 << 32, 1 << 63, 1<<64 - 1}[b[3]>>3&7],
		Key:     testKey + uint32(b[3]>>7), Syndrome: wire.Syndrome(b[4]), Serial: uint32(near(psncredit.PSN(s.serial), b[5])),
	}
	if p.Op == wire.Ack {
		if p.PSN = near(s.window.Oldest(), b[1]); len(p.Payload) == wire.RangeSize {
			p.Payload = nil
			p.AddRange(psncredit.Range{First: near(p.PSN, b[6]), Last: near(p.PSN, b[7])})
		}
	}
	return p
}
