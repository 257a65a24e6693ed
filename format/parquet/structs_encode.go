package parquet

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/cleave/cleave/format"
)

// rowFields is a row whose fields grow side by side.
type rowFields struct {
	leaves []leaf
	fields [][]byte
	cell   format.Cell
}

// An encodeFunc adds the entries of the Go value at p. The first of each leaf has the repetition level rep.
type encodeFunc func(row *rowFields, p unsafe.Pointer, rep byte) error

// set makes the row of a struct, and returns its length.
func (row *rowFields) set(encode encodeFunc, p unsafe.Pointer) (size int, err error) {
	for i := range row.fields {
		row.fields[i] = row.fields[i][:0]
	}
	err = encode(row, p, 0)
	for i := range row.fields {
		if row.leaves[i].maxRep > 0 {
			row.fields[i] = append(row.fields[i], 0)
		}
		size += len(row.fields[i])
	}
	row.cell = format.Cell{}
	return size, err
}

func (row *rowFields) startEntry(leaf int, rep byte) []byte {
	if rep > 0 {
		return append(row.fields[leaf], rep)
	}
	return row.fields[leaf]
}

// A span is the leaves below a field.
type span struct{ first, end int }

func (row *rowFields) addNulls(leaves span, rep, def byte) error {
	for i := leaves.first; i < leaves.end; i++ {
		row.fields[i] = append(row.startEntry(i, rep), def)
	}
	return nil
}

// levels are those at which a field's parent is present and repeats.
type levels struct{ def, rep, depth byte }

type encoderCompiler struct{ leaves int }

func compileEncoder(t reflect.Type) (*schema, encodeFunc, error) {
	if _, isScalar := scalarOf(t); isScalar || t.Kind() != reflect.Struct {
		return nil, nil, fmt.Errorf("a Parquet row must be a struct, not %s", t)
	}
	root, encode, err := new(encoderCompiler).field("", t, levels{})
	if err != nil {
		return nil, nil, err
	}
	s, err := newSchema(newRoot(root.children), nil)
	return s, encode, err
}

func (c *encoderCompiler) field(name string, t reflect.Type, at levels) (*node, encodeFunc, error) {
	if at.depth += 2; at.depth > maxDepth {
		return nil, nil, fmt.Errorf("the type %s contains itself or nests too deeply for Parquet", t)
	}
	first := c.leaves
	if s, ok := scalarOf(t); ok {
		c.leaves++
		return newField(name, spec.Required, s.element), func(row *rowFields, p unsafe.Pointer, rep byte) (err error) {
			s.get(p, &row.cell)
			row.fields[first], err = row.leaves[first].appendCell(row.startEntry(first, rep), &row.cell)
			return err
		}, nil
	}
	switch kind := t.Kind(); {
	case kind == reflect.Struct && len(columnFields(t)) > 0:
		return c.group(name, t, at)
	case kind == reflect.Slice:
		return c.list(name, t, at)
	case kind == reflect.Map:
		return c.mapOf(name, t, at)
	case kind == reflect.Pointer && t.Elem().Kind() != reflect.Pointer:
		n, encode, err := c.field(name, t.Elem(), levels{at.def + 1, at.rep, at.depth})
		if err != nil {
			return nil, nil, err
		}
		n.allowNull()
		leaves := span{first, c.leaves}
		return n, func(row *rowFields, p unsafe.Pointer, rep byte) error {
			if p = *(*unsafe.Pointer)(p); p == nil {
				return row.addNulls(leaves, rep, at.def)
			}
			return encode(row, p, rep)
		}, nil
	}
	return nil, nil, fmt.Errorf("field %q: Parquet cannot hold a %s; tag it `parquet:\"-\"` to leave it out", name, t)
}

func (c *encoderCompiler) group(name string, t reflect.Type, at levels) (*node, encodeFunc, error) {
	n, fields := newField(name, spec.Required, schemaElement{}), columnFields(t)
	encoders := make([]encodeFunc, len(fields))
	for i, field := range fields {
		child, encode, err := c.field(field.Name, field.Type, at)
		if err != nil {
			return nil, nil, err
		} else if twin := n.child(field.Name); twin != nil && twin.Name == field.Name {
			return nil, nil, fmt.Errorf("%s has two columns named %q", t, field.Name)
		}
		n.children, encoders[i] = append(n.children, child), encode
	}
	return n, func(row *rowFields, p unsafe.Pointer, rep byte) error {
		for i, encode := range encoders {
			if err := encode(row, unsafe.Add(p, fields[i].Offset), rep); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func (c *encoderCompiler) list(name string, t reflect.Type, at levels) (*node, encodeFunc, error) {
	first := c.leaves
	element, encode, err := c.field("element", t.Elem(), levels{at.def + 1, at.rep + 1, at.depth})
	if err != nil {
		return nil, nil, err
	}
	leaves, size := span{first, c.leaves}, int(t.Elem().Size())
	n := newField(name, spec.Required, schemaElement{}.annotated(&spec.ListType{}), newField("list", spec.Repeated, schemaElement{}, element))
	return n, func(row *rowFields, p unsafe.Pointer, rep byte) error {
		slice := *(*[]byte)(p) // every slice has this layout
		if len(slice) == 0 {
			return row.addNulls(leaves, rep, at.def)
		}
		for i := range slice {
			if err := encode(row, unsafe.Add(unsafe.Pointer(unsafe.SliceData(slice)), i*size), rep); err != nil {
				return err
			}
			rep = at.rep + 1
		}
		return nil
	}, nil
}

// mapOf writes entries in the order of their keys' text, so that equal maps give equal bytes.
func (c *encoderCompiler) mapOf(name string, t reflect.Type, at levels) (*node, encodeFunc, error) {
	keyScalar, ok := scalarOf(t.Key())
	if !ok {
		return nil, nil, fmt.Errorf("field %q: a Parquet map cannot have keys of type %s", name, t.Key())
	}
	first, entryType := c.leaves, mapEntryType(t)
	entry, encode, err := c.group("key_value", entryType, levels{at.def + 1, at.rep + 1, at.depth})
	if err != nil {
		return nil, nil, err
	}
	entry.Repetition.Set(spec.Repeated)
	leaves := span{first, c.leaves}
	type sortedEntry struct {
		key   []byte
		entry unsafe.Pointer
	}
	return newField(name, spec.Required, schemaElement{}.annotated(&spec.MapType{}), entry), func(row *rowFields, p unsafe.Pointer, rep byte) error {
		var entries []sortedEntry
		for key, value := range reflect.NewAt(t, p).Elem().Seq2() {
			e := reflect.New(entryType)
			e.Elem().Field(0).Set(key)
			e.Elem().Field(1).Set(value)
			keyScalar.get(e.UnsafePointer(), &row.cell)
			entries = append(entries, sortedEntry{format.AppendCell(nil, row.cell), e.UnsafePointer()})
		}
		if len(entries) == 0 {
			return row.addNulls(leaves, rep, at.def)
		}
		slices.SortFunc(entries, func(a, b sortedEntry) int { return bytes.Compare(a.key, b.key) })
		for _, e := range entries {
			if err := encode(row, e.entry, rep); err != nil {
				return err
			}
			rep = at.rep + 1
		}
		return nil
	}, nil
}

func mapEntryType(t reflect.Type) reflect.Type {
	return reflect.StructOf([]reflect.StructField{
		{Name: "Key", Type: t.Key(), Tag: `parquet:"key"`}, {Name: "Value", Type: t.Elem(), Tag: `parquet:"value"`},
	})
}
