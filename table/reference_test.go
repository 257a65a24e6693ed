package table_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cleave/cleave/table"
)

// randomRows returns rows of k, n and t. Some keys and numbers are null, and a hot key has a share of the rows.
func randomRows(seed uint64, count, distinct int, hot float64) [][]string {
	random := rand.New(rand.NewPCG(seed, 0))
	rows := make([][]string, count)
	for i := range rows {
		row := []string{fmt.Sprintf("k%x", random.IntN(distinct)), strconv.Itoa(random.IntN(2000) - 1000), fmt.Sprintf(`t, "%d" é`, random.Uint32())}
		if random.Float64() < hot {
			row[0] = "k7"
		}
		for column := range 2 {
			if random.IntN(20) == 0 {
				row[column] = ""
			}
		}
		rows[i] = row
	}
	return rows
}

func compareKeys(a, b string) int {
	if a == "" || b == "" {
		return cmp.Compare(b, a) // nulls come last
	}
	return cmp.Compare(a, b)
}

func sortedByKey(rows [][]string) [][]string {
	return slices.SortedStableFunc(slices.Values(rows), func(a, b []string) int { return compareKeys(a[0], b[0]) })
}

func eachFormat(t *testing.T, test func(t *testing.T, f table.Format, s setting)) {
	for _, f := range tableFormats {
		for name, s := range map[string]setting{"roomy": roomy, "tiny": tiny} {
			t.Run(string(f)+", "+name, func(t *testing.T) {
				t.Chdir(t.TempDir())
				test(t, f, s)
			})
		}
	}
}

func TestSortMatchesReference(t *testing.T) {
	rows := randomRows(1, 2000, 300, 0.4)
	eachFormat(t, func(t *testing.T, f table.Format, s setting) {
		input := in(writeTable(t, "in", f, rows))
		s.run(t, table.Sort{Input: input, Keys: keys("k"), Output: folder("all", 7)})
		equal(t, s.readFolder(t, f, "all", "k", "n", "t"), sortedByKey(rows))

		firsts := slices.CompactFunc(sortedByKey(rows), func(a, b []string) bool { return a[0] == b[0] })
		result := s.run(t, table.Sort{Input: input, Keys: keys("k"), Unique: true, Output: folder("unique", 7)})
		equal(t, s.readFolder(t, f, "unique", "k", "n", "t"), firsts)
		equal(t, shuffles(result.profile), 1)

		// A key spans the parts of this input.
		result = s.run(t, table.Sort{Input: in("all"), Keys: keys("k"), Unique: true, Output: folder("again", 3)})
		equal(t, s.readFolder(t, f, "again", "k", "n", "t"), firsts)
		equal(t, shuffles(result.profile), 0)
	})
}

func TestParquetWithoutKeys(t *testing.T) {
	t.Chdir(t.TempDir())
	a9, a10, b := []string{"a", "9", "y"}, []string{"a", "10", "x"}, []string{"b", "1", "x"}
	job := table.Sort{Input: in(writeTable(t, "in", table.Parquet, [][]string{b, a10, a9, a10})), Unique: true}
	equal(t, readTable(t, table.Parquet, tiny.run(t, job).stdout, "k", "n", "t"), [][]string{a9, a10, b})
}

func plainGroup(rows [][]string) (groups [][]string) {
	byKey := map[string][][]string{}
	for _, row := range rows {
		byKey[row[0]] = append(byKey[row[0]], row)
	}
	for _, key := range slices.SortedFunc(maps.Keys(byKey), compareKeys) {
		var numbers []int
		sum, lastText := 0, ""
		for _, row := range byKey[key] {
			if n, err := strconv.Atoi(row[1]); err == nil {
				numbers, sum = append(numbers, n), sum+n
			}
			lastText = max(lastText, row[2])
		}
		group := []string{key, lastText, "", strconv.Itoa(len(byKey[key])), "", "", ""}
		if len(numbers) > 0 {
			group[2], group[4] = strconv.Itoa(sum), strconv.FormatFloat(float64(sum)/float64(len(numbers)), 'f', -1, 64)
			group[5], group[6] = strconv.Itoa(slices.Min(numbers)), strconv.Itoa(slices.Max(numbers))
		}
		groups = append(groups, group)
	}
	return groups
}

