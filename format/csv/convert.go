package csv

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/cleave/cleave/internal/date"
	"github.com/cleave/cleave/internal/number"
)

// Every pointer in this file is to a value of the type for which conversionOf made the function that gets
// it. That is what makes the casts sound: a named type has the layout of its kind's own.

// A parser sets the value at p, which is zero, from text.
type parser func(p unsafe.Pointer, text string) error

// A conversion turns the values of one type into text and back.
type conversion struct {
	newParser func(decimalComma bool) parser // for one thread
	print     func(dst []byte, p unsafe.Pointer) ([]byte, error)
	custom    bool // it calls the type's own methods
	shows     shape
	// parseUsual, if set, is a quicker parser of the values from one on. It returns the first that it leaves out.
	parseUsual func(c column, from, to int) int
}

// A shape is what is known of a printed value.
type shape uint8

const (
	anything shape = iota
	digits         // a number
	itself         // a string as it is
)

// A direction is the half of a conversion that is needed.
type direction bool

const parsing, printing direction = false, true

func (way direction) isCustom(t reflect.Type) bool {
	if way == printing {
		return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextMarshaler]())
	}
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

var errEmpty = errors.New("it is empty; make the field a pointer to allow that")

var byKind = map[reflect.Kind]conversion{
	reflect.String: {
		newParser:  always(func(p unsafe.Pointer, text string) error { *(*string)(p) = text; return nil }),
		print:      func(dst []byte, p unsafe.Pointer) ([]byte, error) { return append(dst, *(*string)(p)...), nil },
		shows:      itself,
		parseUsual: takeStrings,
	},
	reflect.Bool: plain("true or false", strconv.AppendBool, func(text string, _ bool) (bool, error) { return strconv.ParseBool(text) }),
	reflect.Int:  signed[int](), reflect.Int8: signed[int8](), reflect.Int16: signed[int16](),
	reflect.Int32: signed[int32](), reflect.Int64: signed[int64](),
	reflect.Uint: unsigned[uint](), reflect.Uint8: unsigned[uint8](), reflect.Uint16: unsigned[uint16](),
	reflect.Uint32: unsigned[uint32](), reflect.Uint64: unsigned[uint64](),
	reflect.Float32: plain("a number", func(dst []byte, v float32) []byte { return strconv.AppendFloat(dst, float64(v), 'f', -1, 32) }, parseFloat[float32]),
	reflect.Float64: numeric(plain("a number", number.AppendFloat, parseFloat[float64]), parseShortFloats),
}

func conversionOf(t reflect.Type, option string, way direction) (conversion, error) {
	pattern, isDate := strings.CutPrefix(option, "date=")
	switch {
	case t.Kind() == reflect.Pointer && t.Elem().Kind() != reflect.Pointer:
		c, err := conversionOf(t.Elem(), option, way)
		return nullable(t.Elem(), c), err
	case t == reflect.TypeFor[time.Time]() && isDate:
		format, err := date.ParseFormat(pattern)
		return instant(format), err
	case option != "" && option != "omitempty":
		return conversion{}, fmt.Errorf("its tag has the option %q; the only one is date=FORMAT, on a time.Time", option)
	case t == reflect.TypeFor[time.Time]():
		return instant(date.Evident), nil
	case way.isCustom(t):
		return custom(t), nil
	}
	if c, ok := byKind[t.Kind()]; ok {
		return c, nil
	}
	return conversion{}, fmt.Errorf(`%v has no form as text; give it MarshalText and UnmarshalText, or tag the field csv:"-"`, t)
}

func always(p parser) func(bool) parser { return func(bool) parser { return p } }

// plain converts a type whose text is never empty, and may have outer spaces.
func plain[V any](expected string, show func([]byte, V) []byte, parse func(text string, decimalComma bool) (V, error)) conversion {
	return conversion{
		print: func(dst []byte, p unsafe.Pointer) ([]byte, error) { return show(dst, *(*V)(p)), nil },
		newParser: func(decimalComma bool) parser {
			return func(p unsafe.Pointer, text string) (err error) {
				if *(*V)(p), err = parse(strings.TrimSpace(text), decimalComma); err == nil {
					return nil
				} else if text == "" {
					return errEmpty
				} else if errors.Is(err, strconv.ErrRange) {
					return fmt.Errorf("it is out of range for %v", reflect.TypeFor[V]())
				}
				return errors.New("it is not " + expected)
			}
		},
	}
}

