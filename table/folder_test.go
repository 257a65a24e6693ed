package table_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/storage"
	"github.com/cleave/cleave/table"
)

func editManifest(t *testing.T, folder string, edit func(*shards.Manifest)) {
	manifest := manifestOf(t, folder)
	edit(manifest)
	data, err := json.Marshal(manifest)
	must(t, err)
	write(t, filepath.Join(folder, shards.ManifestName), string(data))
}

func TestVerifyNamesTheFirstFault(t *testing.T) {
	const second, third = "out/part-00001.csv", "out/part-00002.csv"
	manifest := func(edit func(*shards.Manifest)) func(*testing.T) {
		return func(t *testing.T) { editManifest(t, "out", edit) }
	}
	cases := map[string]struct {
		spoil    func(*testing.T)
		mentions []string
	}{
		"missing part": {func(t *testing.T) { must(t, os.Remove(second)) }, []string{"part-00001.csv is missing"}},
		"extra part":   {func(t *testing.T) { write(t, "out/part-00009.csv", "k,v\n") }, []string{"part-00009.csv is not in the manifest"}},
		"size":         {func(t *testing.T) { write(t, second, "k,v\n") }, []string{"part-00001.csv has 4 bytes"}},
		"checksum":     {func(t *testing.T) { write(t, second, lines("k,v 3,x 4,d")) }, []string{"part-00001.csv", "checksum"}},
		"order, and a later fault": {func(t *testing.T) {
			write(t, second, lines("k,v 4,d 3,c"))
			write(t, third, lines("k,v 6,f 4,e"))
		}, []string{`part-00001.csv, line 3 is out of order: "3" follows "4"`}},
		"no manifest":  {func(t *testing.T) { must(t, os.Remove("out/_manifest.json")) }, []string{"no _manifest.json"}},
		"bad manifest": {func(t *testing.T) { write(t, "out/_manifest.json", "{") }, []string{"not a valid manifest"}},
		"count":        {manifest(func(m *shards.Manifest) { m.Parts[1].Rows++ }), []string{"part-00001.csv has 2 rows, and the manifest says 3"}},
		"first key":    {manifest(func(m *shards.Manifest) { m.Parts[1].First = m.Parts[1].Last }), []string{"first key", `is "3", and the manifest says "4"`}},
		"last key":     {manifest(func(m *shards.Manifest) { m.Parts[1].Last = m.Parts[1].First }), []string{"last key", "part-00001.csv"}},
		"no keys":      {manifest(func(m *shards.Manifest) { m.Parts[1].First, m.Parts[1].Last = nil, nil }), []string{"part-00001.csv has 2 rows"}},
		"across parts": {manifest(func(m *shards.Manifest) { slices.Reverse(m.Parts) }), []string{"part-00001.csv is out of order", "part-00002.csv before it"}},
		"spanning key": {manifest(func(m *shards.Manifest) { m.KeysSpanParts = false }), []string{`part-00002.csv shares the key "4"`}},
		"above bound":  {manifest(func(m *shards.Manifest) { m.Parts[0].Bound = m.Parts[0].First }), []string{"part-00000.csv", "outside its bounds"}},
		"below bound":  {manifest(func(m *shards.Manifest) { m.Parts[0].Bound = m.Parts[1].First }), []string{"part-00001.csv", "outside its bounds"}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			eachSetting(t, func(t *testing.T, s setting) {
				s.run(t, table.Sort{Input: in(write(t, "in.csv", lines("k,v 1,a 2,b 3,c 4,d 4,e 6,f"))), Keys: keys("k"), Output: folder("out", 3)})
				verdict, err := s.verify(t, "out")
				must(t, err)
				equal(t, verdict, table.Verdict{Rows: 6, Parts: 3, Key: "k:num", Sorted: true})
				c.spoil(t)
				_, err = s.verify(t, "out")
				fails(t, err, c.mentions...)
			})
		})
	}
}