func TestGroupMatchesReference(t *testing.T) {
	rows := randomRows(2, 4000, 1500, 0.3)
	columns := []string{"k", "max_t", "sum_n", "count", "mean_n", "min_n", "max_n"}
	eachFormat(t, func(t *testing.T, f table.Format, s setting) {
		file := writeTable(t, "in", f, rows)
		s.run(t, table.Sort{Input: in(file), Keys: keys("k"), Output: folder("sorted", 5)})
		s.run(t, table.Partition{Input: in(file), Keys: keys("k"), Output: folder("cut", 5)})
		for i, c := range []struct {
			input, key string
			shuffles   int
		}{{file, "k", 1}, {file, "k:text", 1}, {"sorted", "k", 0}, {"cut", "K", 0}} {
			job := table.Group{Input: in(c.input), Keys: keys(c.key), Output: folder(fmt.Sprint("out", i), 4),
				Aggregates: aggregates("max t", "sum n", "count", "mean n", "min n", "max n")}
			equal(t, shuffles(s.run(t, job).profile), c.shuffles)
			equal(t, s.readFolder(t, f, job.Output.Path, columns...), plainGroup(rows))
		}
	})
}

// plainJoin returns the rows in key order, and then in left and right input order.
func plainJoin(how table.How, left, right [][]string) (joined [][]string) {
	matched := map[string]bool{}
	for _, l := range left {
		for _, r := range right {
			if l[0] == r[0] && l[0] != "" {
				if matched[l[0]] = true; how != table.Semi && how != table.Anti {
					joined = append(joined, slices.Concat(l, r[1:]))
				}
			}
		}
		if how == table.Semi && matched[l[0]] || how == table.Anti && !matched[l[0]] {
			joined = append(joined, l)
		} else if (how == table.Left || how == table.Full) && !matched[l[0]] {
			joined = append(joined, slices.Concat(l, []string{"", ""}))
		}
	}
	for _, r := range right {
		if (how == table.Right || how == table.Full) && !matched[r[0]] {
			joined = append(joined, []string{r[0], "", "", r[1], r[2]})
		}
	}
	return sortedByKey(joined)
}

func TestJoinMatchesReference(t *testing.T) {
	left, right := randomRows(3, 900, 500, 0.05), randomRows(4, 400, 700, 0.05)
	inAnyOrder := func(rows [][]string) [][]string { return slices.SortedFunc(slices.Values(rows), slices.Compare) }
	eachFormat(t, func(t *testing.T, f table.Format, s setting) {
		leftFile, rightFile := writeTable(t, "left", f, left), writeTable(t, "right", f, right)
		s.run(t, table.Partition{Input: in(leftFile), Keys: keys("k"), Output: folder("lefts", 4)})
		s.run(t, table.Partition{Input: in(rightFile), Output: table.Output{Path: "rights", Like: "lefts"}})
		for _, how := range table.Hows() {
			want, columns := plainJoin(how, left, right), []string{"k", "n", "t", "n_right", "t_right"}
			columns = columns[:len(want[0])]
			job := table.Join{Left: in(leftFile), Right: in(rightFile), LeftKeys: keys("k"), RightKeys: keys("k"), How: how}
			equal(t, inAnyOrder(readTable(t, f, s.run(t, job).stdout, columns...)), inAnyOrder(want))

			job.Output = table.Output{Path: "out", Parts: 3, Overwrite: true}
			equal(t, shuffles(s.run(t, job).profile), 2)
			equal(t, s.readFolder(t, f, "out", columns...), want)

			job.Left, job.Right = in("lefts"), in("rights")
			equal(t, shuffles(s.run(t, job).profile), 0)
			equal(t, s.readFolder(t, f, "out", columns...), want)
		}
	})
}