func numeric(c conversion, parseUsual func(c column, from, to int) int) conversion {
	c.shows, c.parseUsual = digits, parseUsual
	return c
}

func signed[V int | int8 | int16 | int32 | int64]() conversion {
	show := func(dst []byte, v V) []byte { return number.AppendScaled(dst, int64(v), 0) }
	return numeric(plain("a whole number", show, func(text string, _ bool) (V, error) {
		v, err := strconv.ParseInt(text, 10, 8*int(unsafe.Sizeof(V(0))))
		return V(v), err
	}), parseShortIntegers[V])
}

func unsigned[V uint | uint8 | uint16 | uint32 | uint64]() conversion {
	show := func(dst []byte, v V) []byte { return strconv.AppendUint(dst, uint64(v), 10) }
	return numeric(plain("a whole number of 0 or more", show, func(text string, _ bool) (V, error) {
		v, err := strconv.ParseUint(text, 10, 8*int(unsafe.Sizeof(V(0))))
		return V(v), err
	}), parseShortIntegers[V])
}

func parseFloat[V float32 | float64](text string, decimalComma bool) (V, error) {
	if comma := strings.IndexByte(text, ','); decimalComma && comma >= 0 {
		text = text[:comma] + "." + text[comma+1:]
	}
	v, err := strconv.ParseFloat(text, 8*int(unsafe.Sizeof(V(0))))
	return V(v), err
}

// instant also reads what it writes, whatever the format.
func instant(format date.Format) conversion {
	expected := `a date whose day and month can be told apart; declare its format in the tag, as in csv:"name,date=dmy"`
	if format != date.Evident {
		expected = "a date in the format " + string(format)
	}
	show := func(dst []byte, t time.Time) []byte { return t.AppendFormat(dst, time.RFC3339Nano) }
	return plain(expected, show, func(text string, _ bool) (time.Time, error) {
		at, _, ok := date.ParseISO(text)
		if !ok || format.IsPattern() {
			at, ok = format.Parse(text)
		}
		if ok {
			return time.Unix(at.Seconds, int64(at.Nanos)).UTC(), nil
		}
		t, err := time.Parse(time.RFC3339Nano, text)
		return t.UTC(), err
	})
}

func custom(t reflect.Type) conversion {
	return conversion{
		custom: true,
		newParser: always(func(p unsafe.Pointer, text string) error {
			return reflect.NewAt(t, p).Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(text))
		}),
		print: func(dst []byte, p unsafe.Pointer) ([]byte, error) {
			text, err := reflect.NewAt(t, p).Interface().(encoding.TextMarshaler).MarshalText()
			return append(dst, text...), err
		},
	}
}

// nullable converts a pointer to t. It allocates the values many at a time.
func nullable(t reflect.Type, c conversion) conversion {
	const valuesAtOnce = 128
	return conversion{
		custom: c.custom,
		print: func(dst []byte, p unsafe.Pointer) ([]byte, error) {
			if p = *(*unsafe.Pointer)(p); p == nil {
				return dst, nil
			}
			return c.print(dst, p)
		},
		newParser: func(decimalComma bool) parser {
			parse, slice, size := c.newParser(decimalComma), reflect.SliceOf(t), t.Size()
			var values unsafe.Pointer
			var left uintptr
			return func(p unsafe.Pointer, text string) error {
				if text == "" {
					return nil
				}
				if left == 0 {
					values, left = reflect.MakeSlice(slice, valuesAtOnce, valuesAtOnce).UnsafePointer(), valuesAtOnce
				}
				left--
				value := unsafe.Add(values, left*size)
				*(*unsafe.Pointer)(p) = value
				return parse(value, text)
			}
		},
	}
}
