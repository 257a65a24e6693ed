package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestPartsJoinIntoSortedCounts(t *testing.T) {
	const input = "../../testdata/river.txt"
	output := filepath.Join(t.TempDir(), "counts")
	defer func(args []string) { os.Args = args }(os.Args)
	os.Args = []string{"wordcount", input, output, "4"}
	main()

	text, err := os.ReadFile(input)
	if err != nil {
		t.Fatal(err)
	}
	counts := map[string]int{}
	for _, word := range regexp.MustCompile(`[\pL\pM\p{Nd}_]+`).FindAllString(string(text), -1) {
		counts[word]++
	}
	var want, got strings.Builder
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&want, "%s\t%d\n", word, counts[word])
	}

	names, err := filepath.Glob(filepath.Join(output, "part-*"))
	if err != nil || len(names) != 4 {
		t.Fatalf("the parts are %v, %v", names, err)
	}
	for _, name := range names {
		part, err := os.ReadFile(name)
		if err != nil || len(part) == 0 {
			t.Fatalf("%s has %d bytes, %v", name, len(part), err)
		}
		got.Write(part)
	}
	if got.String() != want.String() {
		t.Errorf("got:\n%swant:\n%s", &got, &want)
	}
}

func TestWordsOfAnyScript(t *testing.T) {
	var got []string
	err := splitIntoCounts("cafe\u0301, snake_case; 42nd—河流 it's", func(c count) { got = append(got, c.word) })
	if want := []string{"cafe\u0301", "snake_case", "42nd", "河流", "it", "s"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
