// Rcdemo runs the model driver: it shows the five failures that sendpath
// prevents, copies a file over loopback UDP, and measures throughput.
//
// Usage:
//
//	rcdemo
//	rcdemo scenarios [flags]
//	rcdemo copy [flags] SRC DST
//	rcdemo bench [flags]
//
// Each command takes -h. The exit status is 1 for a failure, 2 for a mistake in
// the arguments and 130 after an interrupt.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
)

const usage = `Rcdemo runs sendpath's model driver.

Usage:
  rcdemo                       the tour
  rcdemo scenarios             five failures, fixed
  rcdemo copy SRC DST          copy a file over UDP
  rcdemo bench                 measure throughput

Run "rcdemo COMMAND -h" for its flags.
`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second interrupt does not wait for the clean-up
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// run carries out a command line and returns the exit status.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	out := newPrinter(stdout)
	err := dispatch(ctx, args, out, newPrinter(stderr))
	if err == nil || errors.Is(err, flag.ErrHelp) {
		if err = out.err; err == nil {
			return 0
		}
	}
	status := 1
	if ctx.Err() != nil {
		status, err = 130, errors.New("interrupted")
	} else if errors.As(err, new(usageError)) {
		status = 2
	}
	_, _ = fmt.Fprintln(stderr, "rcdemo:", strings.ReplaceAll(err.Error(), "\n", `\n`))
	return status
}

func dispatch(ctx context.Context, args []string, out, status *printer) error {
	if len(args) == 0 {
		return tour(ctx, out)
	}
	switch args[0] {
	case "scenarios":
		return scenariosCommand(args[1:], out)
	case "copy":
		return copyCommand(ctx, args[1:], out, status)
	case "bench":
		return benchCommand(ctx, args[1:], out)
	case "help", "-h", "-help", "--help":
		out.printf("%s", usage)
		return nil
	}
	return usageError(fmt.Sprintf("unknown command %q: want scenarios, copy or bench", args[0]))
}
