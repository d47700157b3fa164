// Benchmarks times sendpath beside its peers and prints a Markdown table.
//
//	go run .                        # every row, at GOMAXPROCS 2 and 1
//	go run . -run Pool -procs 2     # the rows whose name matches
//	go run . -chart ratios.svg      # also draw the rows that have a target
//
// The sides of a row take turns, so that a noisy machine slows them alike. A
// ratio is how many times better sendpath did than the peer in the same round;
// the table gives the median over the rounds, then the lowest and the highest.
//
// Each side is also an ordinary benchmark, for profiling:
//
//	go test -run '^$' -bench 'Rows/Pool.*uncontended/sendpath' -cpuprofile cpu.prof
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

type options struct {
	match  *regexp.Regexp
	rounds int
	sample time.Duration
	procs  []int
	chart  string
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("benchmarks: ")
	testing.Init()
	if err := run(os.Stdout, rows, parseFlags(os.Args[1:])); err != nil {
		log.Fatal(err)
	}
}

func parseFlags(args []string) options {
	o := options{match: regexp.MustCompile(""), procs: []int{2, 1}}
	flags := flag.NewFlagSet("benchmarks", flag.ExitOnError)
	flags.Func("run", "run only the rows whose name matches this `regexp`", func(s string) (err error) {
		o.match, err = regexp.Compile(s)
		return err
	})
	flags.IntVar(&o.rounds, "rounds", 5, "samples of each side")
	flags.DurationVar(&o.sample, "time", 50*time.Millisecond, "length of a sample; whole transports run 10 or 40 times as long")
	flags.Func("procs", "comma-separated `list` of GOMAXPROCS values (default 2,1)", func(s string) error {
		o.procs = nil
		for field := range strings.SplitSeq(s, ",") {
			n, err := strconv.Atoi(field)
			if err != nil || n < 1 {
				return errors.New("want numbers of at least 1")
			}
			o.procs = append(o.procs, n)
		}
		return nil
	})
	flags.StringVar(&o.chart, "chart", "", "draw the rows with a target, at the first of -procs, to this .svg or .png `file`")
	_ = flags.Parse(args) // exits on an error
	if flags.NArg() > 0 {
		log.Fatalf("unexpected argument %q; select rows with -run", flags.Arg(0))
	}
	return o
}

// run measures the rows that o selects, and prints each as soon as it is done.
func run(w io.Writer, all []row, o options) error {
	selected := slices.DeleteFunc(slices.Clone(all), func(r row) bool { return !o.match.MatchString(r.name) })
	switch {
	case len(selected) == 0:
		return fmt.Errorf("no row matches %q", o.match)
	case o.rounds < 1:
		return fmt.Errorf("-rounds is %d, want at least 1", o.rounds)
	case o.sample <= 0:
		return fmt.Errorf("-time is %v, want more than 0", o.sample)
	case o.chart != "" && !slices.Contains([]string{".svg", ".png"}, filepath.Ext(o.chart)):
		return fmt.Errorf("-chart is %q, want a name that ends in .svg or .png", o.chart)
	}
	if _, err := os.Stat(filepath.Dir(o.chart)); err != nil { // now, not after minutes of timing
		return err
	}
	if err := flag.Set("test.benchtime", o.sample.String()); err != nil {
		return err
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))

	var charted []line
	for i, procs := range o.procs {
		runtime.GOMAXPROCS(procs)
		if _, err := io.WriteString(w, header(procs)); err != nil {
			return err
		}
		for _, r := range selected {
			lines, err := compare(r, o.rounds)
			if err != nil {
				return err
			}
			for _, l := range lines {
				if _, err := fmt.Fprintln(w, l); err != nil {
					return err
				}
				if i == 0 && l.peer.target > 0 {
					charted = append(charted, l)
				}
			}
		}
	}
	if o.chart == "" {
		return nil
	}
	return drawChart(o.chart, charted, o.procs[0])
}
