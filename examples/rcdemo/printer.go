package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/sendpath/sendpath/counters"
)

// A printer lays text out for the width of a terminal, or for 80 columns.
// It keeps the first error of any write.
type printer struct {
	w        io.Writer
	width    int
	terminal bool
	err      error
}

func newPrinter(w io.Writer) *printer {
	p := &printer{w: w, width: 80}
	if f, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil {
			p.width, p.terminal = min(cmp.Or(width, p.width), p.width), true
		}
	}
	return p
}

func (p *printer) Write(b []byte) (int, error) {
	n, err := p.w.Write(b)
	p.err = cmp.Or(p.err, err)
	return n, err
}

func (p *printer) printf(format string, args ...any) { _, _ = fmt.Fprintf(p, format, args...) }

func printJSON[T any](p *printer, v T) error { return json.NewEncoder(p).Encode(v) }

func (p *printer) paragraph(indent, text string) { p.fill(indent, " ", strings.Fields(text)) }

// fill prints items on as few lines as they fit.
func (p *printer) fill(indent, separator string, items []string) {
	line := indent + items[0]
	for _, item := range items[1:] {
		if len(line)+len(separator)+len(item) > p.width {
			p.printf("%s\n", line)
			line = indent + item
		} else {
			line += separator + item
		}
	}
	p.printf("%s\n", line)
}

// bar prints a labelled value with a bar, which is longest for most.
func (p *printer) bar(label string, value, most int64) {
	line := fmt.Sprintf("  %-7s %6d ", label, value)
	room := int64(max(p.width-len(line)-1, 1))
	line += strings.Repeat("#", int((value*room+max(most, 1)-1)/max(most, 1)))
	p.printf("%s\n", strings.TrimRight(line, " "))
}

// counters prints the counters that are not zero.
func (p *printer) counters(s counters.Snapshot) {
	var items []string
	for name, n := range s.All() {
		if n > 0 {
			items = append(items, fmt.Sprintf("%s %d", name, n))
		}
	}
	if len(items) > 0 {
		p.fill("  ", "  ", items)
	}
}
