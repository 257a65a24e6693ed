package codec

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"math/rand"
	"net/netip"
	"net/url"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/quick"
	"time"
	_ "time/tzdata"
	"unique"
	"unsafe"
)

type (
	count struct {
		Word string
		N    int64
	}
	line struct {
		Text string
		Line int64
		File int32
	}
	numbers struct {
		A, B, C int64
		X       float64
	}
	padded struct {
		A bool
		B int64
		C uint8
		D complex64
		E [3]bool
	}
	name  string
	texts struct {
		A    string
		N    uint16
		B, C name
		OK   bool
	}
	nested struct {
		Count  count
		Bytes  []byte
		Floats []float32
		Flags  []bool
		Rows   [][]line
		Pairs  [2]count
		Padded [2]padded
		Index  map[string][]int16
		Set    map[[2]int8]bool
		Ptr    **texts
		Small  *uint8
		Last   []byte
	}
	tree struct {
		label    string
		children []tree
		next     *tree
		byName   map[string]*tree
		pair     *[2]tree
	}
)

func mustFor[T any](t testing.TB) *Codec[T] {
	t.Helper()
	c, err := For[T]()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func encode[T any](t testing.TB, v T) string {
	t.Helper()
	b, err := mustFor[T](t).Append(nil, &v)
	if err != nil {
		t.Fatal(err)
	}
	return string(b)
}

func copyOf[T any](t *testing.T, v T) (got T) {
	t.Helper()
	if err := mustFor[T](t).Decode(encode(t, v), &got, new(Arena)); err != nil {
		t.Fatal(err)
	}
	return got
}

// roundTrip checks that the single and batch forms agree, and give the records back with and without an arena.
func roundTrip[T any](t *testing.T, records ...T) {
	t.Helper()
	c := mustFor[T](t)
	encoded := make([]string, len(records))
	arena, err := c.AppendAll([]byte("kept"), records, encoded)
	if err != nil || !bytes.HasPrefix(arena, []byte("kept")) {
		t.Fatalf("%T: AppendAll = %.20q, %v", records, arena, err)
	}
	for i, v := range records {
		if want := encode(t, v); encoded[i] != want {
			t.Fatalf("%T: batch gave %q, Append %q", v, encoded[i], want)
		}
	}
	got := make([]T, len(records))
	for _, mem := range []*Arena{nil, new(Arena)} {
		for i := range got {
			got[i] = records[(i+1)%len(records)] // must be overwritten, and not written through
		}
		if err := c.DecodeAll(encoded, got, mem); err != nil {
			t.Fatalf("%T: %v", records, err)
		}
		if mem != nil {
			clear(arena)
			runtime.GC()
		}
		for i := range got {
			if !reflect.DeepEqual(got[i], records[i]) {
				t.Fatalf("got %#v, want %#v", got[i], records[i])
			}
		}
	}
}

func random[T any](n int) []T {
	r, records := rand.New(rand.NewSource(1)), make([]T, n)
	for i := 1; i < n; i++ { // the first stays zero
		v, _ := quick.Value(reflect.TypeFor[T](), r)
		records[i] = v.Interface().(T)
	}
	return records
}

func TestRandomValuesRoundTrip(t *testing.T) {
	roundTrip(t, random[string](200)...)
	roundTrip(t, random[name](20)...)
	roundTrip(t, random[struct{ S string }](20)...)
	roundTrip(t, random[bool](20)...)
	roundTrip(t, random[int8](20)...)
	roundTrip(t, random[complex128](20)...)
	roundTrip(t, random[[100]byte](20)...)
	roundTrip(t, random[[]byte](100)...)
	roundTrip(t, random[[3]string](20)...)
	roundTrip(t, random[count](200)...)
	roundTrip(t, random[line](200)...)
	roundTrip(t, random[numbers](20)...)
	roundTrip(t, random[padded](50)...)
	roundTrip(t, random[texts](200)...)
	roundTrip(t, random[*count](50)...)
	roundTrip(t, random[nested](50)...)
}

func TestEdgeValuesRoundTrip(t *testing.T) {
	roundTrip(t, struct{}{}, struct{}{})
	roundTrip(t, nil, []byte{}, []byte{0})
	roundTrip(t, nil, []int{}, []int{0})
	roundTrip(t, nil, []string{}, []string{""})
	roundTrip(t, nil, map[int]int{}, map[int]int{0: 0})
	roundTrip(t, nil, []struct{}{}, make([]struct{}, 1000))
	roundTrip(t, nil, map[struct{}]struct{}{{}: {}})
	roundTrip(t, nil, &struct{}{})
	roundTrip(t, nested{Bytes: []byte{}}, nested{Last: []byte{}}, nested{Ptr: new(*texts)})
	for _, n := range []int{127, 128, largestShared + 1, 16383, 16384, 1 << 21} {
		roundTrip(t, texts{A: strings.Repeat("a", n), C: "c"}, texts{B: name(strings.Repeat("b", n))})
	}
	leaf := tree{label: "leaf"}
	roundTrip(t, leaf, tree{"root", []tree{leaf, {next: &leaf}}, &leaf, map[string]*tree{"a": &leaf, "b": nil}, &[2]tree{leaf}})
	roundTrip(t, new(big.Int).Lsh(big.NewInt(-3), 500), new(big.Int))
	roundTrip(t, url.URL{Scheme: "s3", User: url.User("me")})
	if nan := math.Float64frombits(0x7FF8_0000_0000_1234); math.Float64bits(copyOf(t, nan)) != math.Float64bits(nan) {
		t.Error("a NaN lost its bits")
	}
}

func TestLayout(t *testing.T) {
	if got := encode(t, name("a\x00b")); got != "a\x00b" {
		t.Errorf("a string is %q", got)
	}
	if got := len(encode(t, line{Text: "abc"})); got != 8+4+3 {
		t.Errorf("a line takes %d bytes", got)
	}
	if got := len(encode(t, padded{})); got != 1+8+1+8+3 {
		t.Errorf("a padded struct takes %d bytes", got)
	}
	if spans := mustFor[line](t).prog.spans; len(spans) != 1 {
		t.Errorf("adjacent fields are copied as %v", spans)
	}
	if !mustFor[[2]padded](t).PointerFree() || mustFor[[2]count](t).PointerFree() || mustFor[time.Time](t).PointerFree() {
		t.Error("PointerFree is wrong")
	}
}

func TestViewsPointIntoTheReturnedArena(t *testing.T) {
	records, out := random[[]string](100), make([]string, 100)
	arena, err := mustFor[[]string](t).AppendAll(nil, records, out)
	if err != nil {
		t.Fatal(err)
	}
	for i := range arena {
		arena[i] = 'x'
	}
	if got := strings.Join(out, ""); got != string(arena) {
		t.Error("some views are of an outgrown arena")
	}
}

func TestDecodedSlicesAreSeparate(t *testing.T) {
	type record struct {
		A, B []byte
		C, D []int32
	}
	got := copyOf(t, record{[]byte("a"), []byte("b"), []int32{1}, []int32{2}})
	got.A, got.C = append(got.A, 'x'), append(got.C, 9, 9)
	if got.B[0] != 'b' || got.D[0] != 2 {
		t.Errorf("appending to one slice changed the next: %v", got)
	}
	if at := uintptr(unsafe.Pointer(&got.D[0])); at%4 != 0 {
		t.Errorf("a slice is misaligned, at %#x", at)
	}
}

func TestTimesKeepInstantAndZone(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	winter := time.Date(2024, 1, 15, 12, 0, 0, 123456789, time.UTC)
	for _, want := range []time.Time{
		{}, winter, winter.Local(), winter.In(berlin), winter.AddDate(-3000, 0, 0), winter.AddDate(9000, 0, 0).In(berlin),
		winter.In(time.FixedZone("", -12345)), winter.In(time.FixedZone("Europe/Berlin", 3600)),
	} {
		got := copyOf(t, want)
		// Half a year on, a zone that lost its rules would show another hour.
		if later := got.AddDate(0, 6, 0).String(); got.String() != want.String() || later != want.AddDate(0, 6, 0).String() {
			t.Errorf("got %v and then %v, want %v", got, later, want)
		}
	}
	type date time.Time
	for _, want := range []date{{}, date(winter), date(winter.Local())} {
		if got := copyOf(t, want); got != want {
			t.Errorf("got %#v, want %#v", got, want)
		}
	}
}

func TestUnknownZoneKeepsItsClock(t *testing.T) {
	berlin, _ := time.LoadLocation("Europe/Berlin")
	want := time.Date(2024, 7, 1, 12, 0, 0, 0, berlin)
	var got time.Time
	err := mustFor[time.Time](t).Decode(strings.Replace(encode(t, want), "Berlin", "Nirgen", 1), &got, nil)
	if err != nil || got.Format(time.RFC3339) != want.Format(time.RFC3339) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestAddressesKeepTheirIdentity(t *testing.T) {
	type host struct {
		netip.Addr
		net  netip.Prefix
		port int
	}
	for _, want := range []host{
		{}, {netip.MustParseAddr("192.0.2.1"), netip.MustParsePrefix("192.0.2.0/24"), 80}, {Addr: netip.MustParseAddr("fe80::1%eth0")},
	} {
		if got := copyOf(t, want); got != want {
			t.Errorf("got %#v, want %#v", got, want)
		}
	}
}

// A sealed holds an interface, and so is stored through its methods.
type sealed struct{ err error }

var errSealed = errors.New("sealed")

func (s sealed) MarshalBinary() ([]byte, error) {
	if errors.Is(s.err, errSealed) {
		return nil, errSealed
	}
	return []byte(s.err.Error()), nil
}

func (s *sealed) UnmarshalBinary(b []byte) error {
	s.err = errors.New(string(b))
	return nil
}

func TestMarshalersAreTheLastResort(t *testing.T) {
	roundTrip(t, []sealed{{errors.New("a")}, {errors.New("")}})
	if got, err := mustFor[sealed](t).Append([]byte("kept"), &sealed{errSealed}); !errors.Is(err, errSealed) || string(got) != "kept" {
		t.Errorf("got %q, %v", got, err)
	}
}

func refusal[T any]() error {
	_, err := For[T]()
	return err
}

func TestRefusalsNameTheField(t *testing.T) {
	type inner struct{ Done chan int }
	type job struct{ Steps []map[string]*inner }
	type stamped struct {
		time.Time // whose marshalers would drop the rest
		F         func()
	}
	for want, err := range map[string]error{
		"job.Steps[][].Done is chan int": refusal[job](),
		"stamped.F is func()":            refusal[stamped](),
		"use a concrete type":            refusal[any](),
		"record[key] is error":           refusal[map[error]int](),
		"record[] is unsafe.Pointer":     refusal[[1]unsafe.Pointer](),
		"record.H is unique.Handle":      refusal[struct{ H unique.Handle[string] }](),
		"record is time.Location":        refusal[*time.Location](),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestCyclesAndDepth(t *testing.T) {
	c := mustFor[tree](t)
	byPointer, bySlice, byMap := &tree{}, &tree{children: make([]tree, 1)}, &tree{byName: map[string]*tree{}}
	byPointer.next = &tree{next: &tree{next: byPointer}}
	bySlice.children[0] = *bySlice
	byMap.byName["self"] = byMap
	for _, v := range []*tree{byPointer, bySlice, byMap} {
		if _, err := c.Append(nil, v); !errors.Is(err, errCycle) {
			t.Errorf("got %v for a cycle", err)
		}
	}
	var list tree
	for range maxDepth {
		rest := list
		list = tree{next: &rest}
	}
	roundTrip(t, list)
	if _, err := c.Append(nil, &tree{next: &list}); !errors.Is(err, errTooDeep) {
		t.Errorf("got %v for a deep list", err)
	}
}

func TestHotPathsDoNotAllocatePerRecord(t *testing.T) {
	type record struct {
		When  time.Time
		Key   []byte
		Marks []int32
	}
	berlin, _ := time.LoadLocation("Europe/Berlin")
	checkAllocations(t, line{Text: "some text"})
	checkAllocations(t, record{time.Unix(1e9, 0).In(berlin), []byte("key"), []int32{1}})
}

func checkAllocations[T any](t *testing.T, v T) {
	c, mem, arena := mustFor[T](t), new(Arena), make([]byte, 0, 256)
	in, encoded, out := []T{v}, make([]string, 1), make([]T, 1)
	if n := testing.AllocsPerRun(100, func() {
		_, err := c.AppendAll(arena, in, encoded)
		if err != nil || c.Decode(encoded[0], &out[0], mem) != nil || c.Decode(encoded[0], &out[0], mem) != nil {
			t.Fatal("no round trip")
		}
	}); n > 0 {
		t.Errorf("%T: %v allocations", v, n)
	}
}
