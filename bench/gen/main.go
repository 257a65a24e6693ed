// Gen writes the benchmarks' inputs. The same seed and size give the same bytes.
//
//	go run ./bench/gen -dir DIR -mb 500 -seed 1
package main

import (
	"bufio"
	"errors"
	"flag"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// A file ends after its bytes or its lines, whichever come first.
type file struct {
	name, header string
	bytes, lines int
	next         lineMaker
}

func main() {
	dir := flag.String("dir", ".", "output folder")
	mb := flag.Int("mb", 500, "size of each large file in MB")
	seed := flag.Uint64("seed", 1, "random seed")
	flag.Parse()

	size := *mb * 1_000_000
	r := rand.New(rand.NewPCG(*seed, 0))
	words := vocabulary(r, 1<<20)
	users := max(size/250, 10)
	for _, f := range []file{
		{"events.csv", "id,ts,user,country,amount,url,note\n", size, math.MaxInt, events(r, words, users)},
		{"text.txt", "", size, math.MaxInt, prose(r, words)},
		{"random.txt", "", size, math.MaxInt, randomRecords(r)},
		{"urls.txt", "", size, math.MaxInt, urls(r, words)},
		{"users.csv", "user,name,plan\n", math.MaxInt, users, userRows(r, words)},
	} {
		if err := f.write(*dir); err != nil {
			log.Fatal(err)
		}
	}
}

// write names the file only when it is whole, so that an interrupted run leaves no short input.
func (f file) write(dir string) error {
	path := filepath.Join(dir, f.name)
	out, err := os.Create(path + ".partial")
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(out, 1<<20)
	_, err = w.WriteString(f.header)
	var line []byte
	for n, written := 0, 0; err == nil && n < f.lines && written < f.bytes; n++ {
		line = append(f.next(line[:0], n), '\n')
		_, err = w.Write(line)
		written += len(line)
	}
	if err := errors.Join(w.Flush(), out.Close()); err != nil {
		return err
	}
	return os.Rename(out.Name(), path)
}
