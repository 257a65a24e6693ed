package table

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
)

// Join pairs the rows of two tables that have equal keys. A null key matches nothing. The output has the
// left columns, and then the right ones without their keys.
//
// Parts are sorted ranges of the key, balanced as in [Sort]. One file is in no set order unless Sorted.
type Join struct {
	Left      Input            `json:"left"`
	Right     Input            `json:"right"`
	LeftKeys  []format.KeySpec `json:"leftKeys"`
	RightKeys []format.KeySpec `json:"rightKeys"`
	How       How              `json:"how,omitempty"` // Inner if empty
	Sorted    bool             `json:"sorted,omitempty"`
	Output    Output           `json:"output"`
}

// A How says which rows a join writes.
type How string

// The kinds of join. Semi and Anti write the left rows that have a match, or none, as they are.
const (
	Inner How = "inner"
	Left  How = "left"
	Right How = "right"
	Full  How = "full"
	Semi  How = "semi"
	Anti  How = "anti"
)

// Hows lists all kinds of join.
func Hows() []How { return []How{Inner, Left, Right, Full, Semi, Anti} }

type (
	rowSet  = cleave.DataSet[format.Row]
	rowKey  = cleave.Key[format.Row]
	rowPair = cleave.Pair[format.Row, format.Row]
)

var (
	pairingJoins = map[How]func(rowSet, rowSet, rowKey, rowKey) cleave.DataSet[rowPair]{
		Inner: cleave.Join[format.Row, format.Row], Left: cleave.LeftJoin[format.Row, format.Row],
		Right: cleave.RightJoin[format.Row, format.Row], Full: cleave.FullJoin[format.Row, format.Row],
	}
	filteringJoins = map[How]func(rowSet, rowSet, rowKey, rowKey) rowSet{
		Semi: cleave.SemiJoin[format.Row, format.Row], Anti: cleave.AntiJoin[format.Row, format.Row],
	}
)

func (j Join) validate() error {
	standard := func(in Input) bool { return len(in.Paths) == 0 || slices.Contains(in.Paths, "-") }
	switch {
	case j.How != "" && !slices.Contains(Hows(), j.How):
		return usagef("--how is inner, left, right, full, semi or anti, not %q", j.How)
	case len(j.LeftKeys) == 0:
		return UsageError("join needs a key; name a column with -k")
	case standard(j.Left) && standard(j.Right):
		return UsageError("only one side of a join can be standard input")
	}
	return nil
}

// Build implements [Job].
func (j Join) Build(ctx context.Context, env *cleave.Env) error {
	if err := j.validate(); err != nil {
		return err
	}
	inputs, to, err := j.Output.prepare(ctx, env.Files(), false, j.Left, j.Right)
	if err != nil {
		return err
	}
	if err := to.follow(inputs[0]); err != nil {
		return err
	}
	var sides [2]format.Table
	for i := range sides {
		if sides[i], err = inputs[i].open(ctx, env.Files()); err != nil {
			return err
		}
	}
	left, right := sides[0], sides[1]
	leftSpecs, rightSpecs := to.typesLike(j.LeftKeys, j.RightKeys)
	leftKey, rightKey, err := format.ResolveJoinKeys(ctx, left, right, leftSpecs, rightSpecs)
	if err != nil {
		return err
	}
	addNotes(env, slices.Compact(slices.Concat(leftKey.Notes(), rightKey.Notes())))
	warnOfSpaces(ctx, env, sides, [2]*format.Key{leftKey, rightKey})

	how, byLeft, byRight := cmp.Or(j.How, Inner), engineKey(leftKey), engineKey(rightKey)
	var joined rowSet
	schema, key, ordered := format.Schema(left), leftKey, j.Sorted || to.Folder()
	if filter, ok := filteringJoins[how]; ok {
		rightKeys := format.Prune(right, rightKey.Columns())
		joined = filter(cleave.Read(env, left), cleave.Read(env, rightKeys), byLeft, engineKey(rightKey.From(rightKeys)))
	} else {
		var newJoiner func() format.RowJoiner
		if schema, newJoiner, err = left.Join(right, leftKey.Columns(), rightKey.Columns()); err != nil {
			return err
		}
		key = leftKey.On(schema, leftKey.Columns())
		if ordered {
			newJoiner = keepingOrder(newJoiner, rightKey, key)
		}
		byPair := pairKey(leftKey, rightKey)
		pairs := pairingJoins[how](cleave.Read(env, left), cleave.Read(env, right), byLeft, byRight).Keeps(byLeft, byPair)
		joined = splice(pairs, newJoiner, left, right).Keeps(byPair, engineKey(key))
	}
	var order []format.SortColumn
	if ordered {
		joined, order = joined.Sort(engineKey(key)), key.SortColumns()
	}
	write(to, joined, schema.Format(order))
	return nil
}

// warnOfSpaces names a common cause of a join that comes out short: one side was written as in "1, Ulm".
// It looks at the first rows, and leaves their errors to the job.
func warnOfSpaces(ctx context.Context, env *cleave.Env, sides [2]format.Table, keys [2]*format.Key) {
	const rowsToSee = 1000
	fields := keys[0].Fields()
	var warnings [2][]string
	for side, whole := range sides {
		columns := keys[side].Columns()
		rows := format.Prune(whole, columns)
		scanner, seen := format.NewCellScanner(rows, columns), 0
		warnings[side] = make([]string, len(columns))
		look := func(batch []format.Row, cells []format.Cell) error {
			for i, cell := range cells {
				if warning := &warnings[side][i%len(columns)]; *warning == "" && strings.Trim(cell.Text, " ") != cell.Text {
					*warning = fmt.Sprintf("%s: the key %s starts or ends with a space, so it matches only the same spelling",
						rows.Where(batch[i/len(columns)].Place), showValues([]string{cell.Text}))
				}
			}
			return nil
		}
		_ = rows.Head(ctx, func(batch []format.Row) bool {
			batch = batch[:min(len(batch), rowsToSee-seen)]
			seen += len(batch)
			return scanner.Scan(batch, look) == nil && seen < rowsToSee
		})
	}
	for i, field := range fields {
		if left, right := warnings[0][i], warnings[1][i]; (left == "") != (right == "") && (field.Inferred || field.Type == format.TextKey) {
			env.Warn(left + right)
		}
	}
}

// typesLike gives a join's undeclared keys the types of the earlier output.
func (d *destination) typesLike(left, right []format.KeySpec) (_, _ []format.KeySpec) {
	if d.like == nil || len(d.like.Keys) != len(left) || len(right) != len(left) || !columnKeys(d.like) {
		return left, right
	}
	left, right = slices.Clone(left), slices.Clone(right)
	for i, field := range d.like.Keys {
		if left[i].Type != "" || right[i].Type != "" || field.Type == format.RowKey {
			continue
		}
		left[i].Type, left[i].Format, left[i].Inferred = field.Type, field.Format, field.Inferred
		if field.Inferred { // keys that match by spelling must be read alike
			right[i].Type, right[i].Format, right[i].Inferred = field.Type, field.Format, true
		}
	}
	return left, right
}