func TestVerifyFolderOfAProgram(t *testing.T) {
	t.Chdir(t.TempDir())
	env := cleave.NewEnv(cleave.Parallelism(2))
	byLength := cleave.By(func(s string) int { return len(s) })
	cleave.WriteLines(cleave.FromSlice(env, []string{"ccc", "z", "aaaa", "yy"}).Sort(byLength), "out")
	_, err := env.Execute(t.Context())
	must(t, err)

	verdict, err := roomy.verify(t, "out")
	must(t, err)
	equal(t, verdict, table.Verdict{Rows: 4, Parts: 2})
	_, err = roomy.try(t, table.Lookup{Folder: "out", Key: []any{"1"}}, "")
	fails(t, err, "cannot be searched")
}

// spoil changes the last byte of data in a part, and keeps its size.
func spoil(t *testing.T, path string) {
	data := []byte(read(t, path))
	data[len(data)-3] ^= 1
	write(t, path, string(data))
}

func TestLookupOpensOnlyThePartsNeeded(t *testing.T) {
	rows := randomRows(8, 1500, 200, 0.3)
	eachFormat(t, func(t *testing.T, f table.Format, s setting) {
		s.run(t, table.Sort{Input: in(writeTable(t, "in", f, rows)), Keys: keys("k"), Output: folder("out", 12)})
		var needed []string
		for _, part := range manifestOf(t, "out").Parts {
			if path := "out/" + part.Name; part.First.Values[0] <= "k7" && part.Last.Values[0] >= "k7" {
				needed = append(needed, path)
			} else {
				write(t, path, strings.Repeat(`"`, int(part.Bytes))) // which no format can open
			}
		}
		if len(needed) < 2 || len(needed) > 6 {
			t.Fatalf("the hot key is in %v", needed)
		}
		job := table.Lookup{Folder: "out", Key: []any{"k7"}}
		want := slices.DeleteFunc(slices.Clone(rows), func(row []string) bool { return row[0] != "k7" })
		equal(t, readTable(t, f, s.run(t, job).stdout, "k", "n", "t"), want)

		spoil(t, needed[len(needed)-1])
		result, err := s.try(t, job, "")
		fails(t, err, filepath.Base(needed[len(needed)-1]))
		equal(t, result.stdout, "")
	})
}

func TestLookupRanges(t *testing.T) {
	const input = "n,s 10,a 9,b ,c 010,d 2,e 10,f -1,g n/a,h"
	cases := []struct {
		keys          string
		key, from, to []any
		want          string
	}{
		{"n", []any{"10"}, nil, nil, "a d f"},
		{"n", []any{"3"}, nil, nil, ""},
		{"n", []any{"99"}, nil, nil, ""},
		{"n", []any{""}, nil, nil, "c"},
		{"n", []any{nil}, nil, nil, "c"},
		{"n", nil, []any{"2"}, []any{"9"}, "b e"},
		{"n", nil, []any{"9"}, nil, "a b d f"},
		{"n", nil, nil, []any{"2.5"}, "e g"},
		{"n:nullsfirst", nil, nil, []any{"2"}, "e g"},
		{"n:desc", nil, []any{"2"}, []any{"9"}, "b e"},
		{"n:desc", nil, nil, []any{"2"}, "e g"},
		{"n:desc:nullsfirst", nil, []any{"10"}, nil, "a d f"},
		{"n", []any{"n/a"}, nil, nil, "h"},
		{"n", nil, []any{"m"}, nil, "h"},
		{"n:text", nil, []any{"9"}, nil, "b h"},
		{"n:text", []any{"10"}, nil, nil, "a f"},
		{"n s", []any{"10"}, nil, nil, "a d f"},
		{"n s", []any{"10", "d"}, nil, nil, "d"},
		{"n s", nil, []any{"9", "c"}, []any{"10", "d"}, "a d"},
		{"n s:desc", nil, []any{"10", "a"}, []any{"010", "d"}, "a d"},
		{"n:desc s", nil, []any{"10", "b"}, []any{"10", "f"}, "d f"},
		{"n s:desc", nil, []any{"10", "b"}, []any{"10"}, "d f"},
	}
	for _, c := range cases {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Chdir(t.TempDir())
			file, specs := in(write(t, "in.csv", lines(input))), keys(strings.Fields(c.keys)...)
			tiny.run(t, table.Sort{Input: file, Keys: specs, Output: folder("sorted", 4)})
			tiny.run(t, table.Partition{Input: file, Keys: specs, Output: folder("cut.gz", 2)})
			for _, folder := range []string{"sorted", "cut.gz"} {
				var got []string
				for _, row := range readTable(t, table.CSV, tiny.run(t, table.Lookup{Folder: folder, Key: c.key, From: c.from, To: c.to}).stdout, "n", "s") {
					got = append(got, row[1])
				}
				equal(t, strings.Join(slices.Sorted(slices.Values(got)), " "), c.want)
			}
		})
	}
}

