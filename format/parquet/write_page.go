package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/bits"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"
)

// A page is some entries of a leaf, not yet encoded.
type page struct {
	reps, defs     []byte
	values         []byte // plain, but with a byte for each boolean
	entries, nulls int
}

// A pageEncoder encodes and compresses pages on one goroutine.
type pageEncoder struct {
	levels, body, compressed []byte
	header                   spec.PageHeader
	headerBytes              bytes.Buffer
	thrift                   *thrift.Encoder
}

// appendData appends a data page with p's levels and the given values. It also returns the page's size
// without compression.
func (e *pageEncoder) appendData(dst []byte, l *leaf, p *page, encoding spec.Encoding, values []byte, codec spec.CompressionCodec) ([]byte, int, error) {
	e.body = e.body[:0]
	if err := e.addLevels(p.reps, l.maxRep); err != nil {
		return dst, 0, err
	} else if err := e.addLevels(p.defs, l.maxDef); err != nil {
		return dst, 0, err
	}
	if l.physical == spec.Boolean {
		var packed []byte
		e.body, packed = extend(e.body, (len(values)+7)/8)
		clear(packed)
		for i, value := range values {
			packed[i/8] |= value << (i % 8)
		}
	} else {
		e.body = append(e.body, values...)
	}
	e.header = spec.PageHeader{Type: spec.DataPage, DataPageHeader: thrift.New(spec.DataPageHeader{
		NumValues: int32(p.entries), Encoding: encoding, DefinitionLevelEncoding: spec.RLE, RepetitionLevelEncoding: spec.RLE,
		Statistics: spec.Statistics{NullCount: int64(p.nulls)},
	})}
	return e.appendPage(dst, e.body, codec)
}

func (e *pageEncoder) addLevels(levels []byte, greatest byte) (err error) {
	if greatest == 0 {
		return nil
	}
	encoding := rle.Encoding{BitWidth: bits.Len8(greatest)}
	e.levels, err = encoding.EncodeLevels(e.levels, levels)
	e.body = append(binary.LittleEndian.AppendUint32(e.body, uint32(len(e.levels))), e.levels...)
	return err
}

func (e *pageEncoder) appendDictionary(dst, values []byte, count int) ([]byte, int, error) {
	e.header = spec.PageHeader{
		Type:                 spec.DictionaryPage,
		DictionaryPageHeader: thrift.New(spec.DictionaryPageHeader{NumValues: int32(count), Encoding: spec.Plain}),
	}
	return e.appendPage(dst, values, spec.Snappy)
}

func (e *pageEncoder) appendPage(dst, body []byte, codec spec.CompressionCodec) ([]byte, int, error) {
	stored := body
	if codec == spec.Snappy {
		e.compressed = resize(e.compressed, s2.MaxEncodedLen(len(body)))
		stored = s2.EncodeSnappy(e.compressed, body)
	}
	e.header.UncompressedPageSize, e.header.CompressedPageSize = int32(len(body)), int32(len(stored))
	e.header.CRC = int32(crc32.ChecksumIEEE(stored))
	if e.headerBytes.Reset(); e.thrift == nil {
		e.thrift = thrift.NewEncoder(compact.NewWriter(&e.headerBytes))
	}
	err := e.thrift.Encode(&e.header)
	return append(append(dst, e.headerBytes.Bytes()...), stored...), e.headerBytes.Len() + len(body), err
}