func TestWordCountMatchesReference(t *testing.T) {
	rows := randomRows(5, 3000, 800, 0.2)
	count := func(text string) (want string) {
		counts := map[string]int{}
		for _, word := range regexp.MustCompile(`[\pL\pM\p{Nd}_]+`).FindAllString(text, -1) {
			counts[word]++
		}
		var out strings.Builder
		for _, word := range slices.Sorted(maps.Keys(counts)) {
			fmt.Fprintf(&out, "%s\t%d\n", word, counts[word])
		}
		return out.String()
	}
	var values strings.Builder
	for _, row := range rows {
		values.WriteString(row[0] + " " + row[2] + " ")
	}
	eachFormat(t, func(t *testing.T, f table.Format, s setting) {
		file := writeTable(t, "in", f, rows)
		s.run(t, table.WordCount{Input: in(file), Columns: []string{"k", "t"}, Output: folder("out", 6)})
		equal(t, strings.Join(s.parts(t, "out"), ""), count(values.String()))
		if counts := rowCounts(t, "out"); slices.Max(counts)-slices.Min(counts) > 1 {
			t.Fatalf("the parts have %v rows", counts)
		}
		equal(t, s.run(t, table.Lookup{Folder: "out", Key: []any{"é"}}).stdout, "é\t3000\n")
		all := read(t, file)
		if f == table.Parquet {
			all = values.String()
		}
		equal(t, s.run(t, table.WordCount{Input: in(file)}).stdout, count(all))
	})
}

func TestSameBytesEveryTime(t *testing.T) {
	t.Chdir(t.TempDir())
	file, other := writeTable(t, "in", table.CSV, randomRows(6, 5000, 900, 0.3)), writeTable(t, "other", table.CSV, randomRows(7, 500, 900, 0))
	jobs := map[string]func(table.Input, table.Output) table.Job{
		"sort": func(i table.Input, o table.Output) table.Job {
			return table.Sort{Input: i, Keys: keys("n:desc"), Output: o}
		},
		"unique": func(i table.Input, o table.Output) table.Job {
			return table.Sort{Input: i, Keys: keys("n"), Unique: true, Output: o}
		},
		"partition": func(i table.Input, o table.Output) table.Job {
			return table.Partition{Input: i, Keys: keys("k"), Output: o}
		},
		"wordcount": func(i table.Input, o table.Output) table.Job { return table.WordCount{Input: i, Output: o} },
		"group": func(i table.Input, o table.Output) table.Job {
			return table.Group{Input: i, Keys: keys("n:num"), Aggregates: aggregates("min k", "mean n"), Output: o}
		},
		"join": func(i table.Input, o table.Output) table.Job {
			return table.Join{Left: i, Right: in(other), LeftKeys: keys("k"), RightKeys: keys("k"), How: table.Full, Output: o}
		},
	}
	for name, job := range jobs {
		for _, output := range []table.Output{{Parts: 5}, {Parts: 3, BalanceBytes: true}, {PartSize: 20_000}, {PartSize: 8000, Compression: "zstd"}} {
			t.Run(fmt.Sprintf("%s %+v", name, output), func(t *testing.T) {
				var want map[string]string
				for i, s := range settings {
					input := in(file)
					if i%2 == 1 {
						input = table.Input{Format: table.CSV}
					}
					output.Path = t.TempDir() + "/out"
					_, err := s.try(t, job(input, output), read(t, file))
					must(t, err)
					if i == 0 {
						want = snapshot(t, output.Path)
						s.parts(t, output.Path)
					}
					equal(t, snapshot(t, output.Path), want)
				}
			})
		}
	}
}
