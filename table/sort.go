package table

import (
	"context"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
)

// Sort orders rows by a key. It is stable. Parts differ by at most one row, so a run of equal keys may span them.
type Sort struct {
	Input Input `json:"input"`
	// Keys, if there are none, are those of Output.Like, or else the whole row in byte order,
	// which in Parquet is each column in turn.
	Keys    []format.KeySpec `json:"keys,omitempty"`
	Reverse bool             `json:"reverse,omitempty"` // turns the direction of each key
	Unique  bool             `json:"unique,omitempty"`  // keeps the first row of each key
	Output  Output           `json:"output"`
}

// Build implements [Job].
func (s Sort) Build(ctx context.Context, env *cleave.Env) error { return s.build(ctx, env, false) }

// Partition cuts rows into ascending ranges of a key. Equal keys share a part, and each part keeps the
// input order. The fields are as in [Sort], and the output is a folder.
type Partition struct {
	Input   Input            `json:"input"`
	Keys    []format.KeySpec `json:"keys,omitempty"`
	Reverse bool             `json:"reverse,omitempty"`
	Output  Output           `json:"output"`
}

// Build implements [Job].
func (p Partition) Build(ctx context.Context, env *cleave.Env) error {
	if !p.Output.Folder() {
		return UsageError("partition needs to know its parts; pass -n, --part-size or --like, and a folder with -o")
	}
	return Sort{Input: p.Input, Keys: p.Keys, Reverse: p.Reverse, Output: p.Output}.build(ctx, env, true)
}

func (s Sort) build(ctx context.Context, env *cleave.Env, rangesOnly bool) error {
	inputs, to, err := s.Output.prepare(ctx, env.Files(), true, s.Input)
	if err != nil {
		return err
	}
	in := inputs[0]
	if err := to.follow(in); err != nil {
		return err
	}
	if in.Format == Lines && len(s.Keys) == 0 {
		key := cleave.Itself[string]()
		if s.Reverse || to.like != nil && keyedByLine(to.like) && to.like.Keys[0].Descending {
			key = key.Desc()
		}
		write(to, arrange(cleave.ReadLines(env, in.Paths...), key, s.Unique, rangesOnly), cleave.Lines())
		return nil
	}
	rows, key, err := openKeyed(ctx, env.Files(), in, keyOptions{s.Keys, s.Reverse, to})
	if err != nil {
		return err
	}
	addNotes(env, key.Notes())
	var order []format.SortColumn
	if !rangesOnly {
		order = key.SortColumns()
	}
	write(to, arrange(cleave.Read(env, rows), engineKey(key), s.Unique, rangesOnly), rows.Format(order))
	return nil
}

func arrange[T any](records cleave.DataSet[T], key cleave.Key[T], unique, rangesOnly bool) cleave.DataSet[T] {
	switch {
	case rangesOnly:
		return records.PartitionByRange(key)
	case unique:
		return records.Distinct(key).Sort(key)
	}
	return records.Sort(key)
}
