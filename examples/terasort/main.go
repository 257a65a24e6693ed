// Terasort generates, sorts and validates records of 100 bytes whose first 10 are the key.
// It shows how a program brings its own binary source and format.
//
//	terasort generate RECORDS OUTPUT PARTS
//	terasort sort     INPUT   OUTPUT PARTS
//	terasort validate INPUT   SORTED
package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strconv"

	"github.com/cleave/cleave"
)

const (
	recordSize = 100
	keySize    = 10
)

// A record is recordSize bytes. A string can point into the block that was read, which spares a copy.
type record string

func (r record) key() string { return string(r[:keySize]) }

func main() {
	log.SetFlags(0)
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	switch {
	case len(args) == 3 && args[0] == "validate":
		records, err := validate(ctx, args[1], args[2])
		if err == nil {
			fmt.Println(records, "records are in order, and are those of the input")
		}
		return err
	case len(args) == 4 && (args[0] == "generate" || args[0] == "sort"):
		parts, err := strconv.Atoi(args[3])
		if err != nil {
			return fmt.Errorf("PARTS is %q, not a number", args[3])
		}
		if args[0] == "sort" {
			return sortRecords(ctx, args[1], args[2], parts)
		}
		records, err := strconv.Atoi(args[1])
		if err != nil || records < 0 {
			return fmt.Errorf("RECORDS is %q, not a count", args[1])
		}
		return generate(ctx, records, args[2], parts)
	}
	return errors.New("usage: terasort generate RECORDS OUTPUT PARTS | sort INPUT OUTPUT PARTS | validate INPUT SORTED")
}

// generate writes records of a random key, the record's number and random filler.
func generate(ctx context.Context, records int, output string, parts int) error {
	const perSplit = 10_000
	env := cleave.NewEnv(cleave.Parallelism(parts))
	made := cleave.Generate(env, (records+perSplit-1)/perSplit, func(_ context.Context, split int, emit func(record)) error {
		var seed [32]byte
		binary.BigEndian.PutUint64(seed[:], uint64(split))
		random := rand.NewChaCha8(seed)
		var bytes [recordSize]byte
		for number := split * perSplit; number < min(records, (split+1)*perSplit); number++ {
			_, _ = random.Read(bytes[:]) // it never fails
			binary.BigEndian.PutUint64(bytes[keySize:], uint64(number))
			emit(record(bytes[:]))
		}
		return nil
	})
	made.Rebalance().Write(output, recordFormat)
	_, err := env.Execute(ctx)
	return err
}

func sortRecords(ctx context.Context, input, output string, parts int) error {
	env := cleave.NewEnv(cleave.Parallelism(parts))
	cleave.Read(env, recordFiles{input}).Sort(cleave.By(record.key).Named("key")).Write(output, recordFormat)
	_, err := env.Execute(ctx)
	return err
}
