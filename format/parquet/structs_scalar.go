package parquet

import (
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unsafe"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/view"
)

// Struct codecs reach values through pointers. That is sound because each function is compiled for one Go
// type, is handed only pointers to it, and takes offsets and sizes from reflection.

// A scalar moves one Go type to and from cells.
type scalar struct {
	element schemaElement
	get     func(p unsafe.Pointer, cell *format.Cell)
	set     func(p unsafe.Pointer, cell *format.Cell) (fits bool)
}

func scalarOf(t reflect.Type) (_ scalar, ok bool) {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return scalar{timestampElement(nanos), func(p unsafe.Pointer, cell *format.Cell) {
			*cell = format.Cell{Kind: format.InstantCell, Int: (*time.Time)(p).Unix(), Scale: int32((*time.Time)(p).Nanosecond())}
		}, func(p unsafe.Pointer, cell *format.Cell) bool {
			*(*time.Time)(p) = time.Unix(cell.Int, int64(cell.Scale)).UTC()
			return cell.Kind == format.InstantCell
		}}, true
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return scalar{physicalElement(spec.ByteArray), func(p unsafe.Pointer, cell *format.Cell) {
			*cell = format.Cell{Kind: format.TextCell, Text: view.String(*(*[]byte)(p))}
		}, func(p unsafe.Pointer, cell *format.Cell) bool {
			*(*[]byte)(p) = format.AppendCell([]byte{}, *cell)
			return true
		}}, true
	case kind == reflect.Array && t.Elem().Kind() == reflect.Uint8 && t.Len() > 0:
		size := t.Len()
		return scalar{fixedElement(size), func(p unsafe.Pointer, cell *format.Cell) {
			*cell = format.Cell{Kind: format.TextCell, Text: unsafe.String((*byte)(p), size)}
		}, func(p unsafe.Pointer, cell *format.Cell) bool {
			copy(unsafe.Slice((*byte)(p), size), cell.Text)
			return cell.Kind == format.TextCell && len(cell.Text) == size
		}}, true
	}
	s, ok := scalarKinds[t.Kind()]
	return s, ok
}

var scalarKinds = map[reflect.Kind]scalar{
	reflect.Int: integerScalar[int](), reflect.Int8: integerScalar[int8](), reflect.Int16: integerScalar[int16](),
	reflect.Int32: integerScalar[int32](), reflect.Int64: integerScalar[int64](),
	reflect.Uint: integerScalar[uint](), reflect.Uint8: integerScalar[uint8](), reflect.Uint16: integerScalar[uint16](),
	reflect.Uint32: integerScalar[uint32](), reflect.Uint64: integerScalar[uint64](),
	reflect.Float32: floatScalar[float32](spec.Float), reflect.Float64: floatScalar[float64](spec.Double),
	reflect.Bool: {physicalElement(spec.Boolean), func(p unsafe.Pointer, cell *format.Cell) {
		if *cell = (format.Cell{Kind: format.BooleanCell}); *(*bool)(p) {
			cell.Int = 1
		}
	}, func(p unsafe.Pointer, cell *format.Cell) bool {
		*(*bool)(p) = cell.Int != 0
		return cell.Kind == format.BooleanCell
	}},
	reflect.String: {stringElement(), func(p unsafe.Pointer, cell *format.Cell) {
		*cell = format.Cell{Kind: format.TextCell, Text: *(*string)(p)}
	}, func(p unsafe.Pointer, cell *format.Cell) bool {
		if *(*string)(p) = cell.Text; cell.Kind != format.TextCell {
			*(*string)(p) = string(format.AppendCell(nil, *cell))
		}
		return true
	}},
}

func integerScalar[N int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64]() scalar {
	bits, signed := 8*view.SizeOf[N](), ^N(0) < 0
	e := physicalElement(spec.Int32)
	if bits == 64 {
		e = physicalElement(spec.Int64)
	}
	return scalar{e.annotated(&spec.IntType{BitWidth: int8(bits), IsSigned: signed}), func(p unsafe.Pointer, cell *format.Cell) {
		if *cell = (format.Cell{Kind: format.DecimalCell, Int: int64(*(*N)(p))}); cell.Int < 0 && !signed {
			*cell = format.Cell{Kind: format.LiteralCell, Text: strconv.FormatUint(uint64(cell.Int), 10)}
		}
	}, func(p unsafe.Pointer, cell *format.Cell) bool {
		if cell.Kind == format.LiteralCell {
			n, err := strconv.ParseUint(cell.Text, 10, bits)
			*(*N)(p) = N(n)
			return err == nil && !signed
		}
		*(*N)(p) = N(cell.Int)
		return cell.Kind == format.DecimalCell && cell.Scale == 0 && int64(N(cell.Int)) == cell.Int && (signed || cell.Int >= 0)
	}}
}

func floatScalar[F float32 | float64](physical spec.Type) scalar {
	bits := 8 * view.SizeOf[F]()
	return scalar{physicalElement(physical), func(p unsafe.Pointer, cell *format.Cell) {
		*cell = format.Cell{Kind: format.FloatCell, Int: int64(math.Float64bits(float64(*(*F)(p))))}
	}, func(p unsafe.Pointer, cell *format.Cell) bool {
		if cell.Kind == format.FloatCell {
			f := math.Float64frombits(uint64(cell.Int))
			*(*F)(p) = F(f)
			return math.IsInf(f, 0) || !math.IsInf(float64(F(f)), 0)
		}
		f, err := strconv.ParseFloat(string(format.AppendCell(nil, *cell)), bits)
		*(*F)(p) = F(f)
		return err == nil && cell.Kind != format.TextCell
	}}
}

// columnFields returns a struct's fields that are columns, with Name set to the column's. The fields of an
// embedded struct count as its own.
func columnFields(t reflect.Type) (fields []reflect.StructField) {
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("parquet"), ",")
		if _, isScalar := scalarOf(field.Type); field.Anonymous && name == "" && field.Type.Kind() == reflect.Struct && !isScalar {
			for _, inner := range columnFields(field.Type) {
				inner.Offset += field.Offset
				fields = append(fields, inner)
			}
		} else if field.IsExported() && name != "-" {
			if name != "" {
				field.Name = name
			}
			fields = append(fields, field)
		}
	}
	return fields
}
