package sortkey

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// An encoding is one type's functions, with the plain comparison that they must agree with.
type encoding[T any] struct {
	add     func([]byte, T) []byte
	cut     func(string) (T, string, bool)
	compare func(a, b T) int
}

var (
	stringKeys = encoding[string]{AppendString, CutString, strings.Compare}
	uintKeys   = encoding[uint64]{AppendUint, CutUint, cmp.Compare[uint64]}
	intKeys    = encoding[int64]{AppendInt, CutInt, cmp.Compare[int64]}
	timeKeys   = encoding[time.Time]{AppendTime, CutTime, time.Time.Compare}
	// cmp.Compare puts NaN first, so the mirror image puts it last.
	floatKeys = encoding[float64]{AppendFloat, CutFloat, func(a, b float64) int { return cmp.Compare(-b, -a) }}
	boolKeys  = encoding[bool]{AppendBool, CutBool, func(a, b bool) int {
		rank := map[bool]int{true: 1}
		return rank[a] - rank[b]
	}}
)

func (e encoding[T]) checkPair(t *testing.T, a, b T) {
	t.Helper()
	x, y, want := e.add(nil, a), e.add(nil, b), e.compare(a, b)
	if got := bytes.Compare(x, y); got != want {
		t.Fatalf("%#v and %#v compare as %d, want %d", a, b, got, want)
	}
	if want != 0 && bytes.HasPrefix(y, x) {
		t.Fatalf("the key of %#v is a prefix of that of %#v", a, b)
	}
	if got, rest, ok := e.cut(string(x) + string(y)); !ok || e.compare(got, a) != 0 || rest != string(y) {
		t.Fatalf("%#v came back as %#v, %q, %t", a, got, rest, ok)
	}
	if got, _, ok := e.cut(string(x[:len(x)-1])); ok {
		t.Fatalf("a cut-off key of %#v gave %#v", a, got)
	}
	if got := e.add(bytes.Clone(y), a); string(got) != string(y)+string(x) {
		t.Fatalf("appending %#v to %q gave %q", a, y, got)
	}
	Invert(x)
	Invert(y)
	if got := bytes.Compare(x, y); got != -want {
		t.Fatalf("inverted, %#v and %#v compare as %d, want %d", a, b, got, -want)
	}
}

func (e encoding[T]) checkAll(t *testing.T, random func() T, values ...T) {
	t.Helper()
	for range 100 {
		values = append(values, random())
	}
	for _, a := range values {
		for _, b := range values {
			e.checkPair(t, a, b)
		}
	}
}

// awkwardString returns the bytes that need care, after a prefix that is short or long.
func awkwardString(r *rand.Rand) string {
	s := strings.Repeat("p", r.IntN(2)*15)
	for range r.IntN(5) {
		s += string([]byte{"\x00\x01\x02\xfe\xff"[r.IntN(5)]})
	}
	return s
}

func TestKeysCompareAsTheirValues(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	word := func() uint64 { return uint64(int64(r.Uint64()) >> r.IntN(64)) }
	stringKeys.checkAll(t, func() string { return awkwardString(r) }, "")
	uintKeys.checkAll(t, word, 0, 1<<63, math.MaxUint64)
	intKeys.checkAll(t, func() int64 { return int64(word()) }, math.MinInt64, -1, 0, math.MaxInt64)
	boolKeys.checkAll(t, func() bool { return r.IntN(2) == 0 })
	floatKeys.checkAll(t, func() float64 { return math.Float64frombits(word()) },
		0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN(), -math.NaN(), math.MaxFloat64, -5e-324, 1, -1)
	timeKeys.checkAll(t, func() time.Time { return time.Unix(int64(word())>>20, r.Int64N(1e9)) },
		time.Time{}, time.Unix(0, 0), time.Unix(0, -1), time.Unix(0, 0).In(time.FixedZone("", 3600)))
}