func TestLookupLines(t *testing.T) {
	eachSetting(t, func(t *testing.T, s setting) {
		input := in(write(t, "in", "ab\na\x00\n\nb\na\n\xff\na\n"))
		for folderName, want := range map[string]string{"up": "a\na\na\x00\nab\n", "down": "ab\na\x00\na\na\n"} {
			s.run(t, table.Sort{Input: input, Reverse: folderName == "down", Output: folder(folderName, 4)})
			s.parts(t, folderName)
			equal(t, s.run(t, table.Lookup{Folder: folderName, Key: []any{"a"}}).stdout, "a\na\n")
			equal(t, s.run(t, table.Lookup{Folder: folderName, Key: []any{""}}).stdout, "\n")
			equal(t, s.run(t, table.Lookup{Folder: folderName, Key: []any{"c"}}).stdout, "")
			equal(t, s.run(t, table.Lookup{Folder: folderName, From: []any{"c"}}).stdout, "\xff\n")
			equal(t, s.run(t, table.Lookup{Folder: folderName, From: []any{"a"}, To: []any{"ab"}}).stdout, want)
			_, err := s.try(t, table.Lookup{Folder: folderName, From: []any{"b"}, To: []any{"a"}}, "")
			fails(t, err, "swap them")
		}
	})
}

func TestChangedFolderGivesNoWrongAnswer(t *testing.T) {
	eachSetting(t, func(t *testing.T, s setting) {
		s.run(t, table.Sort{Input: in(write(t, "in.csv", lines("k 1 2 3 4"))), Keys: keys("k"), Output: folder("out", 2)})
		job := table.Sort{Input: in("out"), Keys: keys("k"), Output: table.Output{Path: "again.csv"}}
		equal(t, shuffles(s.run(t, job).profile), 0)

		write(t, "out/part-00000.csv", lines("k 9 2"))
		_, err := s.try(t, job, "")
		fails(t, err, "part-00000.csv", "changed")
		equal(t, read(t, "again.csv"), lines("k 1 2 3 4"))

		write(t, "out/part-00000.csv", lines("k 10 2"))
		equal(t, len(s.run(t, job).profile.Warnings), 1)
		equal(t, read(t, "again.csv"), lines("k 2 3 4 10"))
		_, err = s.try(t, table.Lookup{Folder: "out", Key: []any{"10"}}, "")
		fails(t, err, "changed")
	})
}

func TestLike(t *testing.T) {
	eachSetting(t, func(t *testing.T, s setting) {
		s.run(t, table.Partition{Input: in(write(t, "old.csv", lines("id 1 5 10 50 100 500"))), Keys: keys("id"), Output: folder("old", 3)})
		like := func(input string, specs ...string) (outcome, error) {
			output := table.Output{Path: "new", Like: "old", Overwrite: true}
			return s.try(t, table.Sort{Input: in(write(t, "new.csv", lines(input))), Keys: keys(specs...), Output: output}, "")
		}
		result, err := like("ref 51 6 5 50 0 9000", "ref")
		must(t, err)
		equal(t, s.parts(t, "new"), []string{lines("ref 0 5"), lines("ref 6 50"), lines("ref 51 9000")})
		equal(t, len(result.profile.Warnings), 0)

		// By themselves these would be read as text.
		result, err = like("id b a 600 c 70")
		must(t, err)
		equal(t, s.parts(t, "new"), []string{"id\n", "id\n", lines("id 70 600 a b c")})
		fails(t, fmt.Errorf("%v", result.profile.Warnings), "drifted", "do not fit")

		_, err = like("id 1", "id:desc")
		fails(t, err, "does not match")
		_, err = like("id,b 1,2", "id", "b")
		fails(t, err, "is cut by id:num")

		s.run(t, table.Group{Input: in(write(t, "more.csv", lines("id 7 2 7"))), Keys: keys("id"), Aggregates: aggregates("count"), Output: table.Output{Path: "counts", Like: "old"}})
		equal(t, s.parts(t, "counts"), []string{lines("id,count 2,1"), lines("id,count 7,2"), lines("id,count")})
		result = s.run(t, table.Join{Left: in("counts"), Right: in("new"), LeftKeys: keys("id"), RightKeys: keys("id"), How: table.Anti, Output: table.Output{Path: "lone", Like: "old"}})
		equal(t, s.parts(t, "lone"), s.parts(t, "counts"))
		equal(t, shuffles(result.profile), 0)
	})
}

