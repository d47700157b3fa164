package main

import (
	"bufio"
	"bytes"
	"io"
	"testing"

	"github.com/pion/sctp"
	"github.com/stretchr/testify/require"
)

func TestStreamsGetTheirByteShares(t *testing.T) {
	shares, err := measure(withWeights(map[uint16]int{0: 1, 1: 2, 2: 4}))
	require.NoError(t, err)
	require.InEpsilonSlice(t, []float64{1.0 / 7, 2.0 / 7, 4.0 / 7}, shares, 0.05)
}

func TestStreamsWithoutWeightsShareEqually(t *testing.T) {
	shares, err := measure(withWeights(nil))
	require.NoError(t, err)
	require.InEpsilonSlice(t, []float64{1.0 / 3, 1.0 / 3, 1.0 / 3}, shares, 0.05)
}

func TestClosedStreamDeliversItsMessagesFirst(t *testing.T) {
	p, err := connect(withWeights(nil))
	require.NoError(t, err)
	defer p.close()
	out, err := p.sender.OpenStream(7, sctp.PayloadTypeWebRTCBinary)
	require.NoError(t, err)
	var sent []byte
	for i := range 20 {
		message := bytes.Repeat([]byte{byte(i)}, 1+i*200)
		_, err := out.Write(message)
		require.NoError(t, err)
		sent = append(sent, message...)
	}
	require.NoError(t, out.Close())

	in, err := p.receiver.AcceptStream()
	require.NoError(t, err)
	received, err := io.ReadAll(bufio.NewReaderSize(in, maxMessage))
	require.NoError(t, err)
	require.Equal(t, sent, received)
}

// A fakeChunk embeds the interface for the sake of its unexported method.
type fakeChunk struct {
	sctp.StreamSchedulerChunk
	id   uint16
	size int // 0 marks a reset
}

func (c *fakeChunk) StreamIdentifier() uint16 { return c.id }
func (c *fakeChunk) UserDataLen() int         { return c.size }
func (c *fakeChunk) IsStreamReset() bool      { return c.size == 0 }

func TestOnlyThePeekedChunkPops(t *testing.T) {
	var s scheduler
	s.Reset()
	first, second := &fakeChunk{id: 1, size: 10}, &fakeChunk{id: 1, size: 10}
	require.ErrorIs(t, s.Pop(first), sctp.ErrUnexpectedChunkPoppedStream)
	s.Push(first)
	s.Push(second)
	require.ErrorIs(t, s.Pop(second), sctp.ErrUnexpectedChunkPoppedStream)
	require.Same(t, first, s.Peek())
}

func TestClosedStreamIsForgottenUnlessReopened(t *testing.T) {
	var s scheduler
	s.Reset()
	chunks := []*fakeChunk{{id: 1, size: 10}, {id: 1}, {id: 1, size: 10}, {id: 1}}
	for _, c := range chunks {
		s.Push(c)
	}
	for _, c := range chunks {
		require.Len(t, s.streams, 1)
		require.Same(t, c, s.Peek())
		require.NoError(t, s.Pop(c))
	}
	require.Nil(t, s.Peek())
	require.Empty(t, s.streams)
}
