package table_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/table"
)

func numbered(from, to int, layout string) string {
	var text strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprintf(&text, layout, i)
	}
	return text.String()
}

func TestHotKey(t *testing.T) {
	eachSetting(t, func(t *testing.T, s setting) {
		input := in(write(t, "in.csv", "k,n\nz,0\n"+numbered(0, 9, "m,%d\n")+"a,0\n"))
		s.run(t, table.Sort{Input: input, Keys: keys("k"), Output: folder("sorted", 4)})
		equal(t, s.parts(t, "sorted"), []string{lines("k,n a,0 m,0 m,1"), lines("k,n m,2 m,3 m,4"), lines("k,n m,5 m,6 m,7"), lines("k,n m,8 m,9 z,0")})

		s.run(t, table.Partition{Input: input, Keys: keys("k"), Output: folder("cut", 3)})
		equal(t, s.parts(t, "cut"), []string{"k,n\na,0\n", "k,n\n" + numbered(0, 9, "m,%d\n"), "k,n\nz,0\n"})
	})
}

func TestBalance(t *testing.T) {
	pairs := strings.SplitAfter(numbered(1, 12, "north,%d\n")+numbered(1, 12, "south,%d\n"), "\n")
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
	cases := map[string]struct {
		extension string
		files     []string
		keys      []string
		output    table.Output
		rows      []int64
	}{
		"composite key": {".csv", []string{"site,slot\n" + strings.Join(pairs, "")}, []string{"site", "slot"}, table.Output{Parts: 6}, slices.Repeat([]int64{4}, 6)},
		"unequal files": {".csv", []string{"k\n" + numbered(1, 4, "%d\n"), "k\n" + numbered(5, 400, "%d\n")}, []string{"k"}, table.Output{Parts: 4}, slices.Repeat([]int64{100}, 4)},
		"by bytes":      {".txt", []string{numbered(1, 10, "a%0998d\n") + numbered(1, 1000, "b%08d\n")}, nil, table.Output{Parts: 2, BalanceBytes: true}, []int64{10, 1000}},
		"part size":     {".csv", []string{"name\n" + numbered(1, 20, "r%08d\n")}, []string{"name"}, table.Output{PartSize: 50}, slices.Repeat([]int64{4}, 5)},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			eachSetting(t, func(t *testing.T, s setting) {
				var input table.Input
				for i, text := range c.files {
					input.Paths = append(input.Paths, write(t, fmt.Sprint(i, c.extension), text))
				}
				sorted, cut := c.output, c.output
				sorted.Path, cut.Path = "sorted", "cut"
				s.run(t, table.Sort{Input: input, Keys: keys(c.keys...), Output: sorted})
				s.run(t, table.Partition{Input: input, Keys: keys(c.keys...), Output: cut})
				for _, folder := range []string{"sorted", "cut"} {
					equal(t, rowCounts(t, folder), c.rows)
					for _, part := range s.parts(t, folder) {
						if c.output.PartSize > 0 {
							equal(t, len(part), 45)
						}
					}
				}
			})
		})
	}
}

func TestMorePartsThanRows(t *testing.T) {
	eachSetting(t, func(t *testing.T, s setting) {
		input := in(write(t, "a.csv", "k\n8\n2\n"), write(t, "b.csv", "k\n"), write(t, "c.csv", ""), write(t, "d.csv", "k\n5\n"))
		s.run(t, table.Sort{Input: input, Keys: keys("k"), Output: folder("out", 7)})
		parts, rows := s.parts(t, "out"), ""
		for _, part := range parts {
			equal(t, part[:2], "k\n")
			rows += part[2:]
		}
		equal(t, len(parts), 7)
		equal(t, rows, lines("2 5 8"))
	})
}

