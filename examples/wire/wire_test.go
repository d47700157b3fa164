package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"net/netip"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/internal/vectors"
	"github.com/sendpath/sendpath/psncredit"
)

// A frame is a captured packet.
type frame struct {
	from, to      netip.AddrPort
	headers, body []byte // IP and UDP; the datagram
}

func readPcap(t testing.TB, file []byte) (frames []frame) {
	require.Equal(t, "\xd4\xc3\xb2\xa1\x02\x00\x04\x00", string(file[:8]))
	require.EqualValues(t, 1, binary.LittleEndian.Uint32(file[20:]), "Ethernet")
	for file = file[24:]; len(file) > 0; {
		end := 16 + binary.LittleEndian.Uint32(file[8:])
		ip := file[16+14 : end]
		file = file[end:]
		size, addrs := ipv4Size, ip[12:20]
		if ip[0]>>4 == 6 {
			size, addrs = ipv6Size, ip[8:40]
		}
		address := func(addr, port []byte) netip.AddrPort {
			a, _ := netip.AddrFromSlice(addr)
			return netip.AddrPortFrom(a, binary.BigEndian.Uint16(port))
		}
		half := len(addrs) / 2
		frames = append(frames, frame{address(addrs[:half], ip[size:]), address(addrs[half:], ip[size+2:]), ip[:size+udpSize], ip[size+udpSize:]})
	}
	return frames
}

func linuxFrames(t testing.TB) []frame {
	file, err := os.ReadFile("testdata/codec.pcap")
	require.NoError(t, err)
	return readPcap(t, file)
}

// requireICRC checks f against the headers that it really had.
func requireICRC(t *testing.T, f frame) {
	seed := headerSum(append(make([]byte, 8), f.headers...))
	require.Equal(t, binary.LittleEndian.Uint32(f.body[len(f.body)-icrcSize:]), packetSum(seed, f.body))
}

func TestAgreesWithLinuxAndTshark(t *testing.T) {
	frames, rows := linuxFrames(t), vectors.Read(t, "testdata/codec.csv")
	require.Len(t, frames, 18)
	for i, f := range frames {
		requireICRC(t, f)
		column := func(name string) int64 {
			if rows[i].Text("infiniband."+name) == "" {
				return 0
			}
			return rows[i].Int64("infiniband." + name)
		}
		var p Packet
		require.NoError(t, p.parse(f.body[:len(f.body)-icrcSize]))
		require.Equal(t, Packet{
			Op: Opcode(column("bth.opcode")), AckReq: column("bth.a") == 1, QP: uint32(column("bth.destqp")), PSN: psncredit.PSN(column("bth.psn")),
			Offset: uint64(column("reth.va")), Key: uint32(column("reth.r_key")), Length: uint32(column("reth.dmalen")),
			Syndrome: Syndrome(column("aeth.syndrome")), MSN: uint32(column("aeth.msn")), Payload: p.Payload,
		}, p)
		require.EqualValues(t, column("bth.padcnt"), -len(p.Payload)&3)

		// Encoding it again gives Linux's bytes, had its IPv4 ID been 0.
		encoded := bytes.Repeat([]byte{0xAA}, p.Size())
		(&Codec{Local: f.from}).Encode(encoded, f.to, &p)
		require.Equal(t, f.body[:len(f.body)-icrcSize], encoded[:len(encoded)-icrcSize])
		if f.from.Addr().Is4() {
			f.headers[4], f.headers[5] = 0, 0
		}
		f.body = encoded
		requireICRC(t, f)
		require.NoError(t, (&Codec{Local: f.to}).Decode(encoded, f.from, &p))
	}
}

var here, there = netip.MustParseAddrPort("127.0.0.1:1000"), netip.MustParseAddrPort("127.0.0.2:2000")

func encode(p Packet) []byte {
	b := make([]byte, p.Size())
	(&Codec{Local: there}).Encode(b, here, &p)
	return b
}

