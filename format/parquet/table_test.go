package parquet_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	library "github.com/parquet-go/parquet-go"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/format/parquet"
	"github.com/cleave/cleave/internal/testenv"
	"github.com/cleave/cleave/internal/textscan/scantest"
	"github.com/cleave/cleave/storage"
)

type item struct {
	Code  *string `parquet:"code"`
	Sizes []int16 `parquet:"sizes,list"`
}

type order struct {
	ID    uint64           `parquet:"id"`
	Paid  bool             `parquet:"paid"`
	Price *float32         `parquet:"price"`
	At    time.Time        `parquet:"at"`
	Hash  [20]byte         `parquet:"hash"`
	Note  string           `parquet:"note"`
	Items []item           `parquet:"items,list"`
	Gift  *item            `parquet:"gift"`
	Tags  map[string]int32 `parquet:"tags"`
}

func randomOrders(count int) []order {
	random := rand.New(rand.NewPCG(1, 2))
	newItem := func() (it item) {
		if random.IntN(3) > 0 {
			it.Code = new(strings.Repeat("c", random.IntN(200)))
		}
		for range random.IntN(4) {
			it.Sizes = append(it.Sizes, int16(random.Uint32()))
		}
		return it
	}
	orders := make([]order, count)
	for i := range orders {
		o := order{ID: random.Uint64(), Paid: i%3 == 0, At: time.Unix(0, random.Int64()-1<<62).UTC(), Hash: [20]byte{19: byte(i)}}
		o.Note = fmt.Sprint(random.IntN(1 + i*i/1000)) // few values at first, then many
		for range random.IntN(3) {
			o.Items = append(o.Items, newItem())
		}
		if random.IntN(2) == 0 {
			o.Price, o.Gift, o.Tags = new(random.Float32()), new(newItem()), map[string]int32{"a": int32(i), "": -1}
		}
		orders[i] = o
	}
	return orders
}

func TestStructsRoundTrip(t *testing.T) {
	f := parquet.Format[order]()
	for _, count := range []int{0, 1, 20_000} {
		orders := randomOrders(count)
		for _, memory := range []int64{1 << 20, 1 << 30} {
			data := encode(f, orders, 3, memory)
			if !bytes.Equal(data, encode(f, orders, 1, memory)) {
				t.Error("the file depends on the threads")
			}
			got := must(readStructs[order](save(t, data)))
			independent := must(library.Read[order](bytes.NewReader(data), int64(len(data))))
			if len(got) != count || len(independent) != count {
				t.Fatalf("read %d and %d of %d rows", len(got), len(independent), count)
			}
			for i, want := range orders {
				other := independent[i]
				if !reflect.DeepEqual(got[i], want) || other.ID != want.ID || other.Note != want.Note || len(other.Items) != len(want.Items) {
					t.Fatalf("row %d: got %+v and %+v, want %+v", i, got[i], other, want)
				} else if f.Size(&want) != int64(len(must(f.NewEncoder()(nil, orders[i:i+1])))) {
					t.Fatalf("row %d: wrong size", i)
				}
			}
		}
	}
}

func TestReadsSmallPagesOfAnotherWriter(t *testing.T) {
	orders := randomOrders(3000)
	for version := 1; version <= 2; version++ {
		var file bytes.Buffer
		must(0, library.Write(&file, orders, library.PageBufferSize(500), library.DataPageVersion(version)))
		options := cramped()
		options.Lend = false
		if got := must(scantest.ReadAll(parquet.Read[order](save(t, file.Bytes())), options, nil)); !reflect.DeepEqual(got, orders) {
			t.Errorf("pages of version %d: the rows differ", version)
		}
	}
}

type town struct {
	Name string
	Pop  int32
}

