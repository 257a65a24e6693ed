package codec

import (
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"time"
)

// A program encodes and decodes one type. Nested structs are flattened into it.
type program struct {
	typ   reflect.Type
	size  int
	spans []span // the fixed-size fields
	bools []span // those of them whose bytes must be 0 or 1
	ops   []op   // the other fields

	fixed       int  // the bytes of all spans
	least       int  // no encoding is shorter, leaving out what the value points to
	pointerFree bool // a value holds no pointers
	plain       bool // a value's memory is its encoding
	flat        bool // a whole record whose ops are all strings
}

type span struct{ offset, size int }

type opKind uint8

const (
	opString    opKind = iota // length, bytes
	opBytes                   // 0 for nil or length+1, bytes
	opSlice                   // 0 for nil or count+1, elements
	opMap                     // 0 for nil or count+1, keys and values in the order of their bytes
	opPointer                 // 0 for nil or 1, element
	opArray                   // elements
	opTime                    // see time.go
	opMarshaler               // length, what MarshalBinary gave
)

type op struct {
	kind      opKind
	last      bool // a string or bytes that runs to the record's end, and so has no length
	offset    int
	count     int // of an array
	typ       reflect.Type
	key, elem *program
}

func (p *program) isString() bool { return p.flat && p.fixed == 0 && len(p.ops) == 1 }

// compileRecord returns the program for a t that is a whole record. No other program refers to it, since
// only a whole record may leave out its last length.
func compileRecord(t reflect.Type) (*program, error) {
	c := compiler{shared: map[reflect.Type]*program{}}
	name := t.Name()
	if name == "" {
		name = "record"
	}
	p := new(program)
	if err := c.compile(p, t, name); err != nil {
		return nil, fmt.Errorf("cannot store records of type %v: %w", t, err)
	}
	p.flat = true
	for i := range p.ops {
		o := &p.ops[i]
		o.last = i == len(p.ops)-1
		p.flat = p.flat && o.kind == opString
	}
	return p, nil
}

type compiler struct {
	// The programs of types that are pointed to. In a recursive type, some are not finished yet.
	shared map[reflect.Type]*program
}

func (c *compiler) compile(p *program, t reflect.Type, path string) error {
	*p = program{typ: t, size: int(t.Size()), pointerFree: true}
	if err := c.add(p, t, 0, path); err != nil {
		return err
	}
	for _, s := range p.spans {
		p.fixed += s.size
	}
	p.least = p.fixed
	for _, o := range p.ops {
		if o.kind == opArray {
			p.least += o.count * o.elem.least
			p.pointerFree = p.pointerFree && o.elem.pointerFree
		} else {
			p.least++
			p.pointerFree = false
		}
	}
	p.plain = p.fixed == p.size
	return nil
}

func (c *compiler) pointedTo(t reflect.Type, path string) (*program, error) {
	if p := c.shared[t]; p != nil {
		return p, nil
	}
	p := new(program)
	c.shared[t] = p
	return p, c.compile(p, t, path)
}

// add extends p with a field of type t. Its marshalers are a last resort, being slower and often lossy.
func (c *compiler) add(p *program, t reflect.Type, offset int, path string) error {
	if !hasOwnMarshalers(t) {
		return c.addByKind(p, t, offset, path)
	}
	trial := compiler{shared: maps.Clone(c.shared)}
	if trial.addByKind(new(program), t, offset, path) == nil {
		return c.addByKind(p, t, offset, path)
	}
	p.ops = append(p.ops, op{kind: opMarshaler, offset: offset, typ: t})
	return nil
}

func (c *compiler) addByKind(p *program, t reflect.Type, offset int, path string) (err error) {
	if t.Size() == 0 {
		return nil
	}
	o := op{offset: offset, typ: t}
	switch t.Kind() {
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return refuse(path, t, "which means nothing outside this process", "leave it out of the record")
	case reflect.Interface:
		return refuse(path, t, "an interface", "use a concrete type")
	case reflect.Struct:
		if !t.ConvertibleTo(reflect.TypeFor[time.Time]()) {
			return c.addStruct(p, t, offset, path)
		}
		o.kind = opTime
	case reflect.Array:
		return c.addArray(p, t, offset, path)
	case reflect.String:
		o.kind = opString
	case reflect.Slice:
		if o.kind = opBytes; t.Elem().Kind() != reflect.Uint8 {
			o.kind = opSlice
			o.elem, err = c.pointedTo(t.Elem(), path+"[]")
		}
	case reflect.Pointer:
		o.kind = opPointer
		o.elem, err = c.pointedTo(t.Elem(), path)
	case reflect.Map:
		o.kind = opMap
		if o.key, err = c.pointedTo(t.Key(), path+"[key]"); err == nil {
			o.elem, err = c.pointedTo(t.Elem(), path+"[]")
		}
	case reflect.Bool:
		p.bools = addSpan(p.bools, offset, 1)
		fallthrough
	default:
		p.spans = addSpan(p.spans, offset, int(t.Size()))
		return nil
	}
	p.ops = append(p.ops, o)
	return err
}

func (c *compiler) addStruct(p *program, t reflect.Type, offset int, path string) error {
	switch {
	case t.PkgPath() == "unique" && strings.HasPrefix(t.Name(), "Handle["):
		return refuse(path, t, "whose copy would not equal it", "store the value itself")
	case t == reflect.TypeFor[time.Location]():
		return refuse(path, t, "which may not be loaded yet", "store its name or a time.Time")
	}
	for i := range t.NumField() {
		f := t.Field(i)
		if err := c.add(p, f.Type, offset+int(f.Offset), path+"."+f.Name); err != nil {
			return err
		}
	}
	return nil
}

func (c *compiler) addArray(p *program, t reflect.Type, offset int, path string) error {
	// Not a shared program: that might be unfinished, and this one's properties are needed now.
	elem := new(program)
	if err := c.compile(elem, t.Elem(), path+"[]"); err != nil {
		return err
	}
	if !elem.plain {
		p.ops = append(p.ops, op{kind: opArray, offset: offset, count: t.Len(), elem: elem})
		return nil
	}
	p.spans = addSpan(p.spans, offset, int(t.Size()))
	for i := 0; len(elem.bools) > 0 && i < t.Len(); i++ {
		for _, s := range elem.bools {
			p.bools = addSpan(p.bools, offset+i*elem.size+s.offset, s.size)
		}
	}
	return nil
}

func addSpan(spans []span, offset, size int) []span {
	if n := len(spans) - 1; n >= 0 && spans[n].offset+spans[n].size == offset {
		spans[n].size += size
		return spans
	}
	return append(spans, span{offset, size})
}

// hasOwnMarshalers is false for methods that may come from an embedded field, since those would drop the
// struct's other fields.
func hasOwnMarshalers(t reflect.Type) bool {
	marshaler := reflect.TypeFor[encoding.BinaryMarshaler]()
	unmarshaler := reflect.TypeFor[encoding.BinaryUnmarshaler]()
	if ptr := reflect.PointerTo(t); !ptr.Implements(marshaler) || !ptr.Implements(unmarshaler) {
		return false
	}
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		f := t.Field(i)
		if f.Anonymous && (f.Type.Implements(marshaler) || reflect.PointerTo(f.Type).Implements(marshaler)) {
			return false
		}
	}
	return true
}

func refuse(path string, t reflect.Type, why, advice string) error {
	return fmt.Errorf("%s is %v, %s; %s, or give the type that holds it MarshalBinary and UnmarshalBinary methods",
		path, t, why, advice)
}
