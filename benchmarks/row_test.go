package main

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryRowRuns(t *testing.T) {
	for _, r := range rows {
		t.Run(r.name, func(t *testing.T) {
			once := func(benchtime string) error {
				require.NoError(t, flag.Set("test.benchtime", benchtime))
				_, err := compare(r, 1)
				return err
			}
			err := once("1x")
			if err != nil && r.unit != nsPerOp { // a slow machine may deliver nothing in so short a run
				err = once("500ms")
			}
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
