package parquet_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format/parquet"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/storage"
)

func Example() {
	type Town struct {
		Name string `parquet:"name"`
		Pop  int    `parquet:"pop"`
	}
	dir, err := os.MkdirTemp("", "towns")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "towns.parquet")

	env := cleave.NewEnv()
	cleave.FromSlice(env, []Town{{"Ulm", 12}, {"Aue", 7}}).Write(path, parquet.Format[Town](), cleave.OneFile())
	if _, err := env.Execute(context.Background()); err != nil {
		log.Fatal(err)
	}

	env = cleave.NewEnv()
	cleave.Read(env, parquet.Read[Town](path)).WriteText("-", func(dst []byte, t Town) []byte { return fmt.Append(dst, t) })
	if _, err := env.Execute(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {Ulm 12}
	// {Aue 7}
}

// oneObject is a store that holds one object under every key, and counts the requests for its bytes.
type oneObject struct {
	storage.Remote
	data []byte
	gets atomic.Int32
}

func (o *oneObject) Stat(_ context.Context, at storage.URL) (storage.Object, error) {
	return storage.Object{Key: at.Key, Size: int64(len(o.data))}, nil
}

func (o *oneObject) List(context.Context, storage.URL) iter.Seq2[storage.Object, error] {
	return func(func(storage.Object, error) bool) {}
}

func (o *oneObject) Get(_ context.Context, _ storage.URL, _ string, offset, length int64) (io.ReadCloser, error) {
	o.gets.Add(1)
	return io.NopCloser(bytes.NewReader(o.data[offset : offset+length])), nil
}

func TestRemoteReadsAreFew(t *testing.T) {
	store := &oneObject{data: encode(parquet.Format[order](), randomOrders(3000), 1, 1<<30)}
	want := must(readRows(open(t, save(t, store.data)), roomy()))
	table := must(parquet.Open(t.Context(), &storage.FS{Remotes: map[string]storage.Remote{"mem": store}}, "mem://bucket/a.parquet"))
	if !slices.Equal(want, must(readRows(table, roomy()))) || !slices.Equal(want, must(readRows(table, cramped()))) {
		t.Error("the rows differ")
	}
	if gets := store.gets.Load(); gets != 3 {
		t.Errorf("%d requests, want one for the footer and one for each scan", gets)
	}
}

func TestAlteredPartIsRefused(t *testing.T) {
	dir, env := filepath.Join(t.TempDir(), "parts"), cleave.NewEnv(cleave.Parallelism(1))
	cleave.FromSlice(env, []town{{"Ulm", 12}}).Write(dir, parquet.Format[town]())
	must(env.Execute(t.Context()))
	files := new(storage.FS)
	part := must(must(shards.Read(t.Context(), files, dir)).Files(t.Context(), files, dir))[0].Path
	must(0, os.WriteFile(part, bytes.Replace(must(os.ReadFile(part)), []byte("cleave"), []byte("Cleave"), 1), 0o600))
	if rows, err := readStructs[town](dir); len(rows) > 0 || !errors.Is(err, storage.ErrChanged) {
		t.Errorf("got %v, %v", rows, err)
	}
}
