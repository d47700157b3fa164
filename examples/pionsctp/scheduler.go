package main

import (
	"slices"

	"github.com/pion/sctp"

	"github.com/sendpath/sendpath/iowait"
)

// withWeights makes an association share its bytes among backlogged streams in
// proportion to their weights. A stream that is not in weights has weight 1.
func withWeights(weights map[uint16]int) sctp.AssociationOption {
	return sctp.WithInterleavingOptions(sctp.WithInterleavingStreamSchedulerFactory(
		func() sctp.InterleavingStreamScheduler { return &scheduler{weights: weights} },
	))
}

// A scheduler chooses the chunk that an association sends next. It keeps each
// stream's chunks in order and leaves the choice of stream to an [iowait.Picker].
// It is not safe for concurrent use; pion calls it under the association's lock.
type scheduler struct {
	weights map[uint16]int
	streams map[uint16]*stream
	picker  iowait.Picker[*stream]
}

type stream struct {
	share  iowait.Share[*stream]
	chunks []sctp.StreamSchedulerChunk
	next   int // the chunks before it have been sent
}

func (st *stream) head() sctp.StreamSchedulerChunk { return st.chunks[st.next] }

// advance drops the head, and reuses the slice once half of it has been sent.
func (st *stream) advance() (more bool) {
	st.chunks[st.next] = nil
	if st.next++; 2*st.next >= len(st.chunks) {
		st.chunks, st.next = slices.Delete(st.chunks, 0, st.next), 0
	}
	return len(st.chunks) > 0
}

// Reset forgets every stream. Pion calls it before first use.
func (s *scheduler) Reset() {
	*s = scheduler{weights: s.weights, streams: map[uint16]*stream{}}
}

// Push queues c behind the other chunks of its stream.
func (s *scheduler) Push(c sctp.StreamSchedulerChunk) {
	id := c.StreamIdentifier()
	st := s.streams[id]
	if st == nil {
		st = new(stream)
		st.share.Value, st.share.Weight = st, s.weights[id]
		s.streams[id] = st
	}
	st.chunks = append(st.chunks, c)
	s.picker.Push(&st.share)
}

// Peek returns the chunk to send next, or nil if there is none.
func (s *scheduler) Peek() sctp.StreamSchedulerChunk {
	share := s.picker.Peek()
	if share == nil {
		return nil
	}
	return share.Value.head()
}

// Pop removes c, which must be the chunk that Peek returns.
func (s *scheduler) Pop(c sctp.StreamSchedulerChunk) error {
	share := s.picker.Peek()
	if share == nil || share.Value.head() != c {
		return sctp.ErrUnexpectedChunkPoppedStream
	}
	more := share.Value.advance()
	s.picker.Pop(c.UserDataLen(), more)
	if c.IsStreamReset() && !more { // an idle stream keeps its share until it closes
		delete(s.streams, c.StreamIdentifier())
	}
	return nil
}
