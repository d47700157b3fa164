package iowait

import (
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
)

// A counted request counts its Ready calls.
type counted struct {
	Request
	readies int
}

func newCounted() *counted {
	r := new(counted)
	r.Ready = func() { r.readies++ }
	return r
}

// queue polls for n, and requires that r is left waiting.
func (r *counted) queue(t testing.TB, p *Pool, n int) {
	if got, err := p.Poll(&r.Request, n); got != 0 || err != nil {
		t.Fatalf("Poll gave %d, %v; want it to wait", got, err)
	}
}

// collects polls, and requires a grant of n.
func (r *counted) collects(t testing.TB, p *Pool, n int) {
	if got, err := p.Poll(&r.Request, 1); got != n || err != nil {
		t.Fatalf("Poll gave %d, %v; want %d", got, err, n)
	}
}

// queued returns n requests that wait in p for one unit each.
func queued(t testing.TB, p *Pool, n int) []*counted {
	requests := make([]*counted, n)
	for i := range requests {
		requests[i] = newCounted()
		requests[i].queue(t, p, 1)
	}
	return requests
}

func underRace() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// million is a tenth of that under the race detector, which is ten times slower.
func million() int {
	if underRace() {
		return 100_000
	}
	return 1_000_000
}

func skipIfSparesAreDropped(t *testing.T) {
	if underRace() {
		t.Skip("under the race detector, sync.Pool drops items at random")
	}
}

func TestPollingAgainKeepsThePlaceAndTheFirstCount(t *testing.T) {
	p, first, second := fullPool(t, 5, 0), newCounted(), newCounted()
	first.queue(t, p, 3)
	second.queue(t, p, 1)
	first.queue(t, p, 99)
	p.Release(3)
	require.Equal(t, []int{1, 0}, []int{first.readies, second.readies})
	first.collects(t, p, 3)
}

func TestRequestAtTheHeadIsGrantedAsSoonAsItFits(t *testing.T) {
	p := fullPool(t, 1, 16)
	r := queued(t, p, 1)[0]
	p.Release(1)
	require.False(t, p.TryAcquire(1))
	r.collects(t, p, 1)
}

func TestCancelGivesBackAnUncollectedGrant(t *testing.T) {
	p := fullPool(t, 1, 0)
	rs := queued(t, p, 2)
	p.Release(1)
	p.Cancel(&rs[0].Request)
	p.Cancel(&rs[0].Request)
	rs[1].collects(t, p, 1)
	require.Equal(t, 1, p.Stats().Held)
	rs[0].collects(t, newPool(t, 1, 0), 1)
}

func TestCancelForgetsAnUncollectedError(t *testing.T) {
	p := fullPool(t, 1, 0)
	r := queued(t, p, 1)[0]
	p.SetCapacity(0)
	p.Cancel(&r.Request)
	p.SetCapacity(1)
	r.queue(t, p, 1)
	p.Release(1)
	r.collects(t, p, 1)
	require.Equal(t, 2, r.readies)
}

func TestReadyMayBeNil(t *testing.T) {
	p, r := fullPool(t, 3, 0), new(counted)
	queued(t, p, 2)
	r.queue(t, p, 1)
	p.Release(3)
	r.collects(t, p, 1)
}

func TestReadyRunsInOrderOutsideTheLock(t *testing.T) {
	p := fullPool(t, 3, 0)
	var order []int
	for i := range 3 {
		r := new(counted)
		r.Ready = func() {
			var wg sync.WaitGroup
			wg.Go(func() { p.Stats() })
			wg.Wait()
			order = append(order, i)
		}
		r.queue(t, p, 1)
	}
	p.Release(3)
	require.Equal(t, []int{0, 1, 2}, order)
}

func TestPanicInReadyLosesNoOtherSignal(t *testing.T) {
	const n = 5
	for name, cause := range map[string]func(*Pool){
		"Release":     func(p *Pool) { p.Release(n) },
		"SetCapacity": func(p *Pool) { p.SetCapacity(2 * n) },
		"Close":       (*Pool).Close,
	} {
		for _, fault := range []struct {
			f         func()
			recovered any
		}{{func() { panic("broken") }, "broken"}, {runtime.Goexit, nil}} {
			for broken := 1; broken < 1<<n; broken++ { // every subset
				p, requests := fullPool(t, n, 0), make([]counted, n)
				for i := range requests {
					requests[i].Ready = func() {
						if requests[i].readies++; broken>>i&1 == 1 {
							fault.f()
						}
					}
					requests[i].queue(t, p, 1)
				}
				ended := make(chan any, 2)
				go func() {
					defer func() { ended <- recover() }()
					cause(p)
					ended <- "it returned"
				}()
				require.Equal(t, fault.recovered, <-ended, name)
				require.Zero(t, p.Stats().Waiting, name)
				for i := range requests {
					require.Equal(t, 1, requests[i].readies, name)
				}
			}
		}
	}
}

func TestMillionRequestsAreServedInOrder(t *testing.T) {
	n := million()
	require.LessOrEqual(t, int(unsafe.Sizeof(Request{})), 128)
	p, requests := fullPool(t, n, 0), make([]counted, n)
	readies := 0
	ready := func() { readies++ }
	require.Zero(t, testing.AllocsPerRun(1, func() {
		for i := range requests {
			requests[i].Ready = ready
			requests[i].queue(t, p, 1)
		}
		for i := range requests {
			p.Release(1)
			requests[i].collects(t, p, 1)
		}
	}))
	require.Equal(t, 2*n, readies, "AllocsPerRun also warms up")
}

func TestWakingManyDoesNotAllocate(t *testing.T) {
	skipIfSparesAreDropped(t)
	p := fullPool(t, 100, 0)
	requests := queued(t, p, 100)
	require.Zero(t, testing.AllocsPerRun(100, func() {
		p.Release(100)
		for _, r := range requests {
			r.collects(t, p, 1)
			r.queue(t, p, 1)
		}
	}))
}
