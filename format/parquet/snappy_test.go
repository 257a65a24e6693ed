package parquet

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
)

func streamSnappy(block []byte) ([]byte, error) {
	r, err := newSnappyReader(bufio.NewReaderSize(bytes.NewReader(block), 16))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

func FuzzSnappyReader(f *testing.F) {
	for _, text := range []string{"", "a", strings.Repeat("a", 300), strings.Repeat("the river and the weir; ", 5000)} {
		f.Add(snappy.Encode(nil, []byte(text)))
	}
	f.Fuzz(func(t *testing.T, block []byte) {
		if size, err := snappy.DecodedLen(block); err != nil || size > snappyHistory {
			return
		}
		want, wantErr := snappy.DecodeStrict(nil, block)
		if got, err := streamSnappy(block); (err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(got, want) {
			t.Fatalf("got %q and %v, want %q and %v", got, err, want, wantErr)
		}
	})
}

func TestSnappyHistory(t *testing.T) {
	noise := make([]byte, 3*snappyHistory)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	// A literal, and then a copy of 64 bytes from the given distance.
	block := func(distance int) []byte {
		b := snappy.Encode(nil, make([]byte, len(noise)+64))[:4]
		n := len(noise) - 1
		b = append(append(b, 62<<2, byte(n), byte(n>>8), byte(n>>16)), noise...)
		return append(b, 63<<2|3, byte(distance), byte(distance>>8), byte(distance>>16), 0)
	}
	if got, err := streamSnappy(block(snappyHistory)); err != nil || !bytes.Equal(got, append(noise[:len(noise):len(noise)], noise[2*snappyHistory:][:64]...)) {
		t.Errorf("got %d bytes and %v", len(got), err)
	}
	if _, err := streamSnappy(block(len(noise))); !errors.Is(err, errFarCopy) {
		t.Errorf("got %v", err)
	}
}
