package csv

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/internal/view"
)

// Format writes structs of type T as rows, with the fields and names that [Read] would take. A nil pointer
// is an empty field, a time is written as in RFC 3339, and an [encoding.TextMarshaler] as its text.
// A type that cannot be written fails the job at its first record.
func Format[T any](options Options) cleave.Format[T] {
	fields, err := fieldsOf(reflect.TypeFor[T](), printing)
	if err == nil {
		err = options.validate()
	}
	style, header := options.style(), ""
	if err == nil {
		names := make([]string, len(fields))
		for i, f := range fields {
			names[i] = f.column
		}
		header, err = style.joinNames(names)
	}
	encoders := sync.Pool{New: func() any { return &encoder[T]{style: style, fields: fields, bareNumbers: style.leavesNumbersBare()} }}
	f := newFormat[T](style, header)
	f.Borrows = !slices.ContainsFunc(fields, field.isCustom)
	f.NewEncoder = func() func([]byte, []T) ([]byte, error) {
		e := &encoder[T]{style: style, fields: fields, bareNumbers: style.leavesNumbersBare()}
		return func(dst []byte, batch []T) ([]byte, error) {
			failure := err
			for i := 0; i < len(batch) && failure == nil; i++ {
				dst, failure = e.append(dst, &batch[i])
			}
			return dst, failure
		}
	}
	f.Size = func(record *T) int64 {
		e := encoders.Get().(*encoder[T])
		defer encoders.Put(e)
		e.row, _ = e.append(e.row[:0], record) // writing the record will report the error
		return int64(len(e.row))
	}
	return f
}

type encoder[T any] struct {
	style
	fields      []field
	bareNumbers bool
	row, value  []byte
}

func (e *encoder[T]) append(dst []byte, record *T) (_ []byte, err error) {
	start := len(dst)
	for i := range e.fields {
		if i > 0 {
			dst = append(dst, e.delimiter)
		}
		f := &e.fields[i]
		// Sound: the offset is that of a field of T, for whose type the printer was made.
		switch value := unsafe.Add(unsafe.Pointer(record), f.offset); {
		case f.shows == itself:
			dst, err = e.appendValue(dst, *(*string)(value))
		case f.shows == digits && e.bareNumbers:
			dst, err = f.print(dst, value)
		default:
			if e.value, err = f.print(e.value[:0], value); err == nil {
				dst, err = e.appendValue(dst, view.String(e.value))
			}
		}
		if err != nil {
			return dst, fmt.Errorf("cannot write the field %s of %v: %w", f.name, reflect.TypeFor[T](), err)
		}
	}
	return append(e.guardBlank(dst, start), '\n'), nil
}
