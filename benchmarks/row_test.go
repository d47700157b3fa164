package main

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryRowRuns(t *testing.T) {
	require.NoError(t, flag.Set("test.benchtime", "1x"))
	for _, r := range rows {
		t.Run(r.name, func(t *testing.T) {
			_, err := compare(r, 1)
			require.NoError(t, err)
		})
	}
}

func BenchmarkRows(b *testing.B) {
	for _, r := range rows {
		b.Run(r.name, func(b *testing.B) {
			for _, side := range r.sides() {
				b.Run(side.name, side.run)
			}
		})
	}
}