func TestAnyFlippedBitOrWrongAddressIsCaught(t *testing.T) {
	b, codec := encode(Packet{Op: WriteOnly, Length: 5, Payload: []byte("hello")}), Codec{Local: here}
	var p Packet
	for bit := range 8 * len(b) {
		b[bit/8] ^= 1 << (bit % 8)
		if err := codec.Decode(b, there, &p); bit/8 == 4 { // congestion marks, which routers may set
			require.NoError(t, err)
			require.Zero(t, p.QP)
		} else {
			require.ErrorIs(t, err, ErrChecksum)
		}
		b[bit/8] ^= 1 << (bit % 8)
	}
	require.NoError(t, codec.Decode(b, there, &p))
	require.ErrorIs(t, codec.Decode(b, here, &p), ErrChecksum)
}

func TestRangesCrossTheWrap(t *testing.T) {
	want := []psncredit.Range{{First: 1<<24 - 1, Last: 3}, {First: 9, Last: 30000}}
	ack := Packet{Op: Ack, Selective: true, Serial: 77, PSN: 1<<24 - 5}
	for _, r := range want {
		ack.AddRange(r)
	}
	var p Packet
	require.NoError(t, (&Codec{Local: here}).Decode(encode(ack), there, &p))
	require.Equal(t, ack, p)
	require.Equal(t, want, slices.Collect(p.Ranges()))
}

func TestCaptureShowsValidPacketsToTheRoCEPort(t *testing.T) {
	var file bytes.Buffer
	c := NewCapture(&file)
	datagram := encode(Packet{Op: SendOnly, Payload: []byte("hi")})
	v6 := netip.MustParseAddrPort("[::1]:7")
	c.Add(time.Unix(1, 0), there, here, datagram)
	c.Add(time.Unix(2, 0), there, here, datagram[:3])
	c.Add(time.Unix(3, 0), v6, v6, datagram)
	require.NoError(t, c.Flush())

	frames := readPcap(t, file.Bytes())
	require.Len(t, frames, 2)
	require.Zero(t, ipChecksum(frames[0].headers[:ipv4Size]))
	require.Zero(t, ipChecksum(linuxFrames(t)[0].headers[:ipv4Size]))
	for _, f := range frames {
		require.EqualValues(t, Port, f.to.Port())
		require.Equal(t, datagram[:16], f.body[:16])
		requireICRC(t, f)
	}
}

// FuzzDecode gives the parser any bytes, with a wrong and a right checksum.
// What it accepts must survive a round trip.
func FuzzDecode(f *testing.F) {
	for _, frame := range linuxFrames(f) {
		f.Add(frame.body)
	}
	f.Add(encode(Packet{Op: Ack, Selective: true, Payload: make([]byte, 8)}))
	f.Fuzz(func(t *testing.T, input []byte) {
		b, codec := slices.Clone(input), Codec{Local: here}
		var p, again Packet
		if errors.Is(codec.Decode(b, there, &p), ErrChecksum) {
			require.Equal(t, input, b)
			codec.out.seal(b, there, here)
		}
		if err := codec.Decode(b, there, &p); err != nil {
			require.ErrorIs(t, err, ErrMalformed)
			return
		}
		require.Len(t, b, p.Size())
		require.Len(t, slices.Collect(p.Ranges()), len(p.Payload)/RangeSize)
		require.NoError(t, codec.Decode(encode(p), there, &again))
		require.Equal(t, p, again)
	})
}

func BenchmarkEncodeAndDecode(b *testing.B) {
	p := Packet{Op: SendMiddle, Payload: make([]byte, 1024)}
	buf, out, in := make([]byte, p.Size()), Codec{Local: there}, Codec{Local: here}
	b.SetBytes(1024)
	for b.Loop() {
		var got Packet
		out.Encode(buf, here, &p)
		if err := in.Decode(buf, there, &got); err != nil {
			b.Fatal(err)
		}
	}
}
