package main

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func readParts(t *testing.T, dir string) [][]byte {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(dir, "part-*"))
	if err != nil {
		t.Fatal(err)
	}
	parts := make([][]byte, len(names))
	for i, name := range names {
		if parts[i], err = os.ReadFile(name); err != nil {
			t.Fatal(err)
		}
	}
	return parts
}

// generateAndSort returns the folders of 25,000 records in 3 parts, and of the same sorted into 5.
func generateAndSort(t *testing.T) (input, sorted string) {
	t.Helper()
	input, sorted = filepath.Join(t.TempDir(), "input"), filepath.Join(t.TempDir(), "sorted")
	for _, args := range [][]string{{"generate", "25000", input, "3"}, {"sort", input, sorted, "5"}} {
		if err := run(t.Context(), args); err != nil {
			t.Fatal(err)
		}
	}
	return input, sorted
}

func TestSortsIntoEqualParts(t *testing.T) {
	input, sorted := generateAndSort(t)
	want := slices.Collect(slices.Chunk(bytes.Join(readParts(t, input), nil), recordSize))
	slices.SortStableFunc(want, func(a, b []byte) int { return bytes.Compare(a[:keySize], b[:keySize]) })

	parts := readParts(t, sorted)
	if !slices.EqualFunc(parts, slices.Collect(slices.Chunk(bytes.Join(want, nil), 5000*recordSize)), bytes.Equal) {
		t.Errorf("the %d parts are not the sorted input in 5 parts of 5,000 records", len(parts))
	}
	if records, err := validate(t.Context(), input, sorted); records != 25000 || err != nil {
		t.Errorf("validate = %d, %v", records, err)
	}
}

func TestValidateFindsDamage(t *testing.T) {
	input, sorted := generateAndSort(t)
	whole := bytes.Join(readParts(t, sorted), nil)
	for want, damaged := range map[string][]byte{
		"record 2 is out of order": slices.Concat(whole[100:200], whole[:100], whole[200:]),
		"has 24999 records":        whole[100:],
		"holds other records":      slices.Concat(whole[:50], []byte{^whole[50]}, whole[51:]),
		"not whole records":        whole[1:],
	} {
		path := filepath.Join(t.TempDir(), "damaged")
		if err := os.WriteFile(path, damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := validate(t.Context(), input, path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMorePartsThanRecords(t *testing.T) {
	input, sorted := filepath.Join(t.TempDir(), "input"), filepath.Join(t.TempDir(), "sorted")
	if err := generate(t.Context(), 2, input, 4); err != nil {
		t.Fatal(err)
	}
	if err := sortRecords(t.Context(), input, sorted, 3); err != nil {
		t.Fatal(err)
	}
	if records, err := validate(t.Context(), input, sorted); records != 2 || err != nil {
		t.Errorf("validate = %d, %v", records, err)
	}
}
