package ranges

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
)

// draws is one task's stream of random weights.
type draws struct{ rand *rand.Rand }

// newDraws keys a cipher with seed and task, so that even neighboring pairs give unrelated streams.
func newDraws(seed, task uint64) draws {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	binary.LittleEndian.PutUint64(key[8:], task)
	return draws{rand.New(rand.NewChaCha8(key))}
}

// weightAbove returns a weight that is known to exceed threshold.
func (d draws) weightAbove(threshold float64) float64 {
	const belowOne = 1 - 1.0/(1<<53)
	// The conversion forbids a fused multiply-add, which only some machines would do.
	return min(threshold+float64((1-threshold)*d.rand.Float64()), belowOne)
}

// runBelow returns how many weights in a row fail to exceed threshold.
func (d draws) runBelow(threshold float64) int64 {
	if threshold == 0 {
		return 0
	}
	return int64(min(d.rand.ExpFloat64()/-math.Log(threshold), 1<<62))
}
