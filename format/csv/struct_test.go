package csv

import (
	"net/netip"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/cleave/cleave/internal/textscan/scantest"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

type level int8

type stamped struct {
	At time.Time `csv:"seen at,date=dmy"`
}

type visit struct {
	Town string
	stamped
	Level   level
	Price   *float64
	Note    *string
	Paid    bool
	Visits  uint64
	Address *netip.Addr
	Cache   []int `csv:"-"`
	private int
}

func readStructs[T any](t *testing.T, options Options, texts ...string) ([]T, error) {
	return scantest.ReadAll(Read[T](options, inputs(t, texts...)...), source.Options{Files: &storage.FS{}, PieceBytes: 9, Threads: 2}, nil)
}

func TestStructsAreReadAndWritten(t *testing.T) {
	want := []visit{
		{Town: `U"lm`, stamped: stamped{time.Date(2024, 2, 1, 0, 0, 0, 0, time.UTC)}, Level: -3, Price: new(1.5), Note: new("a\"\nb"), Paid: true, Visits: 1<<64 - 1, Address: new(netip.MustParseAddr("::1"))},
		{stamped: stamped{time.Date(2024, 5, 6, 7, 8, 9, 5e8, time.UTC)}, Level: 7, private: 0},
	}
	got, err := readStructs[visit](t, Options{},
		"town;Seen At;level;price;note;paid;visits;address;other\n\"U\"\"lm\";01/02/2024; -3;1,5;\"a\"\"\nb\";TRUE;18446744073709551615;::1;x\n",
		"other,address,visits,paid,note,price,level,seen at,town\nx,,0,0,\"\",,7,2024-05-06T09:08:09.5+02:00,\n")
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v; want %+v", got, err, want)
	}
	for _, options := range []Options{{}, {Delimiter: ';', Header: HeaderAbsent}} {
		f := Format[visit](options)
		text, err := f.NewEncoder()(slices.Clone(f.Header), want)
		if size := int64(len(f.Header)) + f.Size(&want[0]) + f.Size(&want[1]); err != nil || size != int64(len(text)) {
			t.Fatalf("wrote %q, and Size promised %d bytes: %v", text, size, err)
		}
		if got, err := readStructs[visit](t, options, string(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q reads back as %+v, %v", text, got, err)
		}
	}
}

func TestAnEmptyStructRowSurvives(t *testing.T) {
	type name struct{ Name string }
	f, want := Format[name](Options{}), []name{{""}, {" "}, {"x"}}
	text, _ := f.NewEncoder()(f.Header, want)
	if got, err := readStructs[name](t, Options{}, string(text)); err != nil || !slices.Equal(got, want) {
		t.Errorf("%q reads back as %q, %v", text, got, err)
	}
}

func TestStructErrors(t *testing.T) {
	type row struct {
		N  int8
		At *time.Time
	}
	for text, want := range map[string][]string{
		"n,at\n1,\nx,\n":       {"a.csv, line 3", `column "n"`, `"x"`, "whole number"},
		"n,at\n1.0,\n":         {`"1.0"`, "whole number"},
		"n,at\n300,\n":         {`"300"`, "range"},
		"n,at\n,2024-01-01\n":  {"line 2", "pointer"},
		"n,at\n1,01/02/2024\n": {`column "at"`, "date=dmy"},
		"n,when\n":             {"field At", `"when"`},
		"n,at\n1,\n2\n":        {"line 3", "1 field"},
	} {
		_, err := readStructs[row](t, Options{}, text)
		wantError(t, err, want...)
	}
	type odd struct{ Tags []string }
	_, err := readStructs[odd](t, Options{}, "tags\n")
	wantError(t, err, "Tags", "[]string")
	_, err = Format[odd](Options{}).NewEncoder()(nil, make([]odd, 1))
	wantError(t, err, "Tags", "[]string")
	_, err = readStructs[int](t, Options{}, "n\n")
	wantError(t, err, "struct")
}