func TestInputsMatchByName(t *testing.T) {
	type swapped struct {
		Pop  *int32 `parquet:"pop"`
		Name string
	}
	first := write(t, parquet.Format[town](), town{"Ulm", 12})
	second := write(t, parquet.Format[swapped](), swapped{new(int32(7)), "Aue"}, swapped{nil, "Hof"})
	if got, want := must(readStructs[town](first, second)), []town{{"Ulm", 12}, {"Aue", 7}, {"Hof", 0}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
	other := write(t, parquet.Format[struct{ Name, Pop string }]())
	_, err := parquet.Open(t.Context(), new(storage.FS), first, other)
	wantError(t, err, first, other, `"Pop" is INT32`)
	_, err = readStructs[struct{ Name int }](first)
	wantError(t, err, first, "row 1", "Ulm")
	_, err = readStructs[struct{ Size int }](first)
	wantError(t, err, first, "Size", "Pop")
}

func TestPipeAndRowLimit(t *testing.T) {
	data := encode(parquet.Format[town](), []town{{"Ulm", 12}, {strings.Repeat("x", 999), 1}}, 1, 1<<20)
	table := must(parquet.Open(t.Context(), &storage.FS{Stdin: bytes.NewReader(data)}, "-"))
	if rows := must(readRows(table, roomy())); len(rows) != 2 {
		t.Errorf("got %d rows", len(rows))
	}
	options := roomy()
	options.MaxRecord = 500
	_, err := readRows(table, options)
	wantError(t, err, "row 2", "too long")
}

func TestSortingColumns(t *testing.T) {
	table := open(t, write(t, parquet.Format[town](), town{"Ulm", 12}))
	name, pop := must(table.Column("name")), must(table.Column("pop"))
	f := table.Format([]format.SortColumn{{Column: pop, Descending: true, Native: true}, {Column: name}, {Column: name, Native: true}})
	data := encode(f, must(readRows(table, roomy())), 1, 1<<20)
	sorting := must(library.OpenFile(bytes.NewReader(data), int64(len(data)))).Metadata().RowGroups[0].SortingColumns
	if len(sorting) != 1 || sorting[0].ColumnIdx != 1 || !sorting[0].Descending || sorting[0].NullsFirst {
		t.Errorf("got %+v", sorting)
	}
}

func TestJoin(t *testing.T) {
	type place struct {
		ID   int8
		Name string
	}
	type left struct {
		Place place
		Tags  []string
	}
	type right struct {
		Tags []int32
		Key  int64
	}
	type joined struct {
		Place *struct {
			ID   int64
			Name *string
		}
		Tags      *[]string
		RightTags *[]int32 `parquet:"Tags_right"`
	}
	a := open(t, write(t, parquet.Format[left](), left{place{-3, "Ulm"}, []string{"x", "y"}}))
	b := open(t, write(t, parquet.Format[right](), right{[]int32{4, 5}, 1 << 40}))
	schema, newJoiner, err := a.Join(b, []format.Column{must(a.Column("place.id"))}, []format.Column{must(b.Column("key"))})
	must(0, err)
	l, r := &must(readRows(a, roomy()))[0], &must(readRows(b, roomy()))[0]
	var rows []format.Row
	for _, sides := range [][2]*format.Row{{l, r}, {l, nil}, {nil, r}} {
		rows = append(rows, format.Row{Data: string(must(newJoiner()(nil, sides[0], sides[1])))})
	}
	var got []string
	for _, j := range must(readStructs[joined](write(t, schema.Format(nil), rows...))) {
		got = append(got, fmt.Sprint(j.Place.ID, j.Place.Name != nil, j.Tags, j.RightTags))
	}
	if want := []string{"-3 true &[x y] &[4 5]", "-3 true &[x y] <nil>", "1099511627776 false <nil> &[4 5]"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

// readDamaged fails unless the file is either refused by name, or read into rows that can be written.
func readDamaged(t *testing.T, path string, data []byte) (refused bool) {
	must(0, os.WriteFile(path, data, 0o600))
	table, err := parquet.Open(t.Context(), new(storage.FS), path)
	var rows []format.Row
	if err == nil {
		rows, err = readRows(table, roomy())
	}
	if err != nil {
		wantError(t, err, path)
		return true
	}
	encode(table.Format(nil), rows, 1, 1<<20)
	_, err = readStructs[order](path)
	return err != nil
}

func TestDamagedFiles(t *testing.T) {
	good, path := encode(parquet.Format[order](), randomOrders(20), 1, 1<<20), save(t, nil)
	for i := 0; i < len(good); i += 3 {
		if !readDamaged(t, path, good[:i]) {
			t.Fatalf("the first %d bytes were accepted", i)
		}
		damaged := bytes.Clone(good)
		damaged[i] ^= 1 << (i % 8)
		readDamaged(t, path, damaged)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(encode(parquet.Format[order](), randomOrders(5), 1, 1<<20))
	path := save(f, nil)
	f.Fuzz(func(t *testing.T, data []byte) { readDamaged(t, path, data) })
}

// BenchmarkRewrite reads and writes the file that CLEAVE_BENCH_PARQUET names, on one thread.
func BenchmarkRewrite(b *testing.B) {
	table := open(b, testenv.Setting(b, "CLEAVE_BENCH_PARQUET"))
	f := table.Format(nil)
	for b.Loop() {
		w, encode := must(f.Wrap(io.Discard, 1, 1<<30)), f.NewEncoder()
		var buffer []byte
		must(0, table.Head(b.Context(), func(batch []format.Row) bool {
			buffer = must(encode(buffer[:0], batch))
			must(w.Write(buffer))
			return true
		}))
		must(0, w.Close())
	}
}

func TestAWriterLeavesNoTraceInTheNext(t *testing.T) {
	orders, reused := randomOrders(6000), parquet.Format[order]()
	for i, count := range []int{6000, 10, 0, 3000, 6000} {
		memory := []int64{1 << 30, 1 << 20}[i%2]
		if !bytes.Equal(encode(reused, orders[:count], 2, memory), encode(parquet.Format[order](), orders[:count], 2, memory)) {
			t.Errorf("file %d depends on those before it", i)
		}
	}
}
