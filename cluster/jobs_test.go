package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/cluster"
	"github.com/cleave/cleave/storage"
)

type arguments struct {
	Kind, Input, Output string
	// Marker is a file through which a test and its workers talk.
	Marker string
}

var (
	wholeLine = cleave.Itself[string]()
	firstWord = cleave.By(func(line string) string { return line[:strings.IndexByte(line, ' ')] })
)

var testJob = cluster.Define("test", func(_ context.Context, args arguments, options ...cleave.Option) (*cleave.Env, error) {
	env := cleave.NewEnv(append(options, cleave.Parallelism(5))...)
	read := func() cleave.DataSet[string] { return cleave.ReadLines(env, args.Input) }
	out := func(name string) string { return storage.Join(args.Output, name) }
	switch args.Kind {
	case "sort":
		cleave.WriteLines(read().Sort(firstWord), out("sorted"))
	case "many parts":
		cleave.WriteLines(read().Sort(wholeLine).WithParallelism(50), out("sorted"))
	case "ranges":
		cleave.WriteLines(read().Sort(firstWord), out("sorted.txt.gz"), cleave.OneFile())
		cleave.WriteLines(read().PartitionByRange(firstWord), out("ranges"))
	case "everything":
		buildEverything(env, read, out)
	case "waiting":
		cleave.WriteLines(read().Sort(firstWord).Filter(func(string) bool { return waitFor(args.Marker) }), out("sorted"))
	case "bad":
		cleave.WriteLines(cleave.TryMap(read().Sort(firstWord).First(1), func(line string) (string, error) {
			return "", errors.Join(fmt.Errorf("bad line %q", line[:3]), appendTo(args.Marker))
		}), out("never"))
	case "moody":
		cleave.WriteLines(read().First(int64(os.Getpid())), out("never"))
	case "collect":
		read().Collect()
	}
	return env, nil
})

// waitFor says that it has been called, and then dawdles until a file exists.
func waitFor(marker string) bool {
	if _, err := os.Stat(marker); err != nil {
		_ = os.WriteFile(marker+".reached", nil, 0o600) // the test times out without it
		time.Sleep(200 * time.Microsecond)
	}
	return true
}

func appendTo(marker string) error {
	file, err := os.OpenFile(marker, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString("x")
	return errors.Join(err, file.Close())
}

// buildEverything has every kind of stage.
func buildEverything(env *cleave.Env, read func() cleave.DataSet[string], out func(string) string) {
	type counted = cleave.Counted[string]
	seen := env.Counter("lines")
	lines := read().Filter(func(string) bool { seen.Add(1); return true })
	words := cleave.FlatMap(lines, func(line string, emit func(string)) error {
		for word := range strings.FieldsSeq(line) {
			emit(word)
		}
		return nil
	})
	counts := cleave.Count(words.PartitionByRange(wholeLine).GroupBy(wholeLine))
	counts.WriteText(out("counts"), func(line []byte, c counted) []byte { return fmt.Appendf(line, "%s %d", c.First, c.Count) })
	cleave.WriteLines(lines.Sort(wholeLine.Desc()), out("sized"), cleave.PartSize(100_000), cleave.Compress(storage.Zstd))

	frequent := cleave.Map(counts.Filter(func(c counted) bool { return c.Count > 20 }), func(c counted) string { return c.First })
	cleave.WriteLines(cleave.SemiJoin(lines, frequent, firstWord, wholeLine).Sort(wholeLine), out("frequent.txt"), cleave.OneFile())
	cleave.WriteLines(cleave.AntiJoin(lines, frequent, firstWord, wholeLine).WithHint(cleave.ShuffleByRange), out("rare"))
	bounded := func(d cleave.DataSet[string], key cleave.Key[string]) cleave.DataSet[string] {
		return d.Sort(key).WithBounds(cleave.Bound{"2"}, cleave.Bound{"20"}, cleave.Bound{"7"}).Filter(func(string) bool { return true })
	}
	cleave.WriteLines(cleave.SemiJoin(bounded(lines, firstWord), bounded(frequent, wholeLine), firstWord, wholeLine), out("merged"))
	cleave.WriteLines(lines.Sort(firstWord).Filter(func(string) bool { return true }).Distinct(firstWord), out("distinct"))

	lengths := cleave.Map(lines, func(line string) int { return len(line) })
	shrunk := lengths.Iterate(2, func(current cleave.DataSet[int]) cleave.DataSet[int] {
		least := current.Min(cleave.Itself[int]()).Broadcast()
		return cleave.Map(current, func(n int) int { return n - least.Records()[0]/2 }).Using(least).PartitionByRange(cleave.Itself[int]())
	})
	sums := cleave.MapPartition(shrunk, func(part int, lengths iter.Seq[int], emit func(int)) error {
		sum := part
		for n := range lengths {
			sum = sum*3%1_000_003 + n
		}
		emit(sum)
		return nil
	})
	sums.WriteText(out("sums"), func(line []byte, n int) []byte { return strconv.AppendInt(line, int64(n), 10) })
}
