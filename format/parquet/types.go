package parquet

import (
	"fmt"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/cleave/cleave/format"
)

// A kind is what a leaf's values mean.
type kind uint8

const (
	kindBytes  kind = iota // ordered byte by byte
	kindOpaque             // bytes for which Parquet defines no order
	kindBoolean
	kindInteger
	kindDecimal
	kindFloat
	kindDate
	kindTimestamp
	kindInt96
	kindTime
	kindUUID
)

// varying is the width of a byte array.
const varying = -1

// A valueType is a leaf's physical type and annotation, alike however the file spells them.
type valueType struct {
	kind             kind
	physical         spec.Type
	width            int // the bytes of a value in a row
	bits             int // of an integer
	unsigned         bool
	scale, precision int
	unit             time.Duration // of a time or timestamp
	annotation       string
}

var physicalTypes = map[spec.Type]valueType{
	spec.Boolean:           {kind: kindBoolean, width: 1},
	spec.Int32:             {kind: kindInteger, width: 4, bits: 32},
	spec.Int64:             {kind: kindInteger, width: 8, bits: 64},
	spec.Int96:             {kind: kindInt96, width: 12},
	spec.Float:             {kind: kindFloat, width: 4},
	spec.Double:            {kind: kindFloat, width: 8},
	spec.ByteArray:         {width: varying},
	spec.FixedLenByteArray: {},
}

const (
	maxFixedWidth   = 1 << 24
	maxDecimalScale = 1000
)

func typeOf(e *schemaElement) (valueType, error) {
	t, known := physicalTypes[e.Type.V]
	t.physical = e.Type.V
	if t.physical == spec.FixedLenByteArray {
		t.width = int(e.TypeLength.V)
		known = t.width > 0 && t.width <= maxFixedWidth
	}
	if !known {
		return t, fmt.Errorf("column %q has no valid type", e.Name)
	}
	logical := logicalOf(e)
	if logical != nil {
		t.annotation = logical.String()
	} else if e.Converted.Valid && e.Converted.V == deprecated.Interval {
		t.kind, t.annotation = kindOpaque, "INTERVAL"
	}
	// An annotation that does not suit the physical type is kept in the schema, and means nothing here.
	integer, bytes := t.kind == kindInteger, t.kind == kindBytes
	switch logical := logical.(type) {
	case *spec.IntType:
		if integer && logical.BitWidth >= 8 && int(logical.BitWidth) <= t.bits {
			t.bits, t.unsigned = int(logical.BitWidth), !logical.IsSigned
			if t.bits == 8*t.width && !t.unsigned {
				t.annotation = ""
			}
		}
	case *spec.DecimalType:
		if logical.Scale < 0 || logical.Scale > maxDecimalScale || logical.Precision > maxDecimalScale {
			return t, fmt.Errorf("column %q has the invalid type %s", e.Name, logical)
		}
		if integer || bytes {
			t.kind, t.scale, t.precision = kindDecimal, int(logical.Scale), int(logical.Precision)
		}
	case *spec.DateType:
		if t.physical == spec.Int32 {
			t.kind = kindDate
		}
	case *spec.TimestampType:
		if t.physical == spec.Int64 && logical.Unit.Value != nil {
			t.kind, t.unit = kindTimestamp, logical.Unit.Value.Duration()
		}
	case *spec.TimeType:
		if integer && logical.Unit.Value != nil {
			t.kind, t.unit = kindTime, logical.Unit.Value.Duration()
		}
	case *spec.UUIDType:
		if t.width == 16 {
			t.kind = kindUUID
		}
	case *spec.Float16Type:
		if t.width == 2 {
			t.kind = kindFloat
		}
	case *spec.GeometryType, *spec.GeographyType:
		t.kind = kindOpaque
	}
	return t, nil
}

var (
	millis = spec.TimeUnit{Value: &spec.MilliSeconds{}}
	micros = spec.TimeUnit{Value: &spec.MicroSeconds{}}
	nanos  = spec.TimeUnit{Value: &spec.NanoSeconds{}}
)

