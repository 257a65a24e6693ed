package sortkey

import (
	"encoding/binary"
	"math/bits"

	"github.com/cleave/cleave/internal/view"
)

// SharedPrefix returns the number of bytes with which a and b both start.
func SharedPrefix(a, b string) int {
	const stride = 128 // long enough for a vectorized comparison to repay its call
	n, i := min(len(a), len(b)), 0
	for i+stride <= n && a[i:i+stride] == b[i:i+stride] {
		i += stride
	}
	x, y := view.Bytes(a), view.Bytes(b)
	for ; i+8 <= n; i += 8 {
		if diff := binary.LittleEndian.Uint64(x[i:i+8]) ^ binary.LittleEndian.Uint64(y[i:i+8]); diff != 0 {
			return i + bits.TrailingZeros64(diff)/8
		}
	}
	return min(n, i+bits.TrailingZeros64(view.Load(a[i:])^view.Load(b[i:]))/8)
}
