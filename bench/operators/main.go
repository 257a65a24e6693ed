// Operators runs one operator of the library from CSV files to CSV files, as a user's program would.
//
//	operators NAME EVENTS LABELS OUTPUT
package main

import (
	"context"
	"log"
	"os"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format/csv"
)

type event struct {
	ID     int64   `csv:"id"`
	Key    string  `csv:"key"`
	Amount float64 `csv:"amount"`
	Note   string  `csv:"note"`
}

type label struct {
	Key   string `csv:"key"`
	Label string `csv:"label"`
}

// A job is one run: its inputs, and where it writes.
type job struct {
	env                    *cleave.Env
	events, labels, output string
}

// read takes only the columns that T has.
func read[T any](j job, path string) cleave.DataSet[T] {
	return cleave.Read(j.env, csv.Read[T](csv.Options{}, path))
}

func (j job) readEvents() cleave.DataSet[event] { return read[event](j, j.events) }
func (j job) readLabels() cleave.DataSet[label] { return read[label](j, j.labels) }

func write[T any](j job, records cleave.DataSet[T]) {
	records.Write(j.output, csv.Format[T](csv.Options{}), cleave.OneFile())
}

func writeParts(j job, events cleave.DataSet[event]) {
	const parts = 8
	events.WithParallelism(parts).Write(j.output, csv.Format[event](csv.Options{}))
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 5 || operators[os.Args[1]] == nil {
		log.Fatal("usage: operators NAME EVENTS LABELS OUTPUT")
	}
	env := cleave.NewEnv()
	operators[os.Args[1]](job{env, os.Args[2], os.Args[3], os.Args[4]})
	if _, err := env.Execute(context.Background()); err != nil {
		log.Fatal(err)
	}
}
