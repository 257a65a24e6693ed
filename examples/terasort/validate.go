package main

import (
	"context"
	"fmt"
	"hash/maphash"
	"iter"

	"github.com/cleave/cleave"
)

// A summary describes some consecutive records.
type summary struct {
	records  int64
	checksum uint64 // a sum of hashes, which no reordering changes
	descent  int64  // the index of the first record whose key is below the one before, or 0
}

// validate checks that sorted holds the records of input in key order, and returns their number.
func validate(ctx context.Context, input, sorted string) (int64, error) {
	env := cleave.NewEnv() // one partition, so that one call sees all of a data set in order
	seed := maphash.MakeSeed()
	summarize := func(_ int, records iter.Seq[record], emit func(summary)) error {
		var s summary
		previous := ""
		for r := range records {
			if r.key() < previous && s.descent == 0 {
				s.descent = s.records
			}
			s.records++
			s.checksum += maphash.String(seed, string(r))
			previous = r.key()
		}
		emit(s)
		return nil
	}
	before := cleave.MapPartition(cleave.Read(env, recordFiles{input}), summarize).Collect()
	after := cleave.MapPartition(cleave.Read(env, recordFiles{sorted}), summarize).Collect()
	if _, err := env.Execute(ctx); err != nil {
		return 0, err
	}

	want, got := before.Records()[0], after.Records()[0]
	switch {
	case got.descent != 0:
		return 0, fmt.Errorf("%s: record %d is out of order", sorted, got.descent+1)
	case got.records != want.records:
		return 0, fmt.Errorf("%s has %d records, and %s has %d", sorted, got.records, input, want.records)
	case got.checksum != want.checksum:
		return 0, fmt.Errorf("%s holds other records than %s", sorted, input)
	}
	return got.records, nil
}
