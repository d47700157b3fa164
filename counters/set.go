package counters

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// A Set is a group of named counters and gauges.
//
// The zero value is ready. It must not be copied. It is safe for concurrent use.
type Set struct {
	mu     sync.Mutex
	byName map[string]*entry
	sorted []*entry // nil when out of date; readers share it, so it is never changed
}

// Counter returns the counter with the given name, registering it with its help
// text if it is new. It takes a lock, so keep the result. It panics if the name
// belongs to a [Set.Func] or a [Set.Gauge].
func (s *Set) Counter(name, help string) *Counter {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.byName[name]; e != nil && e.counter != nil {
		return e.counter
	}
	c := new(Counter)
	s.add(&entry{label: &label{name, help, counterKind}, counter: c})
	return c
}

// Func registers a running total that is kept elsewhere. It acts as a counter:
// [Set.Reset] makes the present total its baseline, and snapshots show the excess
// over that, or 0 if the total has fallen below it.
//
// read runs on the goroutine of whoever reads the set, outside the set's lock, so
// it must be safe for concurrent use. The Stats method of a single-owner type is
// not: have its owner add the differences to a [Shard] instead.
//
// Func panics if the name is in use or read is nil.
func (s *Set) Func(name, help string, read func() uint64) {
	s.addFunc(&label{name, help, funcKind}, read)
}

// Gauge registers a level, such as the length of a queue, which [Set.Reset] and
// [Snapshot.Sub] leave as it is. Otherwise it is like [Set.Func].
func (s *Set) Gauge(name, help string, read func() uint64) {
	s.addFunc(&label{name, help, gaugeKind}, read)
}

// Remove forgets a name, if the set has it. Registered again, the name starts
// afresh. A removed [Counter] still works, outside the set. A reader that began
// before Remove may still call a removed function.
func (s *Set) Remove(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byName, name)
	s.sorted = nil
}

// Snapshot returns every count since the last [Set.Reset], and every gauge.
func (s *Set) Snapshot() Snapshot { return snapshotOf(s.entries()) }

// Reset starts every count again from 0 and returns what it cleared, along with
// the gauges. A concurrent Add lands either in the result or in the new count.
func (s *Set) Reset() Snapshot {
	entries := s.entries()
	bases := make([]uint64, len(entries))
	for i, e := range entries {
		bases[i] = e.base.Load()
	}
	// Every callback runs before anything is cleared, so a panic loses no count.
	snap := snapshotOf(entries)
	for i, e := range entries {
		snap.samples[i] = e.reset(snap.samples[i], bases[i])
	}
	return snap
}

// String returns a snapshot as a flat JSON object from name to integer, which
// makes a *Set an [expvar.Var].
func (s *Set) String() string {
	text, _ := s.Snapshot().MarshalJSON() // it cannot fail
	return string(text)
}

// Each calls f for every name in order, outside the set's lock. It is for
// exporters, which expect a total never to fall, so its values ignore [Set.Reset].
func (s *Set) Each(f func(name, help string, value uint64, gauge bool)) {
	for _, e := range s.entries() {
		f(e.name, e.help, e.sample().total, e.kind == gaugeKind)
	}
}

func (s *Set) addFunc(l *label, read func() uint64) {
	if read == nil {
		panic(fmt.Sprintf("counters: %q has a nil read function", l.name))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(&entry{label: l, read: read})
}

// add registers e. s.mu must be held.
func (s *Set) add(e *entry) {
	if s.byName[e.name] != nil {
		panic(fmt.Sprintf("counters: the name %q is already in use", e.name))
	}
	if s.byName == nil {
		s.byName = make(map[string]*entry)
	}
	s.byName[e.name] = e
	s.sorted = nil
}

// entries returns what is registered, sorted by name.
func (s *Set) entries() []*entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sorted == nil {
		s.sorted = slices.SortedFunc(maps.Values(s.byName), func(a, b *entry) int {
			return strings.Compare(a.name, b.name)
		})
	}
	return s.sorted
}
