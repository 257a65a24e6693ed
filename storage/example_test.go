package storage_test

import (
	"context"
	"io"
	"log"
	"os"
	"strings"

	"github.com/cleave/cleave/storage"
)

// A format can look at the header of a pipe, and the job still reads all of it.
func ExampleFS_Peek() {
	ctx, fsys := context.Background(), &storage.FS{Stdin: strings.NewReader("town\nUlm\n")}
	files, err := fsys.Expand(ctx, "-")
	if err != nil {
		log.Fatal(err)
	}
	show := func(open func(context.Context, storage.File) (io.ReadCloser, error), limit int64) {
		r, err := open(ctx, files[0])
		if err != nil {
			log.Fatal(err)
		}
		defer r.Close()
		if _, err := io.Copy(os.Stdout, io.LimitReader(r, limit)); err != nil {
			log.Fatal(err)
		}
	}
	show(fsys.Peek, 5)
	show(fsys.Open, 100)
	// Output:
	// town
	// town
	// Ulm
}
