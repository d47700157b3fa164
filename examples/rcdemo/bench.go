package main

import (
	"context"
	"fmt"
	"time"

	"github.com/sendpath/sendpath/counters"
	"github.com/sendpath/sendpath/examples/loopback"
)

func benchCommand(ctx context.Context, args []string, out *printer) error {
	var cfg loopback.Config
	c := newCommand("bench", "Sends from memory to memory over loopback UDP, and counts the payload delivered. A MB is 10^6 bytes.")
	c.linkFlags(&cfg, 1)
	ping := c.Bool("ping", false, "time reliable 64-byte round trips beside the bulk flows")
	duration := c.Duration("duration", 2*time.Second, "send for `D`, such as 500ms or 10s")
	if err := c.parse(args, out); err != nil {
		return err
	}
	if *duration <= 0 {
		return usageError(fmt.Sprintf("-duration is %v, want more than 0", *duration))
	}
	r, err := loopback.Bench(ctx, cfg, *duration, *ping)
	if err != nil {
		return err
	}

	p99 := float64(r.P99) / float64(time.Microsecond)
	if c.json {
		return printJSON(out, struct {
			MBPerS   float64           `json:"mb_per_s"`
			Jain     float64           `json:"jain"`
			P99      float64           `json:"p99_us"`
			Counters counters.Snapshot `json:"counters"`
		}{r.MBPerS, r.Jain, p99, r.Counters})
	}
	out.paragraph("", fmt.Sprintf("%.0f MB/s delivered. Fairness %.4f (Jain's index; 1 is equal shares).", r.MBPerS, r.Jain))
	if *ping {
		out.paragraph("", fmt.Sprintf("99%% of round trips took at most %.0f us.", p99))
	}
	out.counters(r.Counters)
	return nil
}
