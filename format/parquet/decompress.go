package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	spec "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var errPageSize = errors.New("a page does not have the size that its header says")

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

// decompress fills dst exactly, and never produces more. The library's own codecs grow their output
// without limit on damaged input, so this calls the packages below them.
func decompress(codec spec.CompressionCodec, dst, src []byte) (err error) {
	if len(dst) == 0 {
		return nil
	}
	n := 0
	switch codec {
	case spec.Uncompressed:
		n = len(src)
		copy(dst, src)
	case spec.Snappy:
		if n, err = s2.DecodedLen(src); err == nil && n == len(dst) {
			_, err = s2.Decode(dst, src)
		}
	case spec.Zstd:
		var decoder *zstd.Decoder
		if decoder, err = zstdDecoder(); err == nil {
			var out []byte
			out, err = decoder.DecodeAll(src, dst[:0])
			if n = len(out); n > 0 && &out[0] != &dst[0] {
				copy(dst, out)
			}
		}
	case spec.Gzip:
		r := gzipReaders.Get().(*gzip.Reader)
		defer gzipReaders.Put(r)
		if err = r.Reset(bytes.NewReader(src)); err == nil {
			n, err = readToEnd(r, dst)
		}
	case spec.Brotli:
		n, err = readToEnd(brotli.NewReader(bytes.NewReader(src)), dst)
	case spec.Lz4, spec.Lz4Raw:
		if codec == spec.Lz4 && decompressHadoopLZ4(dst, src) {
			return nil
		}
		n, err = lz4.UncompressBlock(src, dst)
	default:
		return fmt.Errorf("its compression (%s) is not supported; rewrite it with Snappy or zstd", codec)
	}
	if err != nil {
		return fmt.Errorf("a page does not decompress: %w", err)
	} else if n != len(dst) {
		return errPageSize
	}
	return nil
}

// readToEnd reads on past dst, because a stream's checksum comes last.
func readToEnd(r io.Reader, dst []byte) (int, error) {
	n, err := io.ReadFull(r, dst)
	if err != nil {
		return n, err
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	return n + int(extra), err
}

// decompressHadoopLZ4 reads blocks that follow their two sizes. Other writers used the same codec number
// for a bare block, so failing is no error.
func decompressHadoopLZ4(dst, src []byte) bool {
	for len(src) >= 8 {
		size, stored := int(binary.BigEndian.Uint32(src)), int(binary.BigEndian.Uint32(src[4:]))
		if src = src[8:]; size > len(dst) || stored > len(src) {
			return false
		}
		if n, err := lz4.UncompressBlock(src[:stored], dst[:size]); err != nil || n != size {
			return false
		}
		dst, src = dst[size:], src[stored:]
	}
	return len(dst) == 0
}
