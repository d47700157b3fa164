// Package vectors reads the CSV files of reference values that tests keep in
// their testdata directories.
package vectors

import (
	"bytes"
	"encoding/csv"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// A Row is one line of a file. Its methods fail the test on a column that is
// missing or malformed.
type Row struct {
	t             testing.TB
	header, cells []string
}

// Read returns the rows below the header line of the file at path.
func Read(t testing.TB, path string) []Row {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	lines, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	require.NoError(t, err)
	require.NotEmpty(t, lines, "%s has no header", path)
	var rows []Row
	for _, cells := range lines[1:] {
		rows = append(rows, Row{t, lines[0], cells})
	}
	return rows
}

// Text returns a column as it is written.
func (r Row) Text(column string) string {
	r.t.Helper()
	i := slices.Index(r.header, column)
	require.NotEqual(r.t, -1, i, "no column %q", column)
	return r.cells[i]
}

// Int64 returns a column that holds a decimal number, or a hexadecimal one
// after 0x.
func (r Row) Int64(column string) int64 {
	r.t.Helper()
	n, err := strconv.ParseInt(r.Text(column), 0, 64)
	require.NoError(r.t, err, "column %q", column)
	return n
}

// Int is Int64 for values that fit in 32 bits.
func (r Row) Int(column string) int {
	r.t.Helper()
	return int(r.Int64(column))
}
