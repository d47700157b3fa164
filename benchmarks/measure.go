package main

import (
	"fmt"
	"maps"
	"testing"
)

// jainMetric is reported by sides that share a link between many flows.
const jainMetric = "jain"

// A series holds one side's figures, one for each round.
type series struct {
	values, allocs []float64
	jain, bulk     []float64 // if reported beside the row's unit
}

// sample runs the side once more.
func (s *series) sample(side func(*testing.B), u unit) (ok bool) {
	result := testing.Benchmark(side)
	if result.N == 0 {
		return false
	}
	metrics := map[string]float64{string(nsPerOp): float64(result.T) / float64(result.N)}
	maps.Copy(metrics, result.Extra)
	if _, ok := metrics["allocs/op"]; !ok {
		ops := float64(result.T) / metrics[string(nsPerOp)] // not N, if the side reports its own ns/op
		metrics["allocs/op"] = float64(result.MemAllocs) / ops
	}
	s.values = append(s.values, metrics[string(u)])
	s.allocs = append(s.allocs, metrics["allocs/op"])
	if jain, ok := metrics[jainMetric]; ok {
		s.jain = append(s.jain, jain)
	}
	if bulk, ok := metrics[string(mbPerS)]; ok && u == p99 {
		s.bulk = append(s.bulk, bulk)
	}
	return metrics[string(u)] > 0
}

// A line is a row's result against one peer, or against none.
type line struct {
	row          row
	peer         peer
	ours, theirs series
}

// ratios returns how many times better sendpath did in each round.
func (l line) ratios() []float64 {
	ratios := make([]float64, len(l.theirs.values))
	for i, theirs := range l.theirs.values {
		ratios[i] = theirs / l.ours.values[i]
		if l.row.unit == mbPerS {
			ratios[i] = 1 / ratios[i]
		}
	}
	return ratios
}

// sides returns sendpath and then the peers.
func (r row) sides() []peer {
	return append([]peer{{name: "sendpath", run: r.ours}}, r.peers...)
}

// compare samples each side of r once a round. Each round starts with the next
// side, so that none always inherits the same neighbour's heap and caches.
func compare(r row, rounds int) ([]line, error) {
	sides := r.sides()
	results := make([]series, len(sides))
	for round := range rounds {
		for turn := range sides {
			i := (round + turn) % len(sides)
			if !results[i].sample(sides[i].run, r.unit) {
				return nil, fmt.Errorf("%s: %s failed or reported no %s; go test -bench Rows shows why", r.name, sides[i].name, r.unit)
			}
		}
	}
	if len(r.peers) == 0 {
		return []line{{row: r, ours: results[0]}}, nil
	}
	var lines []line
	for i, p := range r.peers {
		lines = append(lines, line{row: r, peer: p, ours: results[0], theirs: results[i+1]})
	}
	return lines, nil
}
