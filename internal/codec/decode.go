package codec

import (
	"encoding"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"time"
	"unsafe"

	"github.com/cleave/cleave/internal/view"
)

// A decoder reads one record into zeroed memory.
type decoder struct {
	src string // what is left to read
	mem *Arena
	// Each value that is allocated first claims the bytes that its encoding must take. So nested counts
	// cannot promise the same bytes twice, and memory stays in proportion to the record.
	unclaimed int
	failed    bool // a read went wrong; checked after each operation
}

func (d *decoder) take(n int) string {
	if n < 0 || n > len(d.src) {
		d.failed = true
		return ""
	}
	s := d.src[:n]
	d.src = d.src[n:]
	return s
}

func (d *decoder) number() int {
	n, width := binary.Uvarint(view.Bytes(d.src))
	if width <= 0 || n > math.MaxInt {
		d.failed = true
		return 0
	}
	d.src = d.src[width:]
	return int(n)
}

// count reads what appendCount wrote. Nil is -1.
func (d *decoder) count() int { return d.number() - 1 }

// claim reports whether the record has room for n more values of at least size bytes each.
func (d *decoder) claim(n, size int) bool {
	if size > 0 && n > d.unclaimed/size {
		d.failed = true
		return false
	}
	d.unclaimed -= n * size
	return true
}

func (d *decoder) keep(s string) string {
	if d.mem == nil {
		return s
	}
	return d.mem.Clone(s)
}

func (d *decoder) decode(p *program, v unsafe.Pointer, depth int) (err error) {
	if depth > maxDepth || len(d.src) < p.fixed {
		return ErrCorrupt
	}
	for _, s := range p.spans {
		copy(bytesAt(unsafe.Add(v, s.offset), s.size), d.take(s.size))
	}
	if !p.validBools(v) {
		return ErrCorrupt
	}
	for i := range p.ops {
		o := &p.ops[i]
		switch field := unsafe.Add(v, o.offset); o.kind {
		case opString:
			length := len(d.src)
			if !o.last {
				length = d.number()
			}
			*(*string)(field) = d.keep(d.take(length))
		case opBytes:
			*(*[]byte)(field) = d.bytes(o.last)
		case opSlice:
			err = d.slice(o, field, depth)
		case opPointer:
			err = d.pointer(o, field, depth)
		case opArray:
			err = d.each(o.elem, field, o.count, depth)
		case opMap:
			err = d.mapEntries(o, field, depth)
		case opTime:
			*(*time.Time)(field) = d.time()
		case opMarshaler:
			err = d.unmarshal(o, field)
		}
		if d.failed {
			return ErrCorrupt
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// each decodes n values that lie side by side at first.
func (d *decoder) each(p *program, first unsafe.Pointer, n, depth int) error {
	if p.plain && len(p.bools) == 0 {
		copy(bytesAt(first, n*p.size), d.take(n*p.size))
		return nil
	}
	if !p.plain { // as encodeEach counts it
		depth++
	}
	for i := range n {
		if err := d.decode(p, unsafe.Add(first, i*p.size), depth); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) bytes(last bool) []byte {
	length := d.count()
	if length < 0 {
		return nil
	}
	if last && length == 0 {
		length = len(d.src)
	}
	if s := d.take(length); s != "" {
		return view.Bytes(d.keep(s)) // a clone is nobody else's, so it may be written to
	}
	return []byte{}
}

func (d *decoder) slice(o *op, field unsafe.Pointer, depth int) error {
	n := d.count()
	if n < 0 || !d.claim(n, o.elem.least) {
		return nil
	}
	s := (*sliceHeader)(field)
	switch size := n * o.elem.size; {
	case size == 0:
		s.data = start([]uint64{})
	case d.mem != nil && o.elem.pointerFree:
		s.data = d.mem.takeAligned(size)
	default:
		reflect.NewAt(o.typ, field).Elem().Grow(n)
	}
	s.len, s.cap = n, n
	return d.each(o.elem, s.data, n, depth)
}

func (d *decoder) pointer(o *op, field unsafe.Pointer, depth int) error {
	n := d.count()
	if n > 0 {
		return ErrCorrupt
	}
	if n < 0 || !d.claim(1, o.elem.least) {
		return nil
	}
	target := (*unsafe.Pointer)(field)
	if d.mem != nil && o.elem.pointerFree && o.elem.size > 0 {
		*target = d.mem.takeAligned(o.elem.size)
	} else {
		*target = reflect.New(o.elem.typ).UnsafePointer()
	}
	return d.each(o.elem, *target, 1, depth)
}

func (d *decoder) mapEntries(o *op, field unsafe.Pointer, depth int) error {
	n := d.count()
	if n > 1 && o.key.size == 0 {
		return ErrCorrupt
	}
	if n < 0 || !d.claim(n, o.key.least+o.elem.least) {
		return nil
	}
	m := reflect.NewAt(o.typ, field).Elem()
	if m.Set(reflect.MakeMapWithSize(o.typ, n)); n == 0 {
		return nil
	}
	key, elem := reflect.New(o.key.typ), reflect.New(o.elem.typ)
	for range n {
		if err := d.decode(o.key, key.UnsafePointer(), depth+1); err != nil {
			return err
		}
		if err := d.decode(o.elem, elem.UnsafePointer(), depth+1); err != nil {
			return err
		}
		m.SetMapIndex(key.Elem(), elem.Elem())
		key.Elem().SetZero()
		elem.Elem().SetZero()
	}
	return nil
}

func (d *decoder) unmarshal(o *op, field unsafe.Pointer) error {
	b := []byte(d.take(d.number())) // a copy, in case the method keeps or changes it
	if d.failed {
		return ErrCorrupt
	}
	if err := reflect.NewAt(o.typ, field).Interface().(encoding.BinaryUnmarshaler).UnmarshalBinary(b); err != nil {
		return fmt.Errorf("%w: reading a %v: %w", ErrCorrupt, o.typ, err)
	}
	return nil
}
