package table_test

import (
	"context"
	"log"
	"strings"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/storage"
	"github.com/cleave/cleave/table"
)

func ExampleGroup() {
	sales := strings.NewReader("town,amount\nUlm,0.10\nAue,5\nUlm,0.20\n")
	env := cleave.NewEnv(cleave.Files(&storage.FS{Stdin: sales}))

	job := table.Group{
		Input:      table.Input{Format: table.CSV},
		Keys:       []format.KeySpec{{Column: "town"}},
		Aggregates: []table.Aggregate{{Function: table.Count}, {Function: table.Sum, Column: "amount"}},
	}
	if err := job.Build(context.Background(), env); err != nil {
		log.Fatal(err)
	}
	if _, err := env.Execute(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// town,count,sum_amount
	// Aue,1,5
	// Ulm,2,0.30
}
