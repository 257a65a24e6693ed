package codec

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"runtime"
	"strings"
	"testing"
	"time"
)

func rejects[T any](t *testing.T, src string) {
	t.Helper()
	var v T
	if err := mustFor[T](t).Decode(src, &v, new(Arena)); !errors.Is(err, ErrCorrupt) {
		t.Errorf("%T from %.20q: got %v", v, src, err)
	}
}

func TestCorruptRecords(t *testing.T) {
	huge := string(binary.AppendUvarint(nil, 1<<62))
	rejects[int64](t, "1234567")
	rejects[int64](t, "123456789")
	rejects[count](t, "1234567")
	rejects[bool](t, "\x02")
	rejects[[]bool](t, "\x02\x02")
	rejects[struct{ A, B string }](t, "\x05abc")
	rejects[struct{ A, B string }](t, "")
	rejects[[]int64](t, huge)
	rejects[[]string](t, huge)
	rejects[[]string](t, "\x01extra")
	rejects[map[int]int](t, huge)
	rejects[map[struct{}]struct{}](t, huge)
	rejects[*int8](t, "\x02a")
	rejects[netip.Addr](t, "\x03abc")
	type chain *chain
	rejects[chain](t, strings.Repeat("\x01", 1<<20)+"\x00")

	whole := encode(t, struct {
		T tree
		W time.Time
	}{tree{label: "a", children: []tree{{}}, byName: map[string]*tree{"b": {}}}, time.Unix(0, 0).In(time.FixedZone("X", 1))})
	for n := range len(whole) {
		rejects[struct {
			T tree
			W time.Time
		}](t, whole[:n])
	}
}

func TestNestedCountsCannotClaimTheSameBytes(t *testing.T) {
	type nest []nest
	src := strings.Repeat(string(binary.AppendUvarint(nil, 10_000)), 10_000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	rejects[nest](t, src)
	runtime.ReadMemStats(&after)
	if n := after.TotalAlloc - before.TotalAlloc; n > 50*uint64(len(src)) {
		t.Errorf("allocated %d bytes for a record of %d", n, len(src))
	}
}

// FuzzDecode checks that whatever decodes is a value that survives another trip.
func FuzzDecode(f *testing.F) {
	type rare struct {
		When time.Time
		Addr netip.Addr
		Tree tree
	}
	f.Add(encode(f, texts{A: "a", B: "b", C: "c"}))
	f.Add(encode(f, nested{Rows: [][]line{{{}}}, Index: map[string][]int16{"a": {1}}, Ptr: new(*texts)}))
	f.Add(encode(f, rare{When: time.Unix(5, 5), Tree: tree{next: &tree{}, byName: map[string]*tree{"a": {}}}}))
	f.Fuzz(func(t *testing.T, src string) {
		settles[texts](t, src)
		settles[padded](t, src)
		settles[nested](t, src)
		settles[rare](t, src)
	})
}

func settles[T any](t *testing.T, src string) {
	var v T
	if mustFor[T](t).Decode(src, &v, nil) != nil {
		return
	}
	if once, twice := encode(t, v), encode(t, copyOf(t, v)); once != twice {
		t.Errorf("%T: %q became %q", v, once, twice)
	}
}
