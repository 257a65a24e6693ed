// Package codec turns Go values into bytes and back.
//
// A type is compiled once into a program: a list of operations over field offsets. A value's fixed-size
// fields come first, copied as they lie in memory less any padding, and then the others in their order.
// The caller stores each record's length, so a record's last string or byte slice has none.
//
// The bytes use the machine's own byte order and word size. They are for spill files and exchanges
// between copies of one program, not for keeping.
//
// All use of unsafe here rests on one fact: a program is only run on a value of the type that it was
// compiled from, so each offset leads to a field of the kind that its operation expects. Fields that
// hold pointers are assigned through their own types, never copied as bytes.
package codec

import (
	"errors"
	"reflect"
	"sync"
	"unsafe"

	"github.com/cleave/cleave/internal/view"
)

// ErrCorrupt reports bytes that are not the encoding of a value of the codec's type.
var ErrCorrupt = errors.New("corrupt record")

// A Codec encodes and decodes values of one type. It is safe for concurrent use.
//
// Unexported fields are kept, and nil stays distinct from empty. A time keeps its instant and zone, but
// not its monotonic reading. Two pointers to one value come back as pointers to two equal values.
type Codec[T any] struct {
	prog *program
}

var codecs sync.Map // reflect.Type of T to *Codec[T]

// For returns the codec of T, compiling it on first use.
//
// Funcs, channels, interfaces, unsafe pointers and unique handles cannot be encoded. A type that holds
// one is stored through its own MarshalBinary and UnmarshalBinary; without them, the error names the field.
func For[T any]() (*Codec[T], error) {
	t := reflect.TypeFor[T]()
	if c, ok := codecs.Load(t); ok {
		return c.(*Codec[T]), nil
	}
	prog, err := compileRecord(t)
	if err != nil {
		return nil, err
	}
	c, _ := codecs.LoadOrStore(t, &Codec[T]{prog})
	return c.(*Codec[T]), nil
}

// PointerFree reports whether a T holds no pointers, and so may live outside the Go heap.
func (c *Codec[T]) PointerFree() bool { return c.prog.pointerFree }

// Append appends the encoding of *v, which for a string is exactly its bytes. A value that contains
// itself or is nested too deeply is an error, and dst is then returned as it was.
func (c *Codec[T]) Append(dst []byte, v *T) ([]byte, error) {
	if c.prog.flat {
		return c.prog.appendFlat(dst, unsafe.Pointer(v), 1, nil), nil
	}
	grown, err := c.prog.encode(dst, unsafe.Pointer(v), trail{})
	if err != nil {
		return dst, err
	}
	return grown, nil
}

// AppendAll sets out[i] to a view of the encoding of records[i]; out must be at least as long as records.
// The view points into the returned arena or, where a record already is its encoding, into the record.
// So it is valid until either of them changes.
func (c *Codec[T]) AppendAll(arena []byte, records []T, out []string) ([]byte, error) {
	out = out[:len(records)]
	switch p := c.prog; {
	case p.plain:
		for i := range records {
			out[i] = view.String(bytesAt(unsafe.Pointer(&records[i]), p.size))
		}
		return arena, nil
	case p.isString():
		copy(out, unsafe.Slice((*string)(start(records)), len(records)))
		return arena, nil
	case p.flat:
		return p.appendFlat(arena, start(records), len(records), out), nil
	}
	grown := arena
	for i := range records {
		var err error
		from := len(grown)
		if grown, err = c.prog.encode(grown, unsafe.Pointer(&records[i]), trail{}); err != nil {
			return arena, err
		}
		out[i] = view.String(grown[from:])
	}
	if cap(grown) != cap(arena) { // it moved, and left the earlier views behind
		rest := view.String(grown[len(arena):])
		for i, s := range out {
			out[i], rest = rest[:len(s)], rest[len(s):]
		}
	}
	return grown, nil
}

// Decode overwrites *v with the record that is the whole of src. It never writes through a pointer, slice
// or map that *v held. After an error, *v may hold a part of the record.
//
// With a nil mem the value borrows: its strings and byte slices point into src, and must not be written
// to. Otherwise nothing points into src, and the value is the caller's to keep.
func (c *Codec[T]) Decode(src string, v *T, mem *Arena) error {
	return c.DecodeAll([]string{src}, unsafe.Slice(v, 1), mem)
}

// DecodeAll decodes each src[i] into out[i] as Decode does; out must be at least as long as src.
func (c *Codec[T]) DecodeAll(src []string, out []T, mem *Arena) error {
	out = out[:len(src)]
	if c.prog.flat {
		return c.prog.decodeFlat(src, start(out), mem)
	}
	clear(out)
	for i, s := range src {
		d := decoder{src: s, unclaimed: len(s), mem: mem}
		if err := d.decode(c.prog, unsafe.Pointer(&out[i]), 0); err != nil {
			return err
		}
		if d.src != "" {
			return ErrCorrupt
		}
	}
	return nil
}

func start[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }

// bytesAt returns the n bytes at p, which must hold no pointers if they are to be written.
func bytesAt(p unsafe.Pointer, n int) []byte { return unsafe.Slice((*byte)(p), n) }