func TestLinesTakeTheDirectionOfLike(t *testing.T) {
	t.Chdir(t.TempDir())
	tiny.run(t, table.Sort{Input: in(write(t, "old.txt", lines("a c e g"))), Reverse: true, Output: folder("old", 2)})
	tiny.run(t, table.Sort{Input: in(write(t, "new.txt", lines("b f d"))), Output: table.Output{Path: "new", Like: "old"}})
	equal(t, tiny.parts(t, "new"), []string{lines("f"), lines("d b")})
}

// A folder's boundaries say nothing of a key that is read in another format.
func TestJoinOfAFolderInAnotherFormat(t *testing.T) {
	t.Chdir(t.TempDir())
	dayFirst, days := keys("day:date=dmy"), write(t, "days.csv", lines("day 01/02/2026 02/01/2026"))
	tiny.run(t, table.Partition{Input: in(days), Keys: dayFirst, Output: folder("left", 2)})
	tiny.run(t, table.Partition{Input: in(days), Output: table.Output{Path: "right", Like: "left"}})
	join := table.Join{Left: in("left"), Right: in("right"), LeftKeys: dayFirst, RightKeys: keys("day:date=mdy"), Sorted: true}
	equal(t, tiny.run(t, join).stdout, lines("day 02/01/2026 01/02/2026"))
}

func TestJoinLike(t *testing.T) {
	eachSetting(t, func(t *testing.T, s setting) {
		s.run(t, table.Partition{Input: in(write(t, "old.csv", lines("id 1 5 10 50"))), Keys: keys("id"), Output: folder("old", 2)})
		join := func(left, right string) []string {
			s.run(t, table.Join{
				Left: in(write(t, "left.csv", lines(left))), Right: in(write(t, "right.csv", lines(right))),
				LeftKeys: keys("id"), RightKeys: keys("id"), Output: table.Output{Path: "new", Like: "old", Overwrite: true},
			})
			return s.parts(t, "new")
		}
		// The order is that of any sorted join, whichever side is small enough to broadcast.
		equal(t, join("id,l 7,a 7,b", "id,r 7,x 7,y 8,unmatched"), []string{"id,l,r\n", lines("id,l,r 7,a,x 7,a,y 7,b,x 7,b,y")})
		// By themselves these would be read as text. They still match by spelling.
		equal(t, join("id b a 10 9 c 02", "id a 9 10 2 c d e"), []string{"id\n", lines("id 9 10 a c")})
	})
}

func TestStoredPartSizes(t *testing.T) {
	const size = 60_000
	rows := randomRows(9, 40_000, 10_000, 0)
	for name, c := range map[string]struct {
		format      table.Format
		compression storage.Compression
	}{"gzip": {table.CSV, storage.Gzip}, "zstd": {table.JSONLines, storage.Zstd}, "parquet": {table.Parquet, storage.None}} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			output := table.Output{Path: "out", PartSize: size, Compression: c.compression}
			roomy.run(t, table.Sort{Input: in(writeTable(t, "in", c.format, rows)), Keys: keys("k"), Output: output})
			for i, part := range roomy.parts(t, "out") {
				if len(part) > size*115/100 || len(part) < size*85/100 {
					t.Errorf("part %d has %d bytes", i, len(part))
				}
			}
		})
	}
}
