package tidflow

import (
	"math"
	"math/bits"
)

// mulDiv returns a × b × c / d rounded down, and whether that is exact. It
// saturates at math.MaxUint64.
func mulDiv(a, b, c, d uint64) (quotient uint64, exact bool) {
	// The product has three words: top, high and low.
	high, low := bits.Mul64(a, b)
	top, high := bits.Mul64(high, c)
	carry, low := bits.Mul64(low, c)
	high, carry = bits.Add64(high, carry, 0)
	if top|carry != 0 || high >= d {
		return math.MaxUint64, false
	}
	quotient, remainder := bits.Div64(high, low, d)
	return quotient, remainder == 0
}
