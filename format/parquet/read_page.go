package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/bitpacked"
	spec "github.com/parquet-go/parquet-go/format"
)

var (
	errPageHeader   = errors.New("a page header does not fit its column")
	errPageChecksum = errors.New("a page does not match its checksum")
)

// nextPage loads pages until one has entries.
func (c *chunkReader) nextPage(scratch *[]byte) error {
	for c.left == 0 {
		if c.unloaded == 0 {
			return errors.New("it holds fewer rows than its row group")
		}
		var header spec.PageHeader
		size, err := c.in.peekHeader(&header)
		if err != nil {
			return err
		}
		if !c.afford(&header) {
			if err := c.repage(scratch); err != nil {
				return err
			}
			continue
		}
		c.in.rest, c.large = c.in.rest[size:], nil
		if c.budget == nil && c.wholePage > 0 && int(header.UncompressedPageSize) > c.wholePage {
			return c.loadLarge(&header)
		}
		stored, err := c.in.read(int(header.CompressedPageSize), scratch)
		if err != nil {
			return err
		}
		if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(stored) {
			return errPageChecksum
		}
		switch size := int(header.UncompressedPageSize); header.Type {
		case spec.DictionaryPage:
			err = c.loadDictionary(&header.DictionaryPageHeader.V, stored, size)
		case spec.DataPage:
			err = c.loadV1(&header.DataPageHeader.V, stored, size)
		case spec.DataPageV2:
			err = c.loadV2(&header.DataPageHeaderV2.V, stored, size)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *chunkReader) loadDictionary(header *spec.DictionaryPageHeader, stored []byte, size int) error {
	count := int(header.NumValues)
	if c.hasDictionary || count < 0 || count > size/max(c.leaf.width, 1) {
		return errPageHeader
	}
	c.dictionary, c.hasDictionary = resize(c.dictionary, size), true
	if err := decompress(c.codec, c.dictionary, stored); err != nil {
		return err
	}
	if c.leaf.width != varying {
		c.dictionary = c.dictionary[:count*c.leaf.width]
		return nil
	}
	c.words = slices.Grow(c.words[:0], count)[:count]
	_, err := splitPlain(c.words, c.dictionary)
	return err
}

func (c *chunkReader) loadV1(header *spec.DataPageHeader, stored []byte, size int) error {
	c.page = resize(c.page, size)
	if err := decompress(c.codec, c.page, stored); err != nil {
		return err
	}
	entries := int(header.NumValues)
	if entries < 0 {
		return errPageHeader
	}
	data, err := startLevels(&c.reps, c.page, c.leaf.maxRep, header.RepetitionLevelEncoding, entries)
	if err != nil {
		return err
	}
	if data, err = startLevels(&c.defs, data, c.storedMaxDef(), header.DefinitionLevelEncoding, entries); err != nil {
		return err
	}
	return c.startValues(data, header.Encoding, entries)
}

// startLevels points r at the levels that data starts with, and returns what follows them.
func startLevels(r *runs, data []byte, greatest byte, encoding spec.Encoding, entries int) ([]byte, error) {
	width := bits.Len8(greatest)
	switch {
	case width == 0:
		r.reset(nil, 0)
		return data, nil
	case encoding == spec.RLE && len(data) >= 4:
		if end := 4 + int(binary.LittleEndian.Uint32(data)); end <= len(data) {
			r.reset(data[4:end], width)
			return data[end:], nil
		}
	case encoding == spec.BitPacked && entries*width <= 8*len(data):
		end := (entries*width + 7) / 8
		levels, err := (&bitpacked.Encoding{BitWidth: width}).DecodeLevels(nil, data[:end])
		r.reset(slices.Grow(levels, pagePadding), 8)
		r.packed = len(levels)
		return data[end:], err
	}
	return nil, errPageHeader
}

func (c *chunkReader) loadV2(header *spec.DataPageHeaderV2, stored []byte, size int) error {
	reps, defs := int(header.RepetitionLevelsByteLength), int(header.DefinitionLevelsByteLength)
	levels := reps + defs
	if reps < 0 || defs < 0 || levels > min(size, len(stored)) || header.NumValues < 0 {
		return errPageHeader
	}
	codec := c.codec
	if header.IsCompressed.Valid && !header.IsCompressed.V {
		codec = spec.Uncompressed
	}
	c.page = resize(c.page, size)
	copy(c.page, stored[:levels])
	if err := decompress(codec, c.page[levels:], stored[levels:]); err != nil {
		return err
	}
	c.startRuns(c.page[:reps], c.page[reps:levels])
	return c.startValues(c.page[levels:], header.Encoding, int(header.NumValues))
}

func (c *chunkReader) startRuns(reps, defs []byte) {
	c.reps.reset(reps, bits.Len8(c.leaf.maxRep))
	c.defs.reset(defs, bits.Len8(c.storedMaxDef()))
}

func (c *chunkReader) startValues(data []byte, encoding spec.Encoding, entries int) (err error) {
	if int64(entries) > c.unloaded {
		return errPageHeader
	}
	c.left, c.unloaded = entries, c.unloaded-int64(entries)
	c.indexed, c.values = isIndexed(encoding), nil
	boolean := c.leaf.physical == spec.Boolean
	switch {
	case boolean && encoding == spec.Plain:
		c.indexes.reset(data, 1)
		c.indexes.packed = 8 * len(data)
	case boolean && encoding == spec.RLE:
		c.indexes.reset(data[min(4, len(data)):], 1)
	case boolean:
		err = fmt.Errorf("the encoding %s is not supported for booleans", encoding)
	case c.indexed && len(data) == 0:
		c.indexes.reset(nil, 0)
	case c.indexed && data[0] > 32:
		err = errPageHeader
	case c.indexed:
		c.indexes.reset(data[1:], int(data[0]))
	case encoding == spec.Plain:
		c.values = data
	default:
		c.decoded, err = toPlain(c.decoded, data, encoding, &c.leaf.valueType, entries)
		c.values = c.decoded
	}
	return err
}

func isIndexed(encoding spec.Encoding) bool {
	return encoding == spec.RLEDictionary || encoding == spec.PlainDictionary //nolint:staticcheck // many files use the older name
}
