package loopback

import "encoding/binary"

// A chunk is one message of a transfer: a tag, the data's length in four bytes,
// its offset in eight, and the data, padded to a multiple of sixteen. The tag
// and the padding keep Wireshark from taking a short packet for a broken one of
// another protocol.
const (
	tag        = "copy"
	headerSize = 16
)

// sealChunk makes a chunk of the n bytes that follow the header's place in buf.
func sealChunk(buf []byte, offset int64, n int) []byte {
	header := binary.BigEndian.AppendUint32(append(buf[:0], tag...), uint32(n))
	binary.BigEndian.PutUint64(buf[len(header):headerSize], uint64(offset))
	return buf[:headerSize+(n+15)&^15]
}

func openChunk(chunk []byte) (data []byte, offset int64) {
	return chunk[headerSize:][:binary.BigEndian.Uint32(chunk[4:])], int64(binary.BigEndian.Uint64(chunk[8:]))
}