func TestSortedFiles(t *testing.T) {
	const mark = "\ufeff"
	cases := map[string]struct {
		extension string
		files     []string
		key, want string
	}{
		"JSON nulls":  {".jsonl", []string{lines(`{"t":"oak"} {"t":null} {} {"t":""} {"t":"elm"}`)}, "t", lines(`{"t":""} {"t":"elm"} {"t":"oak"} {"t":null} {}`)},
		"nested path": {".ndjson", []string{lines(`{"a":{"b":10}} {"a":{"b":9}}`)}, "a.b", lines(`{"a":{"b":9}} {"a":{"b":10}}`)},
		"odd numbers": {".csv", []string{lines("n 7.5 NaN -1 inf 4 -inf 1e1")}, "n", lines("n -inf -1 4 7.5 1e1 inf NaN")},
		"nulls last":  {".csv", []string{lines("n,i ,a 1,b 2,c")}, "n:desc", lines("n,i 2,c 1,b ,a")},
		"nulls first": {".csv", []string{lines("n,i 2,c ,a 1,b")}, "n:nullsfirst", lines("n,i ,a 1,b 2,c")},
		"quoted line breaks": {".csv", []string{"id,memo\n3,\"x\n1,like a row\ny\"\n2,\"say \"\"hi\"\"\"\n"}, "id",
			"id,memo\n2,\"say \"\"hi\"\"\"\n3,\"x\n1,like a row\ny\"\n"},
		"stray quote in CSV": {".csv", []string{"id,item\n2,9\" nail\n1,screw\n"}, "id", "id,item\n1,screw\n2,9\" nail\n"},
		"open quote in TSV":  {".tsv", []string{"id\titem\n2\t\"open\n1\tshut\n"}, "id", "id\titem\n1\tshut\n2\t\"open\n"},
		"marks and CRLF":     {".csv", []string{mark + "\"id\",v\r\n2,b\r\n", mark + "\"id\",v\r\n1,a\r\n"}, "id", mark + "\"id\",v\r\n1,a\r\n2,b\r\n"},
		"no last newline":    {".txt", []string{"pear\nfig", "kiwi\n"}, "", "fig\nkiwi\npear\n"},
		"columns by name":    {".csv", []string{"town,pop\nUlm,12\n", "pop,town\n7,Aue\n"}, "town", "town,pop\nAue,7\nUlm,12\n"},
		"whole rows":         {".csv", []string{lines("z,y 9,b 10,a")}, "", lines("z,y 10,a 9,b")},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			eachSetting(t, func(t *testing.T, s setting) {
				job := table.Sort{Keys: keys(strings.Fields(c.key)...)}
				for i, text := range c.files {
					job.Input.Paths = append(job.Input.Paths, write(t, fmt.Sprint(i, c.extension), text))
				}
				equal(t, s.run(t, job).stdout, c.want)
				job.Output = folder("out", 1)
				s.run(t, job)
				equal(t, s.parts(t, "out"), []string{c.want})
				equal(t, manifestOf(t, "out").Parts[0].Name, "part-00000"+c.extension)
			})
		})
	}
}

func TestGroupedFiles(t *testing.T) {
	cases := map[string]struct {
		input, key string
		aggregates []string
		want       string
	}{
		"zeros":          {"n -0.0 0 0.00 -2", "n:num", []string{"count"}, "n,count -2,1 -0.0,3"},
		"spellings":      {"n 0042 42 007", "n", []string{"count"}, "n,count 007,1 42,1 0042,1"},
		"exact sum":      {"k,v a,0.1 a,0.2 a,9007199254740993", "k", []string{"sum v"}, "k,sum_v a,9007199254740993.3"},
		"wide sums":      {"k,v a,9000000000000000000 a,900000000000000000 a,0.25 b,1e30 b,1 c,inf c,1", "k", []string{"sum v"}, "k,sum_v a,9900000000000000000.25 b,1000000000000000000000000000001 c,inf"},
		"overflow":       {"k,v" + strings.Repeat(" a,999999999999999999", 20), "k", []string{"sum v", "mean v"}, "k,sum_v,mean_v a,19999999999999999980,1000000000000000000"},
		"empty values":   {"k,v a, b,1 b, b,2 ,7", "k", []string{"count", "sum v", "mean v", "min v", "max v"}, "k,count,sum_v,mean_v,min_v,max_v a,1,,,, b,3,3,1.5,1,2 ,1,7,7,7,7"},
		"first of ties":  {"k,v a,1.0 a,10 a,1 a,1e1", "k", []string{"min v", "max v"}, "k,min_v,max_v a,1.0,10"},
		"dates and text": {"k,d,t a,31/01/2026,b a,01/02/2026,ab", "k", []string{"max d", "min t"}, "k,max_d,min_t a,01/02/2026,ab"},
		"clashing names": {"count,v x,1", "count", []string{"count", "sum v", "sum v"}, "count,count_2,sum_v,sum_v_2 x,1,1,1"},
		"decimal commas": {"k;v a;1,5 a;2,25", "k", []string{"sum v"}, "k;sum_v a;3,75"},
		"keys alone":     {"k,v b,1 a,2 b,3", "k:desc", nil, "k b a"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			eachSetting(t, func(t *testing.T, s setting) {
				s.run(t, table.Group{Input: in(write(t, "in.csv", lines(c.input))), Keys: keys(c.key), Aggregates: aggregates(c.aggregates...), Output: folder("out", 1)})
				equal(t, s.parts(t, "out"), []string{lines(c.want)})
			})
		})
	}
}

