package shards

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cleave/cleave/storage"
)

func fixture(t testing.TB) string {
	data, err := os.ReadFile("testdata/v1/" + ManifestName)
	must(t, err)
	return string(data)
}

func TestVersion1StaysReadable(t *testing.T) {
	if got := content(t, new(storage.FS), "testdata/v1"); got != "town;pop\nAue;7\nUlm;12\ntown;pop\n" {
		t.Errorf("content %q", got)
	}
	m, err := Read(t.Context(), new(storage.FS), "testdata/v1")
	must(t, err)
	if encoded, err := m.encode(); string(encoded) != fixture(t) || string(m.Parts[0].Last.Bytes) != "Ulm" {
		t.Errorf("written again as %s, %v", encoded, err)
	}
}

func TestBadManifestsAreRefused(t *testing.T) {
	for _, c := range [][3]string{
		{`"version": 1,`, `"keys": 7, "version": 2,`, "upgrade cleave"},
		{`"version": 1,`, ``, `no "version"`},
		{`part-00000.csv`, `../x`, "not a plain file name"},
		{`part-00000.csv`, `a\\b`, "not a plain file name"},
		{`part-00000.csv`, `part-00001.csv`, "listed twice"},
		{`"rows": 2`, `"rows": -2`, "negative"},
		{`xxh3:`, `md5:`, "checksum"},
		{`417565`, `zz`, "not a valid manifest"},
		{`417565`, `ff`, "after its last"},
		{`"first"`, `"other"`, "only one"},
	} {
		if _, err := decode([]byte(strings.Replace(fixture(t), c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v", c[1], err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(fixture(f)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := decode(data); err == nil {
			encoded, err := m.encode()
			must(t, err)
			again, err := decode(encoded)
			must(t, err)
			if !slices.Equal(m.Holding([]byte("B"), nil), again.Holding([]byte("B"), nil)) || len(m.Bounds()) != len(again.Bounds()) {
				t.Error("the manifest changed when written")
			}
		}
	})
}

func TestFilesNamesTheChange(t *testing.T) {
	for want, change := range map[string]func(dir string) error{
		"part-00001.csv is missing":    func(dir string) error { return os.Remove(dir + "/part-00001.csv") },
		"part-00000.csv has 1 bytes":   func(dir string) error { return os.Truncate(dir+"/part-00000.csv", 1) },
		": new is not in the manifest": func(dir string) error { return os.WriteFile(dir+"/new", nil, 0o666) },
	} {
		dir := t.TempDir()
		must(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
		must(t, change(dir))
		m, err := Read(t.Context(), new(storage.FS), dir)
		must(t, err)
		if _, err := m.Files(t.Context(), new(storage.FS), dir); !errors.Is(err, ErrChanged) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestHoldingAndBounds(t *testing.T) {
	key := func(s string) *Key { return &Key{Bytes: []byte(s)} }
	m := Manifest{Parts: []Part{
		{}, {First: key(""), Last: key("")}, {First: key("b"), Last: key("d")}, {}, {First: key("d"), Last: key("f"), Bound: key("g")}, {},
	}}
	if got, want := m.Bounds(), []Key{{}, *key(""), *key("d"), *key("d"), *key("g")}; !reflect.DeepEqual(got, want) {
		t.Errorf("bounds %#v", got)
	}
	for _, c := range []struct {
		from, to []byte
		want     []int
	}{
		{nil, nil, []int{1, 2, 4}}, {nil, []byte{}, nil}, {nil, []byte("b"), []int{1}},
		{[]byte("d"), []byte("d\x00"), []int{2, 4}}, {[]byte("c"), []byte("c"), nil}, {[]byte("f\x00"), nil, nil},
	} {
		if got := m.Holding(c.from, c.to); !slices.Equal(got, c.want) {
			t.Errorf("[%q, %q): got %v", c.from, c.to, got)
		}
	}
}
