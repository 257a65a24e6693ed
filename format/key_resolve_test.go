package format_test

import (
	"context"
	"slices"
	"testing"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

// dressed gives a table a manifest, and changes its columns.
type dressed struct {
	format.Table
	manifest *shards.Manifest
	change   func(*format.Column)
}

func (d dressed) Inspect(context.Context, *storage.FS) (source.Input, error) {
	return source.Input{Manifest: d.manifest}, nil
}

func (d dressed) Column(name string) (format.Column, error) {
	column, err := d.Table.Column(name)
	d.change(&column)
	return column, err
}

func TestManifestGivesTheType(t *testing.T) {
	recorded := []shards.KeyField{{Name: "k", Type: "date", Format: "mdy", Inferred: true}}
	table := dressed{open(t, ",", "1/2/2026"), &shards.Manifest{Keys: recorded}, func(*format.Column) {}}
	if got := must(resolve(t, table, "k")).Fields(); !slices.Equal(got, recorded) {
		t.Errorf("got %v, want %v", got, recorded)
	}
}

func TestHeaderThatIsData(t *testing.T) {
	unsure := func(name string) format.Table {
		return dressed{open(t, ",", "1|2"), nil, func(c *format.Column) { c.Name, c.UnsureHeader = name, "say --no-header" }}
	}
	_, err := resolve(t, unsure("17"), "k")
	wantError(t, err, "say --no-header")
	if _, err := resolve(t, unsure("id"), "k"); err != nil {
		t.Error(err)
	}
}

func TestJoinWithTypedColumn(t *testing.T) {
	for _, c := range []struct {
		left        format.Type
		right, want string // want is "" for a refusal
	}{
		{format.Integer, "007|8", "num"}, {format.Text, "7|8", "text"}, {format.Instant, "", "date"}, {format.Integer, "a|b", ""},
	} {
		left := dressed{open(t, ",", "7"), nil, func(column *format.Column) { column.Type = c.left }}
		specs := []format.KeySpec{{Column: "k"}}
		leftKey, rightKey, err := format.ResolveJoinKeys(t.Context(), left, open(t, ",", c.right), specs, specs)
		want := []shards.KeyField{{Name: "k", Type: c.want}}
		if c.want == "" {
			wantError(t, err, "the keys cannot match")
		} else if err != nil || !slices.Equal(leftKey.Fields(), want) || !slices.Equal(rightKey.Fields(), want) {
			t.Errorf("%v: got %v, %v and %v", c, leftKey, rightKey, err)
		}
	}
}

func TestTypedCellsComeBack(t *testing.T) {
	table := dressed{open(t, ",", "7"), nil, func(c *format.Column) { c.Type, c.Scale = format.Decimal, 4 }}
	key := must(resolve(t, table, "k:desc"))
	for _, cell := range []format.Cell{
		{}, {Kind: format.DecimalCell, Scale: 4}, {Kind: format.DecimalCell, Int: -12_5000, Scale: 4},
		{Kind: format.LiteralCell, Text: "1234567890123456789012.5000"},
	} {
		cells := make([]format.Cell, 1)
		if key.NewCellDecoder()(string(must(key.Encoding().Bound([]any{cell}))), "", cells); cells[0] != cell {
			t.Errorf("%v came back as %v", cell, cells[0])
		}
	}
}