func TestGroupGivesItsMemoryBack(t *testing.T) {
	eachSetting(t, func(t *testing.T, s setting) {
		before := slab.InUse()
		input := in(write(t, "in.csv", "k,v\n"+numbered(1, 30_000, "%d,1\n")))
		s.run(t, table.Group{Input: input, Keys: keys("k"), Aggregates: aggregates("sum v"), Output: table.Output{Path: "out.csv"}})
		equal(t, slab.InUse(), before)
	})
}

func TestAggregateOfText(t *testing.T) {
	eachSetting(t, func(t *testing.T, s setting) {
		input := in(write(t, "in.csv", lines("k,v a,1 a,NA b,2")))
		for _, function := range []string{"sum", "mean", "min", "max"} {
			_, err := s.try(t, table.Group{Input: input, Keys: keys("k"), Aggregates: aggregates(function + " v"), Output: table.Output{Path: "out"}}, "")
			fails(t, err, "in.csv, line 3", `"NA" is not a number`)
			absent(t, "out")
		}
	})
}

func TestLongIntegers(t *testing.T) {
	eachSetting(t, func(t *testing.T, s setting) {
		sorted := []string{"7300000000000000001", "7300000000000000003", "18446744073709551615"}
		input := in(write(t, "in.csv", lines("n "+sorted[1]+" "+sorted[0]+" "+sorted[2])))
		s.run(t, table.Sort{Input: input, Keys: keys("n"), Output: folder("out", 3)})
		for i, part := range s.parts(t, "out") {
			equal(t, part, lines("n "+sorted[i]))
			equal(t, manifestOf(t, "out").Parts[i].First.Values, sorted[i:i+1])
		}
	})
}

func TestLateMisfit(t *testing.T) {
	text := "ref\n" + numbered(1, 50_000, "%d\n") + "X9\n"
	eachSetting(t, func(t *testing.T, s setting) {
		input := in(write(t, "in.csv", text))
		result := s.run(t, table.Sort{Input: input, Keys: keys("ref")})
		equal(t, result.stdout, text)
		equal(t, len(result.profile.Warnings), 1)
		equal(t, result.profile.Warnings[0].Count, 1)
		equal(t, result.profile.Notes, []string{"ref is read as numbers"})

		_, err := s.try(t, table.Sort{Input: input, Keys: keys("ref:num"), Output: table.Output{Path: "out"}}, "")
		fails(t, err, "in.csv, line 50002", "X9")
		absent(t, "out")
	})
}

func TestEmptyKeysMatchNothing(t *testing.T) {
	eachSetting(t, func(t *testing.T, s setting) {
		job := table.Join{
			Left: in(write(t, "l.csv", lines("k,l ,a ,b x,c"))), Right: in(write(t, "r.csv", lines("k,r ,p ,q x,s"))),
			LeftKeys: keys("k"), RightKeys: keys("k"), Sorted: true,
		}
		for how, want := range map[table.How]string{
			table.Inner: "k,l,r x,c,s", table.Left: "k,l,r x,c,s ,a, ,b,", table.Right: "k,l,r x,c,s ,,p ,,q",
			table.Full: "k,l,r x,c,s ,a, ,b, ,,p ,,q", table.Semi: "k,l x,c", table.Anti: "k,l ,a ,b",
		} {
			job.How = how
			equal(t, s.run(t, job).stdout, lines(want))
		}
	})
}

func TestJoinOfTwoDateFormats(t *testing.T) {
	t.Chdir(t.TempDir())
	job := table.Join{
		Left: in(write(t, "l.csv", lines("d,l 01/02/2026,a"))), Right: in(write(t, "r.csv", lines("d,r 02/01/2026,p 03/01/2026,q"))),
		LeftKeys: keys("d:date=dmy"), RightKeys: keys("d:date=mdy"), Output: folder("out", 1),
	}
	roomy.run(t, job)
	equal(t, roomy.parts(t, "out"), []string{lines("d,l,r 01/02/2026,a,p")})

	job.How, job.Output = table.Full, folder("full", 1)
	_, err := roomy.try(t, job, "")
	fails(t, err, "r.csv, line 3", "another value")
}

func TestGzipMembers(t *testing.T) {
	var members bytes.Buffer
	for _, text := range []string{"pear\nfi", "g\n", "kiwi\n"} {
		w := gzip.NewWriter(&members)
		_, err := w.Write([]byte(text))
		must(t, err)
		must(t, w.Close())
	}
	eachSetting(t, func(t *testing.T, s setting) {
		equal(t, s.run(t, table.Sort{Input: in(write(t, "whole.gz", members.String()))}).stdout, lines("fig kiwi pear"))
		_, err := s.try(t, table.Sort{Input: in(write(t, "cut.gz", members.String()[:members.Len()-6])), Output: table.Output{Path: "out"}}, "")
		fails(t, err, "cut.gz")
		absent(t, "out")
	})
}
