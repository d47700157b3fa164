package iowait

// A tally holds a Pool's counts in one word, so that a call with nobody to wake
// needs no lock. From the lowest bit up, its fields are the free units, the held
// units, and a limit: 0 for none, or else 1 more than the number of takes left.
//
// A zero tally is shut. It shows nothing to take and nothing to give back, which
// sends every call to the lock.
type tally struct{ word atomicWord }

const (
	heldShift  = 29
	limitShift = 2 * heldShift
	maxTally   = 1<<heldShift - 1 // of either count
	maxTakes   = 1<<(64-limitShift) - 2
	unlimited  = -1

	takeOne  = 1<<heldShift - 1 // added, it turns a free unit into a held one
	limitOne = 1 << limitShift
)

// open sets the counts and allows so many takes: at most maxTakes, or unlimited.
func (t *tally) open(free, held, takes int) {
	t.word.Store(uint64(free) | uint64(held)<<heldShift | uint64(takes+1)<<limitShift)
}

// shut returns the held units and, if takes were limited, how many were left.
func (t *tally) shut() (held, takes int) {
	w := t.word.Swap(0)
	return int(w >> heldShift & maxTally), max(int(w>>limitShift)-1, 0)
}

// take takes n units if n is positive and the tally allows it.
func (t *tally) take(n int) bool {
	for {
		w := t.word.Load()
		if uint64(n)-1 >= w&maxTally {
			return false
		}
		next := w + uint64(n)*takeOne
		if w >= limitOne {
			if next -= limitOne; next < limitOne {
				return false
			}
		}
		if t.word.CompareAndSwap(w, next) {
			return true
		}
	}
}

// give gives back n units if n is positive and the tally shows as many held.
func (t *tally) give(n int) bool {
	for {
		w := t.word.Load()
		if uint64(n)-1 >= w>>heldShift&maxTally {
			return false
		}
		if t.word.CompareAndSwap(w, w-uint64(n)*takeOne) {
			return true
		}
	}
}
