package main

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/exp/stats"
)

// header starts the table for one value of GOMAXPROCS.
func header(procs int) string {
	return fmt.Sprintf("\nGOMAXPROCS=%d, %s, %s/%s\n\n", procs, runtime.Version(), runtime.GOOS, runtime.GOARCH) +
		"| Operation | Peer | Ratio | Spread | Target | sendpath | Peer's | Allocations (sendpath / peer) |\n" +
		"|---|---|--:|--:|--:|--:|--:|--:|\n"
}

// String returns l as a line of the table.
func (l line) String() string {
	var ratio, spread, target, theirs string
	allocs := l.ours.allocations()
	if ratios := l.ratios(); len(ratios) > 0 {
		ratio = figure(stats.Median(ratios)) + "x"
		spread = figure(slices.Min(ratios)) + "–" + figure(slices.Max(ratios))
		theirs = l.theirs.summary(l.row.unit)
		allocs += " / " + l.theirs.allocations()
	}
	if l.peer.target > 0 {
		target = figure(l.peer.target) + "x"
		if l.missed() {
			target += " (missed)"
		}
	}
	cells := []string{l.row.name, l.peer.name, ratio, spread, target, l.ours.summary(l.row.unit), theirs, allocs}
	return "| " + strings.Join(cells, " | ") + " |"
}

func (l line) missed() bool { return stats.Median(l.ratios()) < l.peer.target }

func (s series) summary(u unit) string {
	text := figure(stats.Median(s.values)) + " " + strings.NewReplacer("/op", "", "p99-", "").Replace(string(u))
	if len(s.jain) > 0 {
		text += fmt.Sprintf(", Jain %.4f", stats.Median(s.jain))
	}
	if len(s.bulk) > 0 {
		text += " at " + figure(stats.Median(s.bulk)) + " MB/s"
	}
	return text
}

// allocations rounds to hundredths, which hides those of the runtime itself.
func (s series) allocations() string {
	return strings.TrimSuffix(fmt.Sprintf("%.2f", stats.Median(s.allocs)), ".00")
}

// figure prints x with three significant digits and no exponent.
func figure(x float64) string {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", x), 64) // always a number
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
