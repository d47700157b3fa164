// Package scenario reproduces the five failures that sendpath prevents, in the
// model driver on a simulated network.
package scenario

import (
	"fmt"
	"time"

	"github.com/sendpath/sendpath/examples/driver"
	"github.com/sendpath/sendpath/examples/link/sim"
)

// A Result is one failure, measured without and with its fix. Lower is better.
type Result struct {
	Package string `json:"package"`
	Failure string `json:"-"`
	Metric  string `json:"metric"`
	Without int64  `json:"without"`
	With    int64  `json:"with"`
}

// A scenario is a workload, and the one change that takes its fix away.
type scenario struct {
	Result
	network sim.Config
	config  driver.Config
	unfix   func(*driver.Config)
	measure func(*rig) int64
}

const (
	gigabit = 1e9
	// unbounded takes the device's limit on bytes in flight out of a scenario,
	// as on a fabric that queues what it cannot carry at once.
	unbounded = 1 << 30
)

var scenarios = []scenario{{
	Result:  Result{Package: "iowait", Failure: "the first sender woken takes every buffer", Metric: "connections lost"},
	network: sim.Config{Rate: gigabit},
	config:  driver.Config{InFlight: 64 << 10, Attempts: 4, Backoff: 1, Flaws: driver.Flaws{ArmOnPost: true}},
	unfix:   func(c *driver.Config) { c.Flaws.LosePlace = true },
	measure: func(r *rig) int64 {
		data := make([]byte, 4<<20)
		for range 10 { // twice the number that the driver wakes at a time
			r.send(r.connect(1024), data)
		}
		r.run()
		return r.failed
	},
}, {
	Result:  Result{Package: "psncredit", Failure: "a sender runs far ahead of its receiver", Metric: "false timeouts"},
	network: sim.Config{Rate: gigabit},
	config:  driver.Config{InFlight: unbounded, Timeout: 40 * time.Millisecond, Backoff: 1},
	unfix:   func(c *driver.Config) { c.Credit = driver.MaxCredit },
	measure: func(r *rig) int64 {
		data := make([]byte, 16<<20)
		for range 2 {
			r.send(r.connect(1024), data)
			r.network.Run(time.Millisecond, nil)
		}
		r.run()
		return r.count("RcTimeOut")
	},
}, {
	Result:  Result{Package: "sendloop", Failure: "one busy connection keeps the CPU", Metric: "microseconds another waits"},
	network: sim.Config{Rate: 100 * gigabit, SendCost: time.Microsecond},
	config:  driver.Config{InFlight: unbounded, Credit: 1 << 14, Timeout: 100 * time.Millisecond},
	unfix:   func(c *driver.Config) { c.Slice = 5 * time.Second },
	measure: func(r *rig) int64 {
		r.send(r.connect(1024), make([]byte, 16<<20))
		small := r.connect(1024)
		r.send(small, make([]byte, 64))
		r.run()
		return small.arrived.Microseconds()
	},
}, {
	Result:  Result{Package: "rctimer", Failure: "a timeout set for 10 connections meets 2,000", Metric: "false timeouts"},
	network: sim.Config{Rate: gigabit},
	config:  driver.Config{InFlight: unbounded, Timeout: 10 * time.Millisecond},
	unfix:   func(c *driver.Config) { c.Flaws.IgnoreLoad = true },
	measure: func(r *rig) int64 {
		data := make([]byte, 4096)
		for range 2000 {
			r.send(r.connect(1024), data)
		}
		r.run()
		return r.count("RcTimeOut")
	},
}, {
	Result:  Result{Package: "tidflow", Failure: `"retry later" names too short a wait`, Metric: "requests turned away"},
	network: sim.Config{Rate: 100 * gigabit},
	config:  driver.Config{InFlight: 1 << 20, Flows: 1, LinkRate: 100 * gigabit},
	unfix:   func(c *driver.Config) { c.Flaws.AssumeMTU4096 = true },
	measure: func(r *rig) int64 {
		data := make([]byte, 16<<20) // all that a flow carries in one go at this MTU
		r.region = make([]byte, len(data))
		for range 16 {
			r.write(r.connect(8192), data)
		}
		r.run()
		return r.count("RnrNak")
	},
}}

// Run measures each scenario without and with its fix. The seed picks the
// network's delay and the sequence numbers, and alone decides the results.
func Run(seed uint64) ([]Result, error) {
	var results []Result
	for _, s := range scenarios {
		var err error
		if s.With, err = s.play(seed); err != nil {
			return nil, err
		}
		s.unfix(&s.config)
		if s.Without, err = s.play(seed); err != nil {
			return nil, err
		}
		results = append(results, s.Result)
	}
	return results, nil
}

func (s scenario) play(seed uint64) (n int64, err error) {
	r, err := newRig(s.network, s.config, seed)
	if err == nil {
		n = s.measure(r)
		err = r.err
	}
	if err != nil {
		return 0, fmt.Errorf("scenario %s: %w", s.Package, err)
	}
	return n, nil
}
