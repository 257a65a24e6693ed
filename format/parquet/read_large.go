package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	spec "github.com/parquet-go/parquet-go/format"
)

// Some writers make pages of 100 MB. While a leaf is rewritten as small pages, a page that is too large to
// hold is decompressed as a stream, if its values are plain. Any other such page is refused.

const (
	leastWholePage = 8 << 20
	largeValues    = 1 << 20 // how many bytes of a large page's values are held
)

var (
	errLargePage = errors.New("too large for this memory limit")
	errLongValue = errors.New("a value is longer than a row may be; a larger memory limit allows more")
)

// wholePage is the largest page that is held whole: an eighth of the job's memory limit.
func (s *scan) wholePage() int { return max(2*s.options.MaxRecord, leastWholePage) }

func pageTooLarge(size int) error {
	return fmt.Errorf("a page of %s is %w; raise the limit (--memory) to %dMB, or rewrite the file with smaller row groups",
		humanize.Bytes(uint64(size)), errLargePage, 8*int64(size)/1e6+1)
}

// A largePage is the part of a page that has not been decompressed yet.
type largePage struct {
	size, left int
	stored     *bufio.Reader
	plain      io.Reader
	sum        hash.Hash32
	wantSum    uint32
	buffer     []byte
}

// loadLarge starts on the page after header. Its levels are read now, and its values by refill.
func (c *chunkReader) loadLarge(header *spec.PageHeader) (err error) {
	size, v1, v2 := int(header.UncompressedPageSize), &header.DataPageHeader.V, &header.DataPageHeaderV2.V
	isV1 := header.Type == spec.DataPage && v1.Encoding == spec.Plain
	isV2 := header.Type == spec.DataPageV2 && v2.Encoding == spec.Plain
	if !c.rewriting || !isV1 && !isV2 || c.leaf.physical == spec.Boolean {
		return pageTooLarge(size)
	}
	stored, err := c.in.section(int64(header.CompressedPageSize))
	if err != nil {
		return err
	}
	p := &largePage{size: size, left: size, sum: crc32.NewIEEE(), wantSum: uint32(header.CRC)}
	p.stored = bufio.NewReaderSize(io.TeeReader(stored, p.sum), largeValues)
	codec, entries := c.codec, int(v1.NumValues)
	var reps, defs []byte
	if isV2 { // whose levels are not compressed
		if entries = int(v2.NumValues); v2.IsCompressed.Valid && !v2.IsCompressed.V {
			codec = spec.Uncompressed
		}
		p.plain = p.stored
		if reps, err = p.levels(int(v2.RepetitionLevelsByteLength), c.wholePage); err != nil {
			return err
		} else if defs, err = p.levels(int(v2.DefinitionLevelsByteLength), c.wholePage); err != nil {
			return err
		}
	}
	if err := p.start(codec, c.wholePage); err != nil {
		return err
	}
	if isV1 {
		if reps, err = p.levelsV1(c.leaf.maxRep, v1.RepetitionLevelEncoding, c.wholePage); err != nil {
			return err
		} else if defs, err = p.levelsV1(c.storedMaxDef(), v1.DefinitionLevelEncoding, c.wholePage); err != nil {
			return err
		}
	}
	if entries <= 0 {
		return errPageHeader
	}
	c.startRuns(reps, defs)
	c.large = p
	return c.startValues(nil, spec.Plain, entries)
}

func (p *largePage) start(codec spec.CompressionCodec, window int) (err error) {
	switch codec {
	case spec.Uncompressed:
		p.plain = p.stored
	case spec.Snappy:
		p.plain, err = newSnappyReader(p.stored)
	case spec.Gzip:
		p.plain, err = gzip.NewReader(p.stored)
	case spec.Brotli:
		p.plain = brotli.NewReader(p.stored)
	case spec.Zstd: // with one thread it has nothing to close
		p.plain, err = zstd.NewReader(p.stored, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(uint64(window)))
	default:
		return pageTooLarge(p.size)
	}
	return p.explain(err)
}

func (p *largePage) explain(err error) error {
	switch {
	case err == nil, errors.As(err, new(readFailure)):
		return err
	case errors.Is(err, errFarCopy), errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return pageTooLarge(p.size)
	}
	return fmt.Errorf("a page does not decompress: %v", err) //nolint:errorlint // An io.EOF here is not the end of the input.
}

// read fills dst. With the page's last byte it checks the size and the checksum.
func (p *largePage) read(dst []byte) (err error) {
	if p.left -= len(dst); p.left > 0 || len(dst) == 0 {
		_, err = io.ReadFull(p.plain, dst)
		return p.explain(err)
	}
	if n, err := readToEnd(p.plain, dst); err != nil {
		return p.explain(err)
	} else if n != len(dst) || p.left < 0 {
		return errPageSize
	} else if _, err := io.Copy(io.Discard, p.stored); err != nil {
		return err
	} else if p.wantSum != 0 && p.wantSum != p.sum.Sum32() {
		return errPageChecksum
	}
	return nil
}

func (p *largePage) levels(size, most int) ([]byte, error) {
	if size < 0 || size > p.left {
		return nil, errPageHeader
	} else if size > most {
		return nil, pageTooLarge(p.size)
	}
	levels := resize(nil, size)
	return levels, p.read(levels)
}

func (p *largePage) levelsV1(greatest byte, encoding spec.Encoding, most int) ([]byte, error) {
	var size [4]byte
	if greatest == 0 {
		return nil, nil
	} else if encoding != spec.RLE {
		return nil, pageTooLarge(p.size)
	} else if err := p.read(size[:]); err != nil {
		return nil, err
	}
	return p.levels(int(binary.LittleEndian.Uint32(size[:])), most)
}

// refill returns how many of the next n entries of a large page may be taken, which is at least one.
func (c *chunkReader) refill(n int) (int, error) {
	for p := c.large; p.left > 0; {
		if whole := wholeValues(c.values, c.leaf.width, n); whole > 0 && c.left > 1 {
			return min(whole, c.left-1), nil // the last entry waits until the page has been checked
		} else if len(c.values) > c.wholePage/2 {
			return 0, errLongValue
		}
		kept := len(c.values)
		size := kept + min(p.left, max(largeValues, kept/2))
		p.buffer = slices.Grow(append(p.buffer[:0], c.values...), size-kept+pagePadding)[:size]
		c.values = p.buffer
		if err := p.read(p.buffer[kept:]); err != nil {
			return 0, err
		}
	}
	return n, nil
}

// wholeValues counts the values that are whole at the start of plain, up to most.
func wholeValues(plain []byte, width, most int) (count int) {
	if width != varying {
		return min(len(plain)/max(width, 1), most)
	}
	for ; count < most && len(plain) >= 4; count++ {
		size := 4 + int(binary.LittleEndian.Uint32(plain))
		if size > len(plain) {
			break
		}
		plain = plain[size:]
	}
	return count
}
