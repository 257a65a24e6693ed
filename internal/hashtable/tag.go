package hashtable

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"

	"github.com/cleave/cleave/internal/view"
)

// A slot holds a key's tag in low and high. The tag of a short key is its bytes, with its length plus
// one in the top byte of high; that of a long key is its hash, and longKey. High is zero in an empty slot.
type slot struct {
	low      uint64
	high, id uint32
}

const (
	shortBytes = 11
	longKey    = 0xFF << 24
)

// Random seeds keep any prepared input from colliding. Ids do not depend on them.
var (
	longSeed          = maphash.MakeSeed()
	lowSeed, highSeed = rand.Uint64(), rand.Uint64()
)

func tagOf(key string) (low uint64, high uint32) {
	if len(key) > shortBytes {
		return maphash.String(longSeed, key), longKey
	}
	return view.Load(key), uint32(view.Load(key[min(len(key), 8):])) | shortTags[len(key)].length
}

// shortTags turns the bytes at the start of a short key into its tag, given its length.
var shortTags = func() (tags [shortBytes + 1]struct {
	keepLow          uint64
	keepHigh, length uint32
}) {
	for n := range tags {
		tags[n].keepLow, tags[n].keepHigh, tags[n].length = 1<<(8*n)-1, 1<<(8*max(n-8, 0))-1, uint32(n+1)<<24
	}
	return tags
}()

func hash(low uint64, high uint32) uint64 {
	upper, lower := bits.Mul64(low^lowSeed, uint64(high)^highSeed)
	return (upper ^ lower) * 0x9E3779B97F4A7C15
}

// tag computes tags and hashes, and returns the indexes of the long keys.
func (b *batch) tag(keys []string) (long []uint8) {
	long = b.long[:0]
	for _, i := range b.tagShort(keys) {
		low, high := tagOf(keys[i])
		b.low[i], b.high[i], b.hash[i] = low, high, hash(low, high)
		if high == longKey {
			long = append(long, i)
		}
	}
	return long
}

// tagShort tags the keys that need no function call, and returns the indexes of the others.
func (b *batch) tagShort(keys []string) []uint8 {
	n := 0
	for i, key := range keys[:min(len(keys), batchKeys)] {
		if len(key) > 0 && len(key) <= shortBytes {
			if low, more, ok := view.Peek(key); ok {
				tag := &shortTags[len(key)]
				low, high := low&tag.keepLow, uint32(more)&tag.keepHigh|tag.length
				b.low[i], b.high[i], b.hash[i] = low, high, hash(low, high)
				continue
			}
		}
		b.open[uint8(n)] = uint8(i)
		n++
	}
	return b.open[:n]
}
