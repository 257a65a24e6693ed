package table

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
)

// Group writes one row for each key, in key order: the key's columns, and then the aggregates as given.
type Group struct {
	Input      Input            `json:"input"`
	Keys       []format.KeySpec `json:"keys"`
	Aggregates []Aggregate      `json:"aggregates,omitempty"`
	Output     Output           `json:"output"`
}

// An Aggregate is one computed column, named as in count or sum_amount. Empty values are skipped,
// and a group that has no others gets a null.
type Aggregate struct {
	Function Function `json:"function"`
	// Column may declare a type, as a key does. Count has none.
	Column string `json:"column,omitempty"`
}

// A Function is what an aggregate computes.
type Function string

// The functions.
const (
	Count Function = "count" // of rows
	Sum   Function = "sum"   // exact, at any length
	Mean  Function = "mean"  // the float nearest to the exact mean
	Min   Function = "min"   // of numbers, dates or text, as the first row that has it spells it
	Max   Function = "max"
)

// Build implements [Job].
func (g Group) Build(ctx context.Context, env *cleave.Env) error {
	if len(g.Keys) == 0 {
		return UsageError("group needs a key; name a column with -k")
	}
	inputs, to, err := g.Output.prepare(ctx, env.Files(), false, g.Input)
	if err != nil {
		return err
	}
	if err := to.follow(inputs[0]); err != nil {
		return err
	}
	rows, key, err := openKeyed(ctx, env.Files(), inputs[0], keyOptions{specs: g.Keys, to: to})
	if err != nil {
		return err
	}
	plan := newGrouping(rows, key)
	for _, aggregate := range g.Aggregates {
		if err := plan.add(ctx, aggregate); err != nil {
			return err
		}
	}
	schema, resultKey, err := plan.project()
	if err != nil {
		return err
	}
	addNotes(env, plan.notes)
	plan.prune()
	byInput, byResult := engineKey(plan.key), engineKey(resultKey)
	groups := cleave.AggregateBatches(cleave.Read(env, plan.rows).GroupBy(byInput), plan).Borrows().Named("Group")
	write(to, groups.Keeps(byInput, byResult).Sort(byResult), schema.Format(resultKey.SortColumns()))
	return nil
}

// A grouping is the cleave.Aggregator of a Group. Its state for a group is a count, some sums and some picks.
type grouping struct {
	table   format.Table
	rows    format.CellSource // of the table, once it is known which columns count
	key     *format.Key
	read    []format.Column // the cells that the state needs of each row
	sums    []summed
	picks   []picked
	results []result
	// spelling is the pick that holds the first row's key cells, or -1 if the key's bytes give them back.
	spelling int

	columns    []format.Column // of the output
	newBuilder func() format.RowBuilder
	notes      []string
}

// A summed is a column whose numbers are added.
type summed struct {
	name    string // as it was asked for
	numbers *format.Numbers
	cell    int
}

// A picked is some cells of the row that comes first in an order, and of several in the input.
type picked struct {
	order    *format.Key // nil for the input's order alone
	from, to int         // the cells
}

// A result is an aggregate, and the sum or pick that it shows.
type result struct {
	function Function
	index    int
	float    bool // a sum is written as a float
}

func newGrouping(rows format.Table, key *format.Key) *grouping {
	g := &grouping{table: rows, key: key, columns: key.Columns(), spelling: -1, notes: key.Notes()}
	if key.NewCellDecoder() == nil {
		g.read = key.Columns()
		g.spelling, g.picks = 0, []picked{{to: len(g.read)}}
	}
	return g
}

