package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/cleave/cleave/internal/testenv"
	"github.com/cleave/cleave/storage"
	"github.com/cleave/cleave/storage/s3"
)

func TestS3(t *testing.T) {
	bucket, _ := storage.ParseURL(testenv.Setting(t, "CLEAVE_TEST_S3"))
	root := bucket.Child(rand.Text())
	t.Cleanup(func() { must(t, s3.New().DeletePrefix(context.Background(), root.Child(""))) })
	t.Chdir(t.TempDir())

	type row struct {
		User   string `parquet:"user"`
		Amount int64  `parquet:"amount"`
	}
	var rows []row
	csv, jsonl := []byte("user,amount\n"), []byte(nil)
	for i := range 20_000 {
		r := row{fmt.Sprint("u", i*7919%997), int64(i)}
		rows, csv = append(rows, r), fmt.Appendf(csv, "%s,%d\n", r.User, r.Amount)
		jsonl = fmt.Appendf(jsonl, "{\"user\":%q,\"amount\":%d}\n", r.User, r.Amount)
	}
	must(t, os.WriteFile("in.csv", csv, 0o666))
	must(t, os.WriteFile("in.jsonl", jsonl, 0o666))
	must(t, parquet.WriteFile("in.parquet", rows))

	for _, c := range [][2]string{{".csv", ""}, {".jsonl", ".zst"}, {".parquet", ""}} {
		in, extension := "in"+c[0], c[0]+c[1]
		// The same commands run on local paths and on URLs.
		run := func(at func(name string) string) (printed []string) {
			for _, args := range [][]string{
				{"sort", in, "-k", "amount:desc", "-o", at("file" + extension)},
				{"partition", at("file" + extension), "-k", "user", "-n", "4", "-o", at("parts" + extension)},
				{"verify", at("parts" + extension)},
				{"lookup", at("parts" + extension), "--key", "u500"},
				{"group", at("fil*" + extension), "-k", "user", "--sum", "amount", "--like", at("parts" + extension), "-o", at("sums" + extension)},
				{"join", at("parts" + extension), at("sums" + extension), "-k", "user", "--sorted"},
			} {
				printed = append(printed, output(t, "cleave", args...))
			}
			return printed
		}
		local, remote := run(func(name string) string { return name }), run(func(name string) string { return root.Child(name).String() })
		for i := range local {
			if local[i] != remote[i] || i > 1 && i != 4 && local[i] == "" {
				t.Errorf("%s: command %d prints %.200q locally, and %.200q with S3", extension, i, local[i], remote[i])
			}
		}
	}

	said, err := exec.Command("cleave", "sort", "in.csv", "-n", "2", "--overwrite", "-o", root.Child("parts.csv").String()).CombinedOutput()
	if err == nil || !strings.Contains(string(said), "parts.csv") || strings.Contains(string(said), "endpoint") {
		t.Errorf("overwriting gave %v: %s", err, said)
	}
}
