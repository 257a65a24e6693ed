// Wordcount counts the words of INPUT into PARALLELISM part files, which are sorted when joined in name order.
package main

import (
	"context"
	"log"
	"os"
	"strconv"
	"unicode"

	"github.com/cleave/cleave"
)

type count struct {
	word string
	n    int64
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: wordcount INPUT OUTPUT PARALLELISM")
	}
	parallelism, err := strconv.Atoi(os.Args[3])
	if err != nil {
		log.Fatalf("PARALLELISM is %q, not a number", os.Args[3])
	}

	env := cleave.NewEnv(cleave.Parallelism(parallelism))
	byWord := cleave.By(func(c count) string { return c.word })

	ones := cleave.FlatMap(cleave.ReadLines(env, os.Args[1]), splitIntoCounts)
	totals := cleave.Sum(ones.PartitionByRange(byWord).GroupBy(byWord), func(c *count) *int64 { return &c.n })
	totals.WriteText(os.Args[2], func(line []byte, c count) []byte {
		return strconv.AppendInt(append(append(line, c.word...), '\t'), c.n, 10)
	})

	if _, err := env.Execute(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func splitIntoCounts(line string, emit func(count)) error {
	start := -1
	for i, r := range line {
		inWord := 'a' <= r && r <= 'z' || r >= '0' && (r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r))
		if inWord && start < 0 {
			start = i
		} else if !inWord && start >= 0 {
			emit(count{line[start:i], 1})
			start = -1
		}
	}
	if start >= 0 {
		emit(count{line[start:], 1})
	}
	return nil
}
