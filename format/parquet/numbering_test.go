package parquet_test

import (
	"testing"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format/parquet"
)

func TestRowsAreNumberedAcrossFilesAndGroups(t *testing.T) {
	type row struct{ N int64 }
	rows := make([]row, 300_000)
	for i := range rows {
		rows[i].N = int64(i)
	}
	f := parquet.Format[row]()
	paths := []string{save(t, encode(f, rows[:200_000], 1, 1<<20)), write(t, f), save(t, encode(f, rows[200_000:], 1, 1<<30))}
	env := cleave.NewEnv(cleave.Threads(3), cleave.Memory(4<<20))
	numbered := cleave.ZipWithIndex(cleave.Read(env, parquet.Read[row](paths...)))
	right := numbered.Filter(func(z cleave.Indexed[row]) bool { return z.Index == z.Record.N }).Count().Collect()
	if report := must(env.Execute(t.Context())); right.Records()[0] != int64(len(rows)) || report.SpilledBytes > 0 {
		t.Errorf("%v rows have their number, and %d bytes were spilled", right.Records(), report.SpilledBytes)
	}
}
