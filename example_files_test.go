package cleave_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format/csv"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/storage"
)

// scratchPath returns a path in a new folder, and a function that removes the folder.
func scratchPath(name string) (path string, remove func()) {
	dir, err := os.MkdirTemp("", "cleave-example")
	if err != nil {
		log.Fatal(err)
	}
	return filepath.Join(dir, name), func() { _ = os.RemoveAll(dir) }
}

func manifestAt(dir string) *shards.Manifest {
	manifest, err := shards.Read(context.Background(), new(storage.FS), dir)
	if err != nil {
		log.Fatal(err)
	}
	return manifest
}

// printFolder prints the name and the bytes of each part.
func printFolder(dir string) {
	for _, part := range manifestAt(dir).Parts {
		content, err := os.ReadFile(filepath.Join(dir, part.Name))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %q\n", part.Name, content)
	}
}

func sortedTrees(env *cleave.Env) cleave.DataSet[string] {
	return cleave.FromSlice(env, []string{"oak", "elm", "blackthorn", "fir"}).Sort(cleave.Itself[string]())
}

func ExampleReadLines() {
	env := cleave.NewEnv()
	printRecords(env, cleave.ReadLines(env, "testdata/river.txt").First(1))
	// Output: [The river comes down from the hills in one piece, and the town has to share it.]
}

func ExampleRead() {
	type order struct {
		Town   string
		Amount float64
	}
	env := cleave.NewEnv()
	printRecords(env, cleave.Read(env, csv.Read[order](csv.Options{}, "testdata/orders.csv")).First(2))
	// Output: [{Ulm 12.5} {Graz 4.2}]
}

func ExampleFiles() {
	env := cleave.NewEnv(cleave.Files(&storage.FS{Stdin: strings.NewReader("oak\nelm\n")}))
	printRecords(env, cleave.ReadLines(env, "-"))
	// Output: [oak elm]
}

func ExampleWriteLines() {
	dir, remove := scratchPath("trees")
	defer remove()
	env := cleave.NewEnv(cleave.Parallelism(2))
	cleave.WriteLines(sortedTrees(env), dir)
	executeJob(env)
	printFolder(dir)
	// Output:
	// part-00000.txt "blackthorn\nelm\n"
	// part-00001.txt "fir\noak\n"
}

func ExampleDataSet_WriteText() {
	env := cleave.NewEnv()
	cleave.FromSlice(env, purchases).First(2).WriteText("-", func(line []byte, p Purchase) []byte {
		return fmt.Appendf(line, "%s in %s", p.Item, p.Town)
	})
	executeJob(env)
	// Output:
	// tea in Ulm
	// jam in Graz
}

func ExampleDataSet_Write() {
	env := cleave.NewEnv()
	cleave.FromSlice(env, purchases).First(2).Write("-", csv.Format[Purchase](csv.Options{}))
	executeJob(env)
	// Output:
	// Town,Item,Cents
	// Ulm,tea,300
	// Graz,jam,450
}

func ExampleFormat() {
	bigEndian := cleave.Format[uint16]{
		Name:      "uint16",
		Extension: ".bin",
		NewEncoder: func() func([]byte, []uint16) ([]byte, error) {
			return func(dst []byte, batch []uint16) ([]byte, error) { return binary.Append(dst, binary.BigEndian, batch) }
		},
	}
	dir, remove := scratchPath("numbers")
	defer remove()
	env := cleave.NewEnv()
	cleave.FromSlice(env, []uint16{1, 258}).Write(dir, bigEndian)
	executeJob(env)
	printFolder(dir)
	// Output: part-00000.bin "\x00\x01\x01\x02"
}

func ExampleOneFile() {
	path, remove := scratchPath("trees.txt")
	defer remove()
	env := cleave.NewEnv(cleave.Parallelism(2))
	cleave.WriteLines(sortedTrees(env), path, cleave.OneFile())
	executeJob(env)
	content, err := os.ReadFile(path)
	fmt.Printf("%q %v\n", content, err)
	// Output: "blackthorn\nelm\nfir\noak\n" <nil>
}

func ExampleOverwrite() {
	dir, remove := scratchPath("trees")
	defer remove()
	for _, parts := range []int{4, 1} {
		env := cleave.NewEnv(cleave.Parallelism(parts))
		cleave.WriteLines(sortedTrees(env), dir, cleave.Overwrite())
		executeJob(env)
	}
	printFolder(dir)
	// Output: part-00000.txt "blackthorn\nelm\nfir\noak\n"
}

func ExampleCompress() {
	dir, remove := scratchPath("trees")
	defer remove()
	env := cleave.NewEnv()
	cleave.WriteLines(sortedTrees(env), dir, cleave.Compress(storage.Zstd))
	executeJob(env)
	fmt.Println(manifestAt(dir).Parts[0].Name)
	printRecords(env, cleave.ReadLines(env, dir))
	// Output:
	// part-00000.txt.zst
	// [blackthorn elm fir oak]
}

func ExampleBalanceBytes() {
	dir, remove := scratchPath("trees")
	defer remove()
	env := cleave.NewEnv(cleave.Parallelism(2))
	cleave.WriteLines(sortedTrees(env), dir, cleave.BalanceBytes())
	executeJob(env)
	printFolder(dir)
	// Output:
	// part-00000.txt "blackthorn\n"
	// part-00001.txt "elm\nfir\noak\n"
}

func ExamplePartSize() {
	dir, remove := scratchPath("trees")
	defer remove()
	env := cleave.NewEnv()
	cleave.WriteLines(sortedTrees(env), dir, cleave.PartSize(11))
	executeJob(env)
	printFolder(dir)
	// Output:
	// part-00000.txt "blackthorn\n"
	// part-00001.txt "elm\nfir\n"
	// part-00002.txt "oak\n"
}

func ExampleDataSet_Like() {
	dir, remove := scratchPath("trees")
	defer remove()
	env := cleave.NewEnv(cleave.Parallelism(2))
	cleave.WriteLines(sortedTrees(env), dir) // the first part ends with elm
	executeJob(env)

	more := cleave.FromSlice(env, []string{"yew", "elm", "hazel", "ash"})
	printParts(env, more.PartitionByRange(cleave.Itself[string]()).Like(manifestAt(dir)))
	// Output:
	// [elm ash]
	// [yew hazel]
}
