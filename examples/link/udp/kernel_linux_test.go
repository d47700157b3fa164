package udp

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestBurstThatTheKernelRefusesGoesAsPlainDatagrams(t *testing.T) {
	from, to := listen(t, Config{}), listen(t, Config{})
	if !from.offload {
		t.Skip("this kernel has no GSO")
	}
	in := start(t, to)
	burst := func() {
		copy(from.Next(to.Addr(), 3), "one")
		copy(from.Next(to.Addr(), 3), "two")
		require.NoError(t, from.Flush())
		require.Equal(t, "one two", string(<-in)+" "+string(<-in))
		require.EqualValues(t, 1, from.Offloaded())
	}
	burst()
	require.NoError(t, from.raw.Control(func(fd uintptr) { // GSO needs UDP checksums
		require.NoError(t, unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_NO_CHECK, 1))
	}))
	burst()
}
