package sortkey

import (
	"encoding/hex"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/cleave/cleave/internal/view"
)

// A Type is an encoding that some Go types share. Integers of all widths share one, so they can be joined.
type Type struct {
	Name string
	// Show decodes the value at the start of a key for people. If that is cut short, it shows what it can.
	Show func(key string) (value, rest string, ok bool)
	// append appends a value if that is of the type, or converts to it exactly.
	append func(dst []byte, value reflect.Value) ([]byte, bool)
}

// AppendValue appends a value of any Go type that fits.
func (t Type) AppendValue(dst []byte, value reflect.Value) ([]byte, error) {
	if !value.IsValid() {
		return nil, fmt.Errorf("nil is no %s", t.Name)
	}
	dst, ok := t.append(dst, value)
	if !ok {
		return nil, fmt.Errorf("%v, of type %s, is no %s", value, value.Type(), t.Name)
	}
	return dst, nil
}

// TypeOf returns the encoding of K, which is a string, bytes, number, boolean or time, and its encoder.
func TypeOf[K any]() (Type, func(dst []byte, value K) []byte) {
	switch t := reflect.TypeFor[K](); t.Kind() {
	case reflect.String:
		return stringType, func(dst []byte, v K) []byte { return AppendString(dst, view.Cast[string](v)) }
	case reflect.Slice:
		return bytesType, func(dst []byte, v K) []byte { return AppendString(dst, view.String(view.Cast[[]byte](v))) }
	case reflect.Bool:
		return boolType, func(dst []byte, v K) []byte { return AppendBool(dst, view.Cast[bool](v)) }
	case reflect.Struct:
		return timeType, func(dst []byte, v K) []byte { return AppendTime(dst, view.Cast[time.Time](v)) }
	case reflect.Float32:
		return floatType, func(dst []byte, v K) []byte { return AppendFloat(dst, float64(view.Cast[float32](v))) }
	case reflect.Float64:
		return floatType, func(dst []byte, v K) []byte { return AppendFloat(dst, view.Cast[float64](v)) }
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return intType, [...]func([]byte, K) []byte{
			1: signed[K, int8](), 2: signed[K, int16](), 4: signed[K, int32](), 8: signed[K, int64](),
		}[t.Size()]
	default:
		return uintType, [...]func([]byte, K) []byte{
			1: unsigned[K, uint8](), 2: unsigned[K, uint16](), 4: unsigned[K, uint32](), 8: unsigned[K, uint64](),
		}[t.Size()]
	}
}

func signed[K any, As int8 | int16 | int32 | int64]() func([]byte, K) []byte {
	return func(dst []byte, v K) []byte { return AppendInt(dst, int64(view.Cast[As](v))) }
}

func unsigned[K any, As uint8 | uint16 | uint32 | uint64]() func([]byte, K) []byte {
	return func(dst []byte, v K) []byte { return AppendUint(dst, uint64(view.Cast[As](v))) }
}

// showing turns a decoder into one that gives text.
func showing[V any](cut func(string) (V, string, bool), text func(V) string) func(string) (string, string, bool) {
	return func(key string) (string, string, bool) {
		value, rest, ok := cut(key)
		if !ok {
			return "…", "", false
		}
		return text(value), rest, true
	}
}

func appendText(dst []byte, v reflect.Value) ([]byte, bool) {
	if v.Kind() == reflect.String {
		return AppendString(dst, v.String()), true
	} else if v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8 {
		return AppendString(dst, string(v.Bytes())), true
	}
	return nil, false
}

var (
	stringType = Type{"string", CutString, appendText}
	bytesType  = Type{"bytes", showing(CutString, func(s string) string { return hex.EncodeToString([]byte(s)) }), appendText}

	boolType = Type{"bool", showing(CutBool, strconv.FormatBool), func(dst []byte, v reflect.Value) ([]byte, bool) {
		return AppendBool(dst, v.Kind() == reflect.Bool && v.Bool()), v.Kind() == reflect.Bool
	}}

	timeType = Type{
		"time", showing(CutTime, func(t time.Time) string { return t.Format(time.RFC3339Nano) }),
		func(dst []byte, v reflect.Value) ([]byte, bool) {
			t, ok := reflect.TypeAssert[time.Time](v)
			return AppendTime(dst, t), ok
		},
	}

	intType = Type{
		"int", showing(CutInt, func(v int64) string { return strconv.FormatInt(v, 10) }),
		func(dst []byte, v reflect.Value) ([]byte, bool) {
			if v.CanUint() {
				return AppendInt(dst, int64(v.Uint())), v.Uint() <= math.MaxInt64
			} else if v.CanInt() {
				return AppendInt(dst, v.Int()), true
			}
			return nil, false
		},
	}

	uintType = Type{
		"uint", showing(CutUint, func(v uint64) string { return strconv.FormatUint(v, 10) }),
		func(dst []byte, v reflect.Value) ([]byte, bool) {
			if v.CanInt() {
				return AppendUint(dst, uint64(v.Int())), v.Int() >= 0
			} else if v.CanUint() {
				return AppendUint(dst, v.Uint()), true
			}
			return nil, false
		},
	}

	floatType = Type{
		"float", showing(CutFloat, func(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }),
		func(dst []byte, v reflect.Value) ([]byte, bool) {
			if v.CanInt() {
				return AppendFloat(dst, float64(v.Int())), int64(float64(v.Int())) == v.Int()
			} else if v.CanFloat() {
				return AppendFloat(dst, v.Float()), true
			}
			return nil, false
		},
	}
)
