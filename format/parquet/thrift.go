package parquet

import (
	"errors"
	"reflect"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"
)

// The library's footer structures cannot tell a field id of 0 or an empty value from none, and take half
// a kilobyte for each column chunk. These hold just what is read or written here.

type schemaElement struct {
	Type        thrift.Null[spec.Type]                `thrift:"1,optional"`
	TypeLength  thrift.Null[int32]                    `thrift:"2,optional"`
	Repetition  thrift.Null[spec.FieldRepetitionType] `thrift:"3,optional"`
	Name        string                                `thrift:"4,required"`
	NumChildren thrift.Null[int32]                    `thrift:"5,optional"`
	Converted   thrift.Null[deprecated.ConvertedType] `thrift:"6,optional"`
	Scale       thrift.Null[int32]                    `thrift:"7,optional"`
	Precision   thrift.Null[int32]                    `thrift:"8,optional"`
	FieldID     thrift.Null[int32]                    `thrift:"9,optional"`
	Logical     spec.LogicalType                      `thrift:"10,optional"`
}

type keyValue struct {
	Key   string              `thrift:"1,required"`
	Value thrift.Null[string] `thrift:"2,optional"`
}

type footer[Group any] struct {
	Version      int32                          `thrift:"1,required"`
	Schema       thrift.Slice[schemaElement]    `thrift:"2,required"`
	NumRows      int64                          `thrift:"3,required"`
	Groups       thrift.Slice[Group]            `thrift:"4,required"`
	Metadata     thrift.Slice[keyValue]         `thrift:"5,optional"`
	CreatedBy    string                         `thrift:"6,optional"`
	ColumnOrders thrift.Slice[spec.ColumnOrder] `thrift:"7,optional"`
	Encryption   spec.EncryptionAlgorithm       `thrift:"8,optional"`
}

type groupMeta[Chunk any] struct {
	Columns      thrift.Slice[columnMeta[Chunk]]  `thrift:"1,required"`
	Uncompressed int64                            `thrift:"2,required"`
	NumRows      int64                            `thrift:"3,required"`
	Sorting      thrift.Slice[spec.SortingColumn] `thrift:"4,optional"`
	Offset       int64                            `thrift:"5,optional"`
	Compressed   int64                            `thrift:"6,optional"`
}

type columnMeta[Chunk any] struct {
	FilePath   string `thrift:"1,optional"`
	FileOffset int64  `thrift:"2,optional,writezero"`
	Chunk      Chunk  `thrift:"3,optional"`
}

// chunkRead is the part of a column chunk's description that reading needs.
type chunkRead struct {
	Codec            spec.CompressionCodec `thrift:"4,required"`
	Entries          int64                 `thrift:"5,required"`
	Uncompressed     int64                 `thrift:"6,required"`
	Compressed       int64                 `thrift:"7,required"`
	DataOffset       int64                 `thrift:"9,required"`
	DictionaryOffset int64                 `thrift:"11,optional"`
}

type chunkWritten struct {
	Type             spec.Type                   `thrift:"1,required"`
	Encodings        thrift.Slice[spec.Encoding] `thrift:"2,required"`
	Path             thrift.Slice[string]        `thrift:"3,required"`
	Codec            spec.CompressionCodec       `thrift:"4,required"`
	Entries          int64                       `thrift:"5,required"`
	Uncompressed     int64                       `thrift:"6,required"`
	Compressed       int64                       `thrift:"7,required"`
	DataOffset       int64                       `thrift:"9,required"`
	DictionaryOffset int64                       `thrift:"11,optional"`
	Statistics       statistics                  `thrift:"12,required"`
}

type statistics struct {
	Nulls    int64               `thrift:"3,required"`
	Max      thrift.Null[string] `thrift:"5,optional"`
	Min      thrift.Null[string] `thrift:"6,optional"`
	MaxExact thrift.Null[bool]   `thrift:"7,optional"`
	MinExact thrift.Null[bool]   `thrift:"8,optional"`
}

// An encodedStruct is a thrift structure that is already in its compact form. It can only be written.
type encodedStruct struct{ bytes []byte }

func (encodedStruct) Type() thrift.Type                                   { return thrift.STRUCT }
func (encodedStruct) NullFunc() thrift.NullFunc                           { return reflect.Value.IsZero }
func (encodedStruct) DecodeFunc(thrift.DecodeFuncCache) thrift.DecodeFunc { return nil }

func (encodedStruct) EncodeFunc(thrift.EncodeFuncCache) thrift.EncodeFunc {
	return func(w thrift.Writer, v reflect.Value, _ thrift.Flags) error {
		_, err := w.Writer().Write(v.Field(0).Bytes())
		return err
	}
}

var compact = new(thrift.CompactProtocol)

// unmarshal decodes the structure at the start of data and returns its length. Its strings point into data.
func unmarshal(data []byte, into any) (int, error) {
	r := &guardedReader{BytesReader: compact.NewReaderFromBytes(data), size: len(data)}
	err := thrift.NewDecoder(r).Decode(into)
	return r.BytesRead(), err
}

// A guardedReader stops damaged input from making the decoder allocate or recurse without bound.
type guardedReader struct {
	thrift.BytesReader
	size int
	open int // structures that were announced and have not ended
}

const maxOpenStructs = 1 << 20

var errThriftShape = errors.New("a list or structure has an impossible size")

func (r *guardedReader) ReadField() (thrift.Field, error) {
	field, err := r.BytesReader.ReadField()
	switch field.Type {
	case thrift.STRUCT:
		r.open++
	case thrift.STOP:
		r.open--
	case thrift.MAP, thrift.SET: // Parquet has neither
		return field, errThriftShape
	}
	if r.open > maxOpenStructs {
		return field, errThriftShape
	}
	return field, err
}

func (r *guardedReader) ReadList() (thrift.List, error) {
	list, err := r.BytesReader.ReadList()
	if list.Type == thrift.STRUCT {
		r.open += int(list.Size)
	}
	nested := list.Type == thrift.LIST || list.Type == thrift.SET || list.Type == thrift.MAP
	if nested || int(list.Size) > r.size-r.BytesRead() || r.open > maxOpenStructs {
		return list, errThriftShape
	}
	return list, err
}

// Discard is how the decoder skips a string.
func (r *guardedReader) Discard(n int) (int, error) {
	return r.BytesReader.(interface{ Discard(int) (int, error) }).Discard(n)
}
