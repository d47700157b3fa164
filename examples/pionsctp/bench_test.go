package main

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/pion/sctp"
	"github.com/stretchr/testify/require"
)

// BenchmarkNextChunk peeks, pops and queues again one chunk, with every stream
// backlogged. Pion's round robin counts chunks and has no weights: it is here
// as the cost of a scheduler that is not byte-fair.
func BenchmarkNextChunk(b *testing.B) {
	for _, n := range []int{10, 1000, 10_000} {
		chunks := realChunks(b, n)
		weights := map[uint16]int{}
		var pionWeights []sctp.AssociationInterleavingOption
		for id := range uint16(n) {
			weights[id] = 1 << (id % 3)
			pionWeights = append(pionWeights, sctp.WithInterleavingWeightedFairQueueingWeight(id, 1<<(id%3)))
		}
		run := func(name string, s sctp.InterleavingStreamScheduler) {
			b.Run(fmt.Sprintf("n=%d/%s", n, name), func(b *testing.B) {
				s.Reset()
				for _, c := range chunks {
					s.Push(c)
				}
				b.ReportAllocs()
				for b.Loop() {
					c := s.Peek()
					if err := s.Pop(c); err != nil {
						b.Fatal(err)
					}
					s.Push(c)
				}
			})
		}
		run("sendpath", &scheduler{weights: weights})
		run("pion-weighted", builtIn(b, pionWeights))
		run("pion-round-robin", builtIn(b, []sctp.AssociationInterleavingOption{sctp.WithInterleavingRoundRobinScheduler()}))
	}
}

// builtIn returns the scheduler that pion makes for the options. Pion exports
// neither its schedulers nor the settings that hold their factory.
func builtIn(b *testing.B, options []sctp.AssociationInterleavingOption) sctp.InterleavingStreamScheduler {
	settings := reflect.New(reflect.TypeFor[sctp.AssociationInterleavingOption]().In(0).Elem())
	for _, option := range options {
		require.Nil(b, reflect.ValueOf(option).Call([]reflect.Value{settings})[0].Interface())
	}
	field := settings.Elem().FieldByName("newStreamScheduler")
	require.Equal(b, reflect.TypeFor[sctp.InterleavingStreamSchedulerFactory](), field.Type())
	return (*(*sctp.InterleavingStreamSchedulerFactory)(field.Addr().UnsafePointer()))()
}

// A collector is a scheduler that keeps its chunks and sends none.
type collector struct{ chunks []sctp.StreamSchedulerChunk }

func (c *collector) Reset()                               {}
func (c *collector) Push(chunk sctp.StreamSchedulerChunk) { c.chunks = append(c.chunks, chunk) }
func (c *collector) Peek() sctp.StreamSchedulerChunk      { return nil }
func (c *collector) Pop(sctp.StreamSchedulerChunk) error  { return sctp.ErrUnexpectedQState }

// realChunks returns eight chunks of mixed sizes for each stream. Only an
// association can make the chunks that pion's schedulers accept.
func realChunks(b *testing.B, streams int) []sctp.StreamSchedulerChunk {
	var c collector
	p, err := connect(sctp.WithInterleavingOptions(sctp.WithInterleavingStreamSchedulerFactory(
		func() sctp.InterleavingStreamScheduler { return &c },
	)))
	require.NoError(b, err)
	defer p.close()
	random := rand.New(rand.NewPCG(1, 2))
	message := make([]byte, 1100) // fits in one chunk
	for id := range uint16(streams) {
		st, err := p.sender.OpenStream(id, sctp.PayloadTypeWebRTCBinary)
		require.NoError(b, err)
		for range 8 {
			_, err := st.Write(message[:1+random.IntN(len(message))])
			require.NoError(b, err)
		}
	}
	require.Len(b, c.chunks, 8*streams)
	return c.chunks
}
