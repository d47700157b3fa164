package tidflow

import (
	"math"
	"math/bits"
)

// mulDiv returns a × b × c / d rounded down, and whether that is exact. It
// saturates at math.MaxInt64. No argument is negative, and c and d are not 0.
func mulDiv(a, b, c, d int64) (quotient int64, exact bool) {
	// The product has three words: top, high and low.
	high, low := bits.Mul64(uint64(a), uint64(b))
	top, high := bits.Mul64(high, uint64(c))
	carry, low := bits.Mul64(low, uint64(c))
	high, carry = bits.Add64(high, carry, 0)
	if top|carry != 0 || high >= uint64(d) {
		return math.MaxInt64, false
	}
	q, remainder := bits.Div64(high, low, uint64(d))
	return int64(min(q, math.MaxInt64)), remainder == 0 && q <= math.MaxInt64
}
