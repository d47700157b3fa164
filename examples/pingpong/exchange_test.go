package main

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRecordsAreIbvRcPingpongs(t *testing.T) {
	for record, id := range map[string]identity{
		"0000:000011:fffc19:fd000000000000000000000000000001\x00": {netip.MustParseAddrPort("[fd00::1]:4791"), 17, 1<<24 - 999},
		"c350:000002:000000:00000000000000000000ffff7f000001\x00": {netip.MustParseAddrPort("127.0.0.1:50000"), 2, 0},
	} {
		require.Equal(t, record, id.record())
		got, err := readIdentity(strings.NewReader(record))
		require.NoError(t, err)
		require.Equal(t, id, got)
	}
}

func TestBadRecordsAreRefused(t *testing.T) {
	for record, want := range map[string]string{
		"0000:000011:fffc19:fd00":                                 "unexpected EOF",
		"0000:000011:fffc19:fd0000000000000000000000000001\x00  ": "want LID:QPN:PSN:GID",
		"0000:000011:1fffc19:d000000000000000000000000000001\x00": "want LID:QPN:PSN:GID",
		strings.Repeat("?", recordSize):                           "want LID:QPN:PSN:GID",
		"0001:000011:fffc19:00000000000000000000000000000000\x00": "-g flag",
	} {
		_, err := readIdentity(strings.NewReader(record))
		require.ErrorContains(t, err, want, "%q", record)
	}
}
