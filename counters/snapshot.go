package counters

import (
	"iter"
	"slices"
	"strings"
)

// A Snapshot holds the values of a [Set] as they were read. It never changes.
//
// The zero value is ready and empty. It is safe for concurrent use.
type Snapshot struct {
	samples []sample // sorted by name
}

func snapshotOf(entries []*entry) Snapshot {
	samples := make([]sample, len(entries))
	for i, e := range entries {
		samples[i] = e.sample()
	}
	return Snapshot{samples}
}

// Get returns the value of a name, or 0 for an unknown name.
func (s Snapshot) Get(name string) uint64 {
	if i, ok := s.find(name); ok {
		return s.samples[i].value
	}
	return 0
}

func (s Snapshot) find(name string) (int, bool) {
	return slices.BinarySearchFunc(s.samples, name, func(m sample, name string) int {
		return strings.Compare(m.name, name)
	})
}

// Sub returns what was counted between an earlier snapshot of the same set and s,
// whether or not the set was reset in between. The result has the names of s. A
// name registered since earlier counts from its start, a total that fell gives 0,
// and a gauge keeps its value in s.
func (s Snapshot) Sub(earlier Snapshot) Snapshot {
	samples, old := slices.Clone(s.samples), earlier.samples
	for i := range samples {
		m := &samples[i]
		for len(old) > 0 && old[0].label != m.label && old[0].name < m.name {
			old = old[1:]
		}
		m.value = m.total
		if len(old) > 0 && old[0].label == m.label {
			m.value, old = m.since(old[0]), old[1:]
		}
	}
	return Snapshot{samples}
}

// All yields every name and its value, sorted by name.
func (s Snapshot) All() iter.Seq2[string, uint64] {
	return func(yield func(string, uint64) bool) {
		for _, m := range s.samples {
			if !yield(m.name, m.value) {
				return
			}
		}
	}
}
