package main

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTwoCommandsPlayOnLoopback(t *testing.T) {
	const flags = "-iters 20 -size 2501 -psn 16777200 -linger 100ms "
	server, err := parse(strings.Fields(flags+"-listen 127.0.0.1:0"), io.Discard)
	require.NoError(t, err)
	pipe, serverOut := io.Pipe()
	go func() { serverOut.CloseWithError(run(server, serverOut)) }()
	lines := bufio.NewReader(pipe)
	first, err := lines.ReadString('\n')
	require.NoError(t, err)

	client, err := parse(strings.Fields(flags+strings.TrimPrefix(first, "listening on")), io.Discard)
	require.NoError(t, err)
	var clientOut strings.Builder
	done := make(chan error, 1)
	go func() { done <- run(client, &clientOut) }()

	rest, err := io.ReadAll(lines)
	require.NoError(t, err)
	require.NoError(t, <-done)
	for _, out := range []string{string(rest), clientOut.String()} {
		require.Contains(t, out, "20 messages of 2501 bytes received")
		require.Regexp(t, `RcDelivered +60\n`, out)
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	for args, want := range map[string]string{
		"-size -1":           "-size is -1",
		"-mtu 1500":          "-mtu is 1500",
		"-iters 0":           "-iters is 0",
		"-psn 16777216":      "-psn is 16777216",
		"-linger -1s":        "-linger is -1s",
		"-addr nowhere":      "-addr",
		"127.0.0.1:1 -iters": `unexpected argument "-iters"`,
	} {
		var stderr strings.Builder
		_, err := parse(strings.Fields(args), &stderr)
		require.ErrorContains(t, err, want)
		require.Contains(t, stderr.String(), want)
	}
}
