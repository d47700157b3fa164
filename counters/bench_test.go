package counters_test

import (
	"expvar"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/sendpath/sendpath/counters"
)

func BenchmarkAdd(b *testing.B) {
	b.Run("sendpath", func(b *testing.B) {
		var c counters.Counter
		for b.Loop() {
			c.Add(1)
		}
	})
	b.Run("atomic", func(b *testing.B) {
		var c atomic.Uint64
		for b.Loop() {
			c.Add(1)
		}
	})
}

func BenchmarkAddInParallel(b *testing.B) {
	b.Run("sendpath", func(b *testing.B) {
		var c counters.Counter
		b.RunParallel(func(pb *testing.PB) {
			for h := c.Shard(); pb.Next(); {
				h.Add(1)
			}
		})
	})
	b.Run("atomic", func(b *testing.B) {
		var c atomic.Uint64
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				c.Add(1)
			}
		})
	})
}

func BenchmarkSnapshot(b *testing.B) {
	for _, n := range []int{10, 1000, 100_000, 1_000_000} {
		b.Run(fmt.Sprintf("n=%d/sendpath", n), func(b *testing.B) {
			var s counters.Set
			for i := range n {
				s.Counter(fmt.Sprintf("%07d", i), "")
			}
			s.Snapshot() // sorts the names
			for b.Loop() {
				s.Snapshot()
			}
		})
		b.Run(fmt.Sprintf("n=%d/expvar", n), func(b *testing.B) {
			var m expvar.Map
			for i := range n {
				m.Add(fmt.Sprintf("%07d", i), 0)
			}
			for b.Loop() {
				snap := make(map[string]int64, n)
				m.Do(func(kv expvar.KeyValue) { snap[kv.Key] = kv.Value.(*expvar.Int).Value() })
			}
		})
	}
}
