package rctimer

import (
	"fmt"
	"slices"
	"time"
)

// AckTimeout decodes InfiniBand's local ACK timeout: 4.096 µs << code for the
// codes 1 to 31, and [Never] for code 0. Any other code is an error.
func AckTimeout(code int) (time.Duration, error) {
	switch {
	case code < 0 || code > 31:
		return 0, fmt.Errorf("rctimer: ACK timeout code is %d, want 0 to 31", code)
	case code == 0:
		return Never, nil
	}
	return 4096 * time.Nanosecond << code, nil
}

const us = time.Microsecond

// rnrDelays is indexed by code. It ascends from code 1.
var rnrDelays = [32]time.Duration{
	655360 * us, 10 * us, 20 * us, 30 * us, 40 * us, 60 * us, 80 * us, 120 * us,
	160 * us, 240 * us, 320 * us, 480 * us, 640 * us, 960 * us, 1280 * us, 1920 * us,
	2560 * us, 3840 * us, 5120 * us, 7680 * us, 10240 * us, 15360 * us, 20480 * us, 30720 * us,
	40960 * us, 61440 * us, 81920 * us, 122880 * us, 163840 * us, 245760 * us, 327680 * us, 491520 * us,
}

// RNRDelay returns the wait that an InfiniBand "receiver not ready" NAK asks
// for. Only the low five bits of code count. Codes 1 to 31 rise from 10 µs to
// 491.52 ms, and code 0 is the longest, 655.36 ms.
func RNRDelay(code uint8) time.Duration {
	return rnrDelays[code%32]
}

// RNRCode returns the code with the shortest [RNRDelay] that is at least d. If
// d is longer than all of them it returns 0, the longest.
func RNRCode(d time.Duration) uint8 {
	i, _ := slices.BinarySearch(rnrDelays[1:], d)
	return uint8(i+1) % 32
}
