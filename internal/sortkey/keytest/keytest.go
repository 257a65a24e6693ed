// Package keytest generates keys for the tests and benchmarks of the kernels.
package keytest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/cleave/cleave/internal/sortkey"
)

// A Shape is a kind of input.
type Shape struct {
	Name string
	make func(r *rand.Rand, n int) []string
}

// Keys returns n keys, or fewer if they are huge. The same seed gives the same keys.
// They lie one after another in memory, as the keys of a batch do.
func (s Shape) Keys(seed uint64, n int) []string {
	keys := s.make(rand.New(rand.NewPCG(seed, 0)), n)
	all := strings.Join(keys, "")
	for i, key := range keys {
		keys[i], all = all[:len(key)], all[len(key):]
	}
	return keys
}

// Shapes lists typical inputs, and those that defeat careless kernels.
var Shapes = []Shape{
	{"random", each(func(r *rand.Rand) string { return Draw(r, printable, 40) })},
	{"urls", urls},
	{"words", Words},
	{"presorted", func(r *rand.Rand, n int) []string { return slices.Sorted(slices.Values(composite(r, n))) }},
	{"reversed", func(r *rand.Rand, n int) []string {
		keys := slices.Sorted(slices.Values(composite(r, n)))
		slices.Reverse(keys)
		return keys
	}},
	{"equal", each(func(*rand.Rand) string { return "the same key every time" })},
	{"few", each(func(r *rand.Rand) string { return []string{"free", "team", "pro", "", "professional"}[r.IntN(5)] })},
	{"two-bytes", each(func(r *rand.Rand) string { return string([]byte{byte(r.Uint32()), byte(r.Uint32())}) })},
	{"integers", each(func(r *rand.Rand) string { return string(sortkey.AppendUint(nil, r.Uint64())) })},
	{"small-integers", each(func(r *rand.Rand) string { return string(sortkey.AppendInt(nil, r.Int64N(1<<20))) })},
	{"ids", each(func(r *rand.Rand) string { return fmt.Sprintf("id%08x\x00", r.Uint32N(1<<20)*0x9E3779B1) })},
	{"composite", composite},
	{"edge-bytes", each(func(r *rand.Rand) string { return Draw(r, "\x00\x00\x00\x00\x00\x00\x01\xff", r.IntN(26)) })},
	{"staircase", func(r *rand.Rand, n int) []string {
		steps := strings.Repeat("a", 4000)
		return each(func(r *rand.Rand) string { return steps[:r.IntN(len(steps))] + Draw(r, "ab", 1) })(r, min(n, 4000))
	}},
	{"megabyte", func(r *rand.Rand, n int) []string {
		shared := strings.Repeat("x", 1<<20)
		return each(func(r *rand.Rand) string { return shared + Draw(r, "xy", r.IntN(4)) })(r, min(n, 12))
	}},
}

const (
	printable = "!#$%&()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[]^_abcdefghijklmnopqrstuvwxyz{|}~"
	letters   = "aaabcddeeeefghhiiijklmnnooopqrrsstttuvwxyz"
)

// Draw returns length bytes, each chosen from alphabet.
func Draw(r *rand.Rand, alphabet string, length int) string {
	b := make([]byte, length)
	for i := range b {
		b[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(b)
}

func each(key func(*rand.Rand) string) func(*rand.Rand, int) []string {
	return func(r *rand.Rand, n int) []string {
		keys := make([]string, n)
		for i := range keys {
			keys[i] = key(r)
		}
		return keys
	}
}

// vocabulary returns a source of words with Zipf's distribution, in which rare words are longer.
func vocabulary(r *rand.Rand, skew float64, size uint64) func(*rand.Rand) string {
	ranks, known := rand.NewZipf(r, skew, 2, size-1), map[uint64]string{}
	return func(r *rand.Rand) string {
		rank := ranks.Uint64()
		if known[rank] == "" {
			known[rank] = Draw(r, letters, 1+len(strconv.FormatUint(rank, 10))+r.IntN(4))
		}
		return known[rank]
	}
}

// Words returns n words with the frequencies of natural text.
func Words(r *rand.Rand, n int) []string { return each(vocabulary(r, 1.1, 1<<20))(r, n) }

func urls(r *rand.Rand, n int) []string {
	host, page := vocabulary(r, 1.4, 5000), vocabulary(r, 1.05, 1<<20)
	return each(func(r *rand.Rand) string {
		url := "https://www." + host(r) + ".example/documents"
		for range 1 + r.IntN(3) {
			url += "/" + page(r)
		}
		return url
	})(r, n)
}

func composite(r *rand.Rand, n int) []string {
	name := vocabulary(r, 1.5, 200)
	return each(func(r *rand.Rand) string {
		return string(sortkey.AppendFloat(sortkey.AppendString(nil, name(r)), float64(r.IntN(100_000))/100))
	})(r, n)
}