func (g *grouping) add(ctx context.Context, a Aggregate) (err error) {
	r, column := result{function: a.Function}, format.Column{Name: string(Count), Index: format.Computed, Type: format.Integer}
	switch a.Function {
	case Count:
	case Sum, Mean:
		if r.index, err = g.addSum(ctx, a.Column); err == nil {
			column = computedColumn(a.Function, g.sums[r.index].numbers.Column)
			r.float = column.Type == format.Float
		}
	case Min, Max:
		if r.index, err = g.addExtreme(ctx, a); err == nil {
			column = g.read[g.picks[r.index].from]
			column.Name = string(a.Function) + "_" + column.Name
		}
	default:
		return usagef("%q is not count, sum, mean, min or max", a.Function)
	}
	if err != nil {
		return fmt.Errorf("--%s %s: %w", a.Function, a.Column, err)
	}
	g.results, g.columns = append(g.results, r), append(g.columns, column)
	return nil
}

func computedColumn(function Function, of format.Column) format.Column {
	column := format.Column{Name: string(function) + "_" + of.Name, Index: format.Computed, DecimalComma: of.DecimalComma}
	switch {
	case function == Mean || of.Type == format.Float:
		column.Type = format.Float
	case of.Type == format.Integer || of.Type == format.Decimal: // a sum of integers may outgrow 64 bits
		column.Type, column.Scale = format.Decimal, of.Scale
	}
	return column
}

func (g *grouping) addSum(ctx context.Context, name string) (int, error) {
	if i := slices.IndexFunc(g.sums, func(s summed) bool { return s.name == name }); i >= 0 {
		return i, nil
	}
	numbers, err := format.ResolveNumbers(ctx, g.table, name)
	if err != nil {
		return 0, err
	}
	g.note(numbers.Notes())
	g.sums = append(g.sums, summed{name, numbers, g.cellOf(numbers.Column)})
	return len(g.sums) - 1, nil
}

func (g *grouping) addExtreme(ctx context.Context, a Aggregate) (int, error) {
	spec, err := format.ParseKeySpec(a.Column)
	if err != nil {
		return 0, UsageError(err.Error())
	} else if spec.Descending || spec.NullsFirst {
		return 0, UsageError("only a key can be :desc or :nullsfirst")
	}
	found, err := format.ResolveKey(ctx, g.table, spec)
	if err != nil {
		return 0, err
	}
	g.note(found.Notes())
	// The type counts as declared, or a stray text among numbers would be their maximum.
	fields := found.Fields()
	fields[0].Inferred, fields[0].Descending = false, a.Function == Max
	order, err := format.KeyOf(g.table, fields)
	if err != nil {
		return 0, err
	}
	cell := g.cellOf(order.Columns()[0])
	g.picks = append(g.picks, picked{order, cell, cell + 1})
	return len(g.picks) - 1, nil
}

func (g *grouping) cellOf(column format.Column) int {
	if !slices.Contains(g.read, column) {
		g.read = append(g.read, column)
	}
	return slices.Index(g.read, column)
}

func (g *grouping) note(notes []string) {
	for _, note := range notes {
		if !slices.Contains(g.notes, note) {
			g.notes = append(g.notes, note)
		}
	}
}

// prune settles the rows to read, after the last aggregate has been added.
func (g *grouping) prune() {
	g.rows = format.Prune(g.table, append(g.key.Columns(), g.read...))
	g.key = g.key.From(g.rows)
}

// project returns the schema of the output, and the key in it.
func (g *grouping) project() (schema format.Schema, key *format.Key, err error) {
	headless := g.table.Format(nil).Settings["header"] == "false"
	taken := map[string]bool{}
	for i := range g.columns {
		name := g.columns[i].Name
		for n := 2; taken[strings.ToLower(name)]; n++ {
			name = g.columns[i].Name + "_" + strconv.Itoa(n)
		}
		if taken[strings.ToLower(name)] = true; headless {
			name = strconv.Itoa(i + 1)
		}
		g.columns[i].Name = name
	}
	if schema, g.newBuilder, err = g.table.Project(g.columns); err != nil {
		return nil, nil, err
	}
	columns := g.key.Columns()
	for i := range columns {
		if columns[i], err = schema.Column(g.columns[i].Name); err != nil {
			return nil, nil, err
		}
	}
	return schema, g.key.On(schema, columns), nil
}
