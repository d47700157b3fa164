package sim

import (
	"hash/maphash"
	"unsafe"
)

// A region is a variable that threads share. It keeps its address from run to
// run, so equal bytes mean equal state, pointers included.
type region struct {
	bytes   []byte
	restore func()
}

var (
	regions []region
	seed    = maphash.MakeSeed()
)

// Share declares that threads share *p, and returns p. Every run starts with the
// value that *p had at the end of the set-up.
func Share[T any](p *T) *T {
	var initial *T
	regions = append(regions, region{
		bytes: unsafe.Slice((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p)),
		restore: func() {
			if initial == nil {
				initial = new(T)
				*initial = *p
			}
			*p = *initial
		},
	})
	return p
}

// hashFrom hashes a shared variable from p to its end.
func hashFrom[T any](p *T) uint64 {
	for _, r := range regions {
		if i := uintptr(unsafe.Pointer(p)) - uintptr(unsafe.Pointer(&r.bytes[0])); i < uintptr(len(r.bytes)) {
			return maphash.Bytes(seed, r.bytes[i:])
		}
	}
	panic("sim: a step on a variable that was not given to Share")
}

// state hashes all shared memory and all that each thread remembers.
func state() (h uint64) {
	for _, r := range regions {
		h = mix(h, maphash.Bytes(seed, r.bytes))
	}
	for _, t := range threads {
		h += mix(maphash.String(seed, t.name), t.memory)
	}
	return h
}

func mix(a, b uint64) uint64 { return maphash.Comparable(seed, [2]uint64{a, b}) }
