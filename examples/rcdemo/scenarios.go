package main

import (
	"fmt"

	"github.com/sendpath/sendpath/examples/internal/scenario"
)

func scenariosCommand(args []string, out *printer) error {
	c := newCommand("scenarios", "Runs the driver on a simulated network, without and with each of five fixes.")
	seed := c.Uint64("seed", 1, "vary the network with `N`; the same seed gives the same output")
	if err := c.parse(args, out); err != nil {
		return err
	}
	results, err := scenario.Run(*seed)
	if err != nil {
		return err
	}
	if c.json {
		return printJSON(out, map[string][]scenario.Result{"scenarios": results})
	}
	out.paragraph("", "Five ways a network sender fails, without and with each fix. Shorter is better.")
	out.printf("\n")
	for _, r := range results {
		out.paragraph("", fmt.Sprintf("%s: %s (%s)", r.Package, r.Failure, r.Metric))
		out.bar("without", r.Without, max(r.Without, r.With))
		out.bar("with", r.With, max(r.Without, r.With))
	}
	return nil
}
