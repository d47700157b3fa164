package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/sendpath/sendpath/examples/driver"
	"github.com/sendpath/sendpath/examples/loopback"
)

// A usageError is a mistake in the arguments.
type usageError string

func (e usageError) Error() string { return string(e) }

// A command is a subcommand's flags and help.
type command struct {
	*flag.FlagSet
	about    string
	operands []string
	json     bool
}

func newCommand(name, about string, operands ...string) *command {
	c := &command{FlagSet: flag.NewFlagSet(name, flag.ContinueOnError), about: about, operands: operands}
	c.SetOutput(io.Discard)
	c.BoolVar(&c.json, "json", false, "print the result as JSON")
	return c
}

// parse reads args. For -h it prints the help and returns [flag.ErrHelp].
func (c *command) parse(args []string, out *printer) error {
	synopsis := strings.Join(append([]string{"rcdemo", c.Name(), "[flags]"}, c.operands...), " ")
	switch err := c.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		out.printf("Usage: %s\n\n", synopsis)
		out.paragraph("", c.about)
		out.printf("\n")
		c.SetOutput(out)
		c.PrintDefaults()
		return err
	case err != nil:
		return usageError(err.Error())
	case strings.HasPrefix(c.Arg(len(c.operands)), "-"):
		return usageError(fmt.Sprintf("%q comes too late, want flags first: %s", c.Arg(len(c.operands)), synopsis))
	case c.NArg() != len(c.operands):
		return usageError(fmt.Sprintf("got the arguments %q, want: %s", c.Args(), synopsis))
	}
	return nil
}

// linkFlags declares the flags that copy and bench share.
func (c *command) linkFlags(cfg *loopback.Config, conns int) {
	cfg.Conns, cfg.MTU = conns, 1024
	c.Func("conns", fmt.Sprintf("use `N` connections (default %d)", conns), func(s string) (err error) {
		if cfg.Conns, err = strconv.Atoi(s); err != nil || cfg.Conns < 1 || cfg.Conns > loopback.MaxConns {
			return fmt.Errorf("want 1 to %d", loopback.MaxConns)
		}
		return nil
	})
	c.Func("mtu", "put `N` bytes in a packet: a power of two from 256 to 8192 (default 1024)", func(s string) (err error) {
		if cfg.MTU, err = strconv.Atoi(s); err != nil || !driver.ValidMTU(cfg.MTU) {
			return errors.New("want 256, 512, 1024, 2048, 4096 or 8192")
		}
		return nil
	})
	c.fraction(&cfg.Faults.Loss, "loss", "drop")
	c.Uint64Var(&cfg.Faults.Seed, "seed", 1, "seed the choice of faulty packets with `N`")
	c.BoolVar(&cfg.Selective, "selective", false, "resend only lost packets, with timeouts from the round trip")
	c.BoolVar(&cfg.NoOffload, "no-offload", false, "make a system call for each packet (no GSO or GRO)")
}

func (c *command) fraction(p *float64, name, verb string) {
	c.Func(name, verb+" the fraction `P` of packets, in both directions", func(s string) (err error) {
		if *p, err = strconv.ParseFloat(s, 64); err != nil || !(*p >= 0 && *p <= 1) {
			return errors.New("want a fraction from 0 to 1, such as 0.01 for 1%")
		}
		return nil
	})
}
