package codec

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"
	"unsafe"
)

// maxDepth bounds the stack that a value can take, in levels of pointers, slices, arrays and maps.
const maxDepth = 10_000

var (
	errCycle   = errors.New("cannot store a record that contains itself; replace the pointer back with an ID")
	errTooDeep = fmt.Errorf("cannot store a record nested over %d levels deep; hold its nodes in a slice", maxDepth)
)

// A trail is the way from a record down to the value being encoded. It remembers one ancestor, renewed at
// each depth that is a power of two, which finds a cycle within a few laps (Brent's method).
type trail struct {
	depth int
	at    unsafe.Pointer
	prog  *program
}

func (t trail) enter(p *program, at unsafe.Pointer) (trail, error) {
	if at == t.at && p == t.prog {
		return t, errCycle
	}
	if t.depth++; t.depth > maxDepth {
		return t, errTooDeep
	}
	if t.depth&(t.depth-1) == 0 {
		t.at, t.prog = at, p
	}
	return t, nil
}

// A sliceHeader is the layout of every slice.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

func (p *program) encode(dst []byte, v unsafe.Pointer, t trail) (_ []byte, err error) {
	for _, s := range p.spans {
		dst = append(dst, bytesAt(unsafe.Add(v, s.offset), s.size)...)
	}
	for i := 0; i < len(p.ops) && err == nil; i++ {
		o := &p.ops[i]
		switch field := unsafe.Add(v, o.offset); o.kind {
		case opString:
			s := *(*string)(field)
			if !o.last {
				dst = binary.AppendUvarint(dst, uint64(len(s)))
			}
			dst = append(dst, s...)
		case opBytes:
			b := *(*[]byte)(field)
			length := len(b)
			if o.last {
				length = 0
			}
			dst = append(appendCount(dst, length, b == nil), b...)
		case opSlice:
			s := (*sliceHeader)(field)
			dst, err = o.elem.encodeEach(appendCount(dst, s.len, s.data == nil), s.data, s.len, t)
		case opPointer:
			target := *(*unsafe.Pointer)(field)
			if dst = appendCount(dst, 0, target == nil); target != nil {
				dst, err = o.elem.encodeEach(dst, target, 1, t)
			}
		case opArray:
			dst, err = o.elem.encodeEach(dst, field, o.count, t)
		case opMap:
			dst, err = o.encodeMap(dst, field, t)
		case opTime:
			dst = appendTime(dst, *(*time.Time)(field))
		case opMarshaler:
			dst, err = o.marshal(dst, field)
		}
	}
	return dst, err
}

func appendCount(dst []byte, n int, isNil bool) []byte {
	if isNil {
		return append(dst, 0)
	}
	return binary.AppendUvarint(dst, uint64(n)+1)
}

// encodeEach encodes the n values that lie side by side at first.
func (p *program) encodeEach(dst []byte, first unsafe.Pointer, n int, t trail) ([]byte, error) {
	if p.plain {
		return append(dst, bytesAt(first, n*p.size)...), nil
	}
	for i := range n {
		v := unsafe.Add(first, i*p.size)
		below, err := t.enter(p, v)
		if err != nil {
			return nil, err
		}
		if dst, err = p.encode(dst, v, below); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

func (o *op) encodeMap(dst []byte, field unsafe.Pointer, t trail) ([]byte, error) {
	m := reflect.NewAt(o.typ, field).Elem()
	if dst = appendCount(dst, m.Len(), m.IsNil()); m.Len() == 0 {
		return dst, nil
	}
	t, err := t.enter(nil, m.UnsafePointer())
	if err != nil {
		return nil, err
	}
	key, elem := reflect.New(o.key.typ), reflect.New(o.elem.typ)
	from, entries := len(dst), make([]span, 0, m.Len())
	for it := m.MapRange(); it.Next(); {
		key.Elem().SetIterKey(it)
		elem.Elem().SetIterValue(it)
		at := len(dst)
		if dst, err = o.key.encode(dst, key.UnsafePointer(), t); err != nil {
			return nil, err
		}
		if dst, err = o.elem.encode(dst, elem.UnsafePointer(), t); err != nil {
			return nil, err
		}
		entries = append(entries, span{at - from, len(dst) - at})
	}
	if len(entries) == 1 {
		return dst, nil
	}
	unsorted := bytes.Clone(dst[from:])
	entry := func(s span) []byte { return unsorted[s.offset:][:s.size] }
	slices.SortFunc(entries, func(a, b span) int { return bytes.Compare(entry(a), entry(b)) })
	dst = dst[:from]
	for _, s := range entries {
		dst = append(dst, entry(s)...)
	}
	return dst, nil
}

func (o *op) marshal(dst []byte, field unsafe.Pointer) ([]byte, error) {
	b, err := reflect.NewAt(o.typ, field).Interface().(encoding.BinaryMarshaler).MarshalBinary()
	if err != nil {
		return nil, fmt.Errorf("storing a %v: %w", o.typ, err)
	}
	return append(binary.AppendUvarint(dst, uint64(len(b))), b...), nil
}
