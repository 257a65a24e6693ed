package csv_test

import (
	"context"
	"log"
	"strings"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/format/csv"
	"github.com/cleave/cleave/storage"
)

func ExampleOpen() {
	ctx := context.Background()
	files := &storage.FS{Stdin: strings.NewReader("town;area\n\"Ulm\";118,7\nAue;20,9\n")}
	table, err := csv.Open(ctx, files, csv.Options{}, "-")
	if err != nil {
		log.Fatal(err)
	}
	key, err := format.ResolveKey(ctx, table, format.KeySpec{Column: "area"})
	if err != nil {
		log.Fatal(err)
	}
	env := cleave.NewEnv(cleave.Files(files))
	cleave.Read(env, table).Sort(cleave.CustomKey(key.Encoding())).Write("-", table.Format(key.SortColumns()))
	if _, err := env.Execute(ctx); err != nil {
		log.Fatal(err)
	}
	// Output:
	// town;area
	// Aue;20,9
	// "Ulm";118,7
}

func ExampleRead() {
	type town struct {
		Name       string `csv:"town"`
		Population *int
	}
	env := cleave.NewEnv(cleave.Files(&storage.FS{Stdin: strings.NewReader("population,town\n129942,Ulm\n,Aue\n")}))
	towns := cleave.Read(env, csv.Read[town](csv.Options{}, "-"))
	towns.Sort(cleave.By(func(t town) string { return t.Name })).Write("-", csv.Format[town](csv.Options{Delimiter: '|'}))
	if _, err := env.Execute(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// town|Population
	// Aue|
	// Ulm|129942
}
