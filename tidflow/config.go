package tidflow

import (
	"cmp"
	"fmt"
	"math"
	"time"
)

// A Config describes a [Table]. A zero field means the default.
type Config struct {
	Flows       int   // how many claims can hold a flow at once; default 32
	FlowPackets int   // sequence numbers in one generation of a flow; default 2048
	SegmentSize int   // bytes in a segment, the unit of Weight; default 256 KiB
	LinkRate    int64 // bits per second; 0 means unknown, and hints are then learned

	// Now returns the time since any fixed origin. It is read only when
	// LinkRate is 0, and must not call the table. The default is the monotonic
	// clock.
	Now func() time.Duration
}

// Weight returns how many segments a flow carries before it is recycled, on a
// connection with the given MTU: FlowPackets × mtu / SegmentSize, rounded down,
// and at least 1.
func (c Config) Weight(mtu int) int {
	c = c.withDefaults()
	if min(mtu, c.FlowPackets, c.SegmentSize) < 1 {
		return 1
	}
	weight, _ := mulDiv(uint64(c.FlowPackets), uint64(mtu), 1, uint64(c.SegmentSize))
	return int(min(max(weight, 1), math.MaxInt))
}

func (c Config) withDefaults() Config {
	c.Flows = cmp.Or(c.Flows, 32)
	c.FlowPackets = cmp.Or(c.FlowPackets, 2048)
	c.SegmentSize = cmp.Or(c.SegmentSize, 256<<10)
	return c
}

func (c Config) validate() error {
	return cmp.Or(
		atLeastZero("Flows", int64(c.Flows)),
		atLeastZero("FlowPackets", int64(c.FlowPackets)),
		atLeastZero("SegmentSize", int64(c.SegmentSize)),
		atLeastZero("LinkRate", c.LinkRate),
	)
}

func atLeastZero(field string, v int64) error {
	if v < 0 {
		return fmt.Errorf("tidflow: Config.%s is %d, want at least 0", field, v)
	}
	return nil
}
