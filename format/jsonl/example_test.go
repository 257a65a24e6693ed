package jsonl_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/format/jsonl"
	"github.com/cleave/cleave/storage"
)

func ExampleOpen() {
	ctx := context.Background()
	files := &storage.FS{Stdin: strings.NewReader(`{"order": {"total": 9.50}}
{"order": {}}
{"order": {"total": 1e2}}
`)}
	table, err := jsonl.Open(ctx, files, "-")
	if err != nil {
		log.Fatal(err)
	}
	key, err := format.ResolveKey(ctx, table, format.KeySpec{Column: "order.total", Descending: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(key.Notes())

	env := cleave.NewEnv(cleave.Files(files))
	cleave.Read(env, table).Sort(cleave.CustomKey(key.Encoding())).Write("-", table.Format(key.SortColumns()), cleave.OneFile())
	if _, err := env.Execute(ctx); err != nil {
		log.Fatal(err)
	}
	// Output:
	// [order.total is read as numbers]
	// {"order": {"total": 1e2}}
	// {"order": {"total": 9.50}}
	// {"order": {}}
}