// Manifests store these bytes.
func TestEncodingsNeverChange(t *testing.T) {
	for _, c := range []struct {
		got  []byte
		want string
	}{
		{AppendString(nil, "a\x00\x01\x02"), "a\x01\x01\x01\x02\x02\x00"},
		{AppendUint(nil, 258), "\x00\x00\x00\x00\x00\x00\x01\x02"},
		{AppendInt(nil, -2), "\x7f\xff\xff\xff\xff\xff\xff\xfe"},
		{AppendFloat(nil, 1), "\xbf\xf0\x00\x00\x00\x00\x00\x00"},
		{AppendBool(nil, true), "\x01"},
		{AppendTime(nil, time.Unix(1, 2)), "\x80\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x02"},
	} {
		if string(c.got) != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func checkSuccessor(t *testing.T, prefix, key string) {
	t.Helper()
	next, ok := Successor(prefix)
	if ok != (strings.Count(prefix, "\xff") < len(prefix)) {
		t.Fatalf("Successor(%q) = %q, %t", prefix, next, ok)
	}
	if within := key >= prefix && (!ok || key < next); within != strings.HasPrefix(key, prefix) {
		t.Fatalf("Successor(%q) = %q, which is wrong for %q", prefix, next, key)
	}
}

func TestSuccessorBoundsThePrefix(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 20_000 {
		checkSuccessor(t, awkwardString(r), awkwardString(r))
	}
}

func withTail(head, tail string) string {
	key := AppendString(nil, head)
	headLength := len(key)
	key = AppendString(key, tail)
	return string(CloseTail(key, len(key)-headLength))
}

func checkTails(t *testing.T, headA, tailA, headB, tailB string) {
	t.Helper()
	a, b := withTail(headA, tailA), withTail(headB, tailB)
	if got, want := cmp.Compare(a, b), cmp.Or(cmp.Compare(headA, headB), cmp.Compare(tailA, tailB)); got != want {
		t.Fatalf("%q and %q compare as %d, want %d", a, b, got, want)
	}
	head, tail := CutTail(a)
	if head != string(AppendString(nil, headA)) || tail != string(AppendString(nil, tailA)) {
		t.Fatalf("CutTail(%q) = %q, %q", a, head, tail)
	}
	outer := string(CloseTail([]byte(a+tailB), len(tailB)))
	if Head(outer, 0) != outer || Head(outer, 1) != a || Head(outer, 2) != head {
		t.Fatalf("wrong heads of %q", outer)
	}
}

func TestTailsOrderWithinAHead(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	tail := func() string { return strings.Repeat("t", []int{0, 250, 254, 70_000}[r.IntN(4)]) + awkwardString(r) }
	for range 1000 {
		checkTails(t, awkwardString(r), tail(), awkwardString(r), tail())
	}
}

func FuzzKeys(f *testing.F) {
	f.Add("a\x00", "a\x01", uint64(1), uint64(1<<63))
	f.Fuzz(func(t *testing.T, a, b string, x, y uint64) {
		stringKeys.checkPair(t, a, b)
		uintKeys.checkPair(t, x, y)
		intKeys.checkPair(t, int64(x), int64(y))
		floatKeys.checkPair(t, math.Float64frombits(x), math.Float64frombits(y))
		checkSuccessor(t, a, b)
		checkTails(t, a, b, a, a)
		checkTails(t, a, b, b, a)
	})
}

func TestAStringIsEncodedAlikeWithAndWithoutRoom(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 20_000 {
		text := make([]byte, 24)
		for i := range text {
			text[i] = []byte{0, 1, 2, 0x7F, 0x80, 0x81, 0x82, 0xFF}[max(random.IntN(8), random.IntN(8))]
		}
		s := string(text)[:random.IntN(20)]
		if got, want := AppendString(make([]byte, 1, 64), s), AppendString(make([]byte, 1), s); !bytes.Equal(got, want) {
			t.Fatalf("%q: got %q, want %q", s, got, want)
		}
	}
}
