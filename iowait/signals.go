package iowait

import "sync"

// signals holds the Ready functions that fell due under a Pool's lock, until it
// is unlocked. They cannot be chained through their requests, which by then may
// be waiting again.
type signals struct {
	one  func()    // if there is only one
	many *[]func() // from signalLists
}

var signalLists = sync.Pool{New: func() any { return new([]func()) }}

func (s *signals) add(f func()) {
	switch {
	case f == nil:
	case s.one == nil:
		s.one = f
	case s.many == nil:
		s.many = signalLists.Get().(*[]func())
		*s.many = append(*s.many, s.one, f)
	default:
		*s.many = append(*s.many, f)
	}
}

// send calls the functions, of which there is at least one, in order.
func (s signals) send() {
	if s.many == nil {
		s.one()
		return
	}
	callAll(*s.many)
	clear(*s.many)
	*s.many = (*s.many)[:0]
	signalLists.Put(s.many)
}

// callAll calls every function, even if some panic or exit the goroutine.
func callAll(fs []func()) {
	defer func() {
		if len(fs) > 0 {
			callAll(fs)
		}
	}()
	for len(fs) > 0 {
		f := fs[0]
		fs = fs[1:]
		f()
	}
}
