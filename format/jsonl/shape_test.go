package jsonl

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cleave/cleave/format"
)

var models = []string{
	`{"id":1,"k":"x\n","a":{"b":[1,2]},"z":null}`,
	` { "k" : -1.5e3 , "a name of over sixteen bytes" : true , "k" : 2 , "z" : "" } `,
	`{"\u006b":[],"a.b":7,"z":0,"a":{"b":8}}`,
	`{"z":1}`, `{}`, `[1,2]`,
}

// checkShape holds a line that follows a model to what it gives alone.
func checkShape(t *testing.T, model, line string) {
	if skipValue(model, skipSpace(model, 0), 0) < 0 {
		return
	}
	usual := shape(nil).learn(model)
	for _, text := range []string{line, line + "\n" + strings.Repeat(" ", 16)} {
		if got, want := usual.skip(text), skipValue(text, skipSpace(text, 0), 0); got != want {
			t.Fatalf("%q after %q: skipped to %d, want %d", line, model, got, want)
		}
	}
	rows := append(slices.Repeat([]format.Row{{Data: model}}, leastAlike), format.Row{Data: line})
	for _, paths := range [][]string{{"k"}, {"z", "k"}, {"a.b", "z"}, {"k", "k"}, {"a"}} {
		got, want := make([]format.Cell, len(rows)*len(paths)), make([]format.Cell, len(paths))
		_, err := newCellReader(paths)(rows, got)
		_, wantErr := newCellReader(paths)(rows[leastAlike:], want)
		if got = got[leastAlike*len(paths):]; (err == nil) != (wantErr == nil) || err == nil && !slices.Equal(got, want) {
			t.Fatalf("%v of %q after %q: got %v and %v, want %v and %v", paths, line, model, got, err, want, wantErr)
		}
	}
}

func FuzzShape(f *testing.F) {
	for _, model := range models {
		for _, line := range models {
			f.Add(model, line)
		}
	}
	f.Fuzz(checkShape)
}

func TestRowsThatStrayFromTheirShape(t *testing.T) {
	const alphabet = `{}[]",: k1\`
	r := rand.New(rand.NewPCG(3, 4))
	for range 10_000 {
		model := models[r.IntN(len(models))]
		i, other := r.IntN(len(model)), string(alphabet[r.IntN(len(alphabet))])
		checkShape(t, model, model[:i]+other[:r.IntN(2)]+model[i+r.IntN(2):])
	}
}
