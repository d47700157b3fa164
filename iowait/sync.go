//go:build !interleave

package iowait

import (
	"sync"
	"sync/atomic"
)

// These are all the means by which a Pool's callers meet. Under the interleave
// build tag the tests supply their own, to run the Pool in every order.
type (
	mutex       = sync.Mutex
	atomicWord  = atomic.Uint64
	atomicOwner = atomic.Pointer[Pool]
	spares      = sync.Pool
)

// minCrowd is the shortest queue in which a watch saves more than it costs.
const minCrowd = 8

// A bell wakes one goroutine. It remembers a ring that nobody waited for.
type bell chan struct{}

func newBell() bell { return make(bell, 1) }

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// wait returns once b has rung or done is closed.
func (b bell) wait(done <-chan struct{}) {
	if done == nil {
		<-b
		return
	}
	select {
	case <-b:
	case <-done:
	}
}