var convertedTypes = map[deprecated.ConvertedType]spec.LogicalTypeValue{
	deprecated.UTF8:            &spec.StringType{},
	deprecated.Map:             &spec.MapType{},
	deprecated.List:            &spec.ListType{},
	deprecated.Enum:            &spec.EnumType{},
	deprecated.Date:            &spec.DateType{},
	deprecated.TimeMillis:      &spec.TimeType{IsAdjustedToUTC: true, Unit: millis},
	deprecated.TimeMicros:      &spec.TimeType{IsAdjustedToUTC: true, Unit: micros},
	deprecated.TimestampMillis: &spec.TimestampType{IsAdjustedToUTC: true, Unit: millis},
	deprecated.TimestampMicros: &spec.TimestampType{IsAdjustedToUTC: true, Unit: micros},
	deprecated.Uint8:           &spec.IntType{BitWidth: 8},
	deprecated.Uint16:          &spec.IntType{BitWidth: 16},
	deprecated.Uint32:          &spec.IntType{BitWidth: 32},
	deprecated.Uint64:          &spec.IntType{BitWidth: 64},
	deprecated.Int8:            &spec.IntType{BitWidth: 8, IsSigned: true},
	deprecated.Int16:           &spec.IntType{BitWidth: 16, IsSigned: true},
	deprecated.Int32:           &spec.IntType{BitWidth: 32, IsSigned: true},
	deprecated.Int64:           &spec.IntType{BitWidth: 64, IsSigned: true},
	deprecated.Json:            &spec.JsonType{},
	deprecated.Bson:            &spec.BsonType{},
}

// logicalOf returns an element's logical type, or the one that its older converted type stands for, or nil.
func logicalOf(e *schemaElement) spec.LogicalTypeValue {
	switch {
	case e.Logical.Value != nil || !e.Converted.Valid:
		return e.Logical.Value
	case e.Converted.V == deprecated.Decimal:
		return &spec.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}
	}
	return convertedTypes[e.Converted.V]
}

// annotated returns e with a logical type, and with the converted type by which older readers know it.
func (e schemaElement) annotated(logical spec.LogicalTypeValue) schemaElement {
	e.Logical.Value = logical
	for converted, equivalent := range convertedTypes {
		if equivalent.String() == logical.String() {
			e.Converted.Set(converted)
		}
	}
	return e
}

func physicalElement(t spec.Type) schemaElement { return schemaElement{Type: thrift.New(t)} }

func fixedElement(width int) schemaElement {
	return schemaElement{Type: thrift.New(spec.FixedLenByteArray), TypeLength: thrift.New(int32(width))}
}

func stringElement() schemaElement {
	return physicalElement(spec.ByteArray).annotated(&spec.StringType{})
}

func timestampElement(unit spec.TimeUnit) schemaElement {
	return physicalElement(spec.Int64).annotated(&spec.TimestampType{IsAdjustedToUTC: true, Unit: unit})
}

// widePrecision is the most decimal digits that 16 bytes hold, and that other engines read.
const widePrecision = 38

func decimalElement(scale int) schemaElement {
	e := fixedElement(16).annotated(&spec.DecimalType{Scale: int32(scale), Precision: widePrecision})
	e.Converted.Set(deprecated.Decimal)
	e.Scale.Set(int32(scale))
	e.Precision.Set(widePrecision)
	return e
}

func (t *valueType) String() string {
	name := t.physical.String()
	if t.physical == spec.FixedLenByteArray {
		name = fmt.Sprintf("%s(%d)", name, t.width)
	}
	if t.annotation == "" {
		return name
	}
	return t.annotation + " in " + name
}

// ordered reports whether Parquet defines an order of the values.
func (t *valueType) ordered() bool { return t.kind != kindOpaque && t.kind != kindInt96 }

func (t *valueType) columnType() format.Type {
	switch t.kind {
	case kindBoolean:
		return format.Boolean
	case kindInteger:
		return format.Integer
	case kindDecimal:
		return format.Decimal
	case kindFloat:
		return format.Float
	case kindDate, kindTimestamp, kindInt96:
		return format.Instant
	}
	return format.Text
}
