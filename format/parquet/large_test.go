package parquet_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	library "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

// under64MB is about what the engine passes under that limit. It holds pages of up to 8 MiB.
func under64MB() source.Options {
	return source.Options{Files: new(storage.FS), Threads: 2, Memory: 2 << 20, PieceBytes: 256 << 10, MaxRecord: 4 << 20}
}

type note struct {
	Texts []string
}

// onePage writes 9 MB of lists, some of them empty, as one page.
func onePage(t *testing.T, options ...library.WriterOption) string {
	notes := make([]note, 4500)
	for i := range notes {
		for j := range i % 3 {
			notes[i].Texts = append(notes[i].Texts, strings.Repeat(fmt.Sprintf("%06d%04d", i, j), 200))
		}
	}
	var file bytes.Buffer
	options = append([]library.WriterOption{library.PageBufferSize(32 << 20), library.DefaultEncoding(&library.Plain)}, options...)
	must(0, library.Write(&file, notes, options...))
	return save(t, file.Bytes())
}

func wantSameUnder64MB(t *testing.T, path string) {
	t.Helper()
	got, err := readRows(open(t, path), under64MB())
	if want := must(readRows(open(t, path), roomy())); err != nil || len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("got %d rows and %v, want %d", len(got), err, len(want))
	}
}

// nearSnappy compresses 64 KiB at a time, as the reference encoder does.
type nearSnappy struct{ compress.Codec }

func (c nearSnappy) Encode(dst, src []byte) ([]byte, error) {
	dst = binary.AppendUvarint(dst[:0], uint64(len(src)))
	for piece := range slices.Chunk(src, 64<<10) {
		block := must(c.Codec.Encode(nil, piece))
		_, header := binary.Uvarint(block)
		dst = append(dst, block[header:]...)
	}
	return dst, nil
}

func TestLargePagesAreStreamed(t *testing.T) {
	for i, codec := range []compress.Codec{&library.Uncompressed, nearSnappy{&library.Snappy}, &library.Gzip, &library.Zstd, &library.Brotli} {
		t.Run(codec.String(), func(t *testing.T) {
			wantSameUnder64MB(t, onePage(t, library.Compression(codec), library.DataPageVersion(1+i%2)))
		})
	}
}

func TestLargePagesOfDuckDB(t *testing.T) {
	const query = "select if(i % 7 = 0, null, i * 7919) n, if(i % 5 = 0, null, 'x' || i) s from range(1300000) t(i)"
	wantSameUnder64MB(t, fromSQL(t, query, ", row_group_size 2000000"))
}

func TestLargePagesThatCannotBeStreamed(t *testing.T) {
	for _, option := range []library.WriterOption{
		library.Compression(&library.Lz4Raw),
		library.Compression(&library.Snappy), // whose copies reach all over the page
		library.DefaultEncodingFor(library.ByteArray, &library.DeltaLengthByteArray),
		library.DefaultEncodingFor(library.ByteArray, &library.RLEDictionary),
	} {
		table, options := open(t, onePage(t, option)), under64MB()
		_, err := readRows(table, options)
		wantError(t, err, `data.parquet, column "Texts"`, "a page of 9.0 MB", "(--memory) to 73MB")
		options.MaxRecord = 73e6 / 16
		must(readRows(table, options))
	}
}

func TestADamagedLargePage(t *testing.T) {
	data := must(os.ReadFile(onePage(t)))
	data[bytes.Index(data, []byte("0020000000"))] ^= 1
	_, err := readRows(open(t, save(t, data)), under64MB())
	wantError(t, err, "checksum")
}
