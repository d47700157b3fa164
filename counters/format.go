package counters

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"unicode/utf8"
)

// String returns an aligned table with a line for each name, and no newline after
// the last. A name that is empty or needs an escape is quoted as in Go.
func (s Snapshot) String() string {
	var nameWidth int
	var largest uint64
	for name, value := range s.All() {
		nameWidth = max(nameWidth, utf8.RuneCountInString(printable(name)))
		largest = max(largest, value)
	}
	valueWidth := len(strconv.FormatUint(largest, 10))
	var table strings.Builder
	for name, value := range s.All() {
		fmt.Fprintf(&table, "%-*s  %*d\n", nameWidth, printable(name), valueWidth, value)
	}
	return strings.TrimSuffix(table.String(), "\n")
}

// printable returns name in a form that cannot break a line or drive a terminal.
func printable(name string) string {
	if quoted := strconv.Quote(name); name == "" || quoted[1:len(quoted)-1] != name {
		return quoted
	}
	return name
}

// MarshalJSON returns a flat object from name to integer. JSON cannot carry a
// name that is not UTF-8, so such a name is quoted as in Go until it is like no other.
func (s Snapshot) MarshalJSON() ([]byte, error) {
	values := make(map[string]uint64, len(s.samples))
	for name, value := range s.All() {
		if !utf8.ValidString(name) {
			for taken := true; taken; _, taken = s.find(name) {
				name = strconv.Quote(name)
			}
		}
		values[name] = value
	}
	return json.Marshal(values)
}

// LogValue returns a flat group with an attribute for each name, which makes a
// Snapshot a [slog.LogValuer].
func (s Snapshot) LogValue() slog.Value {
	attrs := make([]slog.Attr, 0, len(s.samples))
	for name, value := range s.All() {
		attrs = append(attrs, slog.Uint64(name, value))
	}
	return slog.GroupValue(attrs...)
}
