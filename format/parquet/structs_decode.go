package parquet

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unsafe"

	"github.com/cleave/cleave/format"
)

var errLevels = errors.New("its columns disagree on the shape of a list or group")

// A rowCursor walks the fields of a row side by side.
type rowCursor struct {
	leaves []leaf
	data   string
	at     []int  // the next entry of each leaf, or the row's length if there is none
	reps   []byte // and its repetition level, or 0
	maker  cellMaker
	cell   format.Cell
}

func (row *rowCursor) start(data string) {
	row.data, row.at = data, row.at[:0]
	row.reps, _ = extend(row.reps[:0], len(row.leaves))
	for i, at := 0, 0; i < len(row.leaves); i++ {
		row.at = append(row.at, at)
		at = row.leaves[i].skip(data, at)
	}
}

func (row *rowCursor) peekDef(leaf int) byte {
	def, _, _ := row.leaves[leaf].entry(row.data, row.at[leaf])
	return def
}

func (row *rowCursor) next(leaf int) (def byte, value string, err error) {
	l := &row.leaves[leaf]
	def, value, end := l.entry(row.data, row.at[leaf])
	if end > len(row.data) {
		return 0, "", errLevels
	}
	if row.at[leaf] = len(row.data); l.maxRep > 0 {
		if row.reps[leaf] = row.data[end]; row.data[end] > 0 {
			row.at[leaf] = end + 1
		}
	}
	return def, value, nil
}

func (row *rowCursor) skipNulls(leaves []int) error {
	for _, leaf := range leaves {
		if _, _, err := row.next(leaf); err != nil {
			return err
		}
	}
	return nil
}

// A decodeFunc takes the entries of one value, and stores it in the zero Go value at p.
type decodeFunc func(row *rowCursor, p unsafe.Pointer) error

type decoderCompiler struct {
	*schema
	indexes map[*node]int
	used    []int // the leaves that have a Go field, in the order of compiling
}

func compileDecoder(s *schema, t reflect.Type) (decodeFunc, error) {
	if _, isScalar := scalarOf(t); isScalar || t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("a Parquet row must be read into a struct, not %s", t)
	}
	c := decoderCompiler{schema: s, indexes: map[*node]int{}}
	for i := range s.leaves {
		c.indexes[s.leaves[i].node()] = i
	}
	return c.value(s.root, t, levels{})
}

// field decodes a field that may be null or repeated.
func (c *decoderCompiler) field(n *node, t reflect.Type, at levels) (decodeFunc, error) {
	if n.repeated() {
		return c.repeated(n, t, at, false)
	} else if n.required() {
		return c.value(n, t, at)
	}
	first := len(c.used)
	decode, err := c.value(n, t, levels{def: at.def + 1, rep: at.rep})
	leaves := c.used[first:]
	return func(row *rowCursor, p unsafe.Pointer) error {
		if row.peekDef(leaves[0]) <= at.def {
			return row.skipNulls(leaves)
		}
		return decode(row, p)
	}, err
}

// value decodes one present value of a field.
func (c *decoderCompiler) value(n *node, t reflect.Type, at levels) (decodeFunc, error) {
	s, isScalar := scalarOf(t)
	switch {
	case isScalar && n.isLeaf():
		return c.scalar(c.indexes[n], s, t), nil
	case t.Kind() == reflect.Pointer && t.Elem().Kind() != reflect.Pointer:
		element := t.Elem()
		decode, err := c.value(n, element, at)
		return func(row *rowCursor, p unsafe.Pointer) error {
			*(*unsafe.Pointer)(p) = reflect.New(element).UnsafePointer()
			return decode(row, *(*unsafe.Pointer)(p))
		}, err
	case n.wrapsRepeated():
		// In old files the repeated field is itself the element, which its shape or name gives away.
		inner := n.children[0]
		return c.repeated(inner, t, at, len(inner.children) == 1 && inner.Name != "array" && inner.Name != n.Name+"_tuple")
	case isScalar || n.isLeaf() || t.Kind() != reflect.Struct || len(columnFields(t)) == 0:
		return nil, fmt.Errorf("column %q is %s, which cannot be read into %s", n.Name, n.describe(), t)
	}
	fields := columnFields(t)
	decoders, taken := make([]decodeFunc, len(fields)), map[*node]bool{}
	for i, field := range fields {
		child := n.child(field.Name)
		if child == nil || taken[child] {
			return nil, fmt.Errorf("there is no column for the field %q of %s; the columns are %q", field.Name, t, pathNames(n.children))
		}
		var err error
		if decoders[i], err = c.field(child, field.Type, at); err != nil {
			return nil, err
		}
		taken[child] = true
	}
	return func(row *rowCursor, p unsafe.Pointer) error {
		for i, decode := range decoders {
			if err := decode(row, unsafe.Add(p, fields[i].Offset)); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func (c *decoderCompiler) scalar(index int, s scalar, t reflect.Type) decodeFunc {
	c.used = append(c.used, index)
	l := &c.leaves[index]
	raw := l.kind == kindBytes || t.Kind() == reflect.Array
	return func(row *rowCursor, p unsafe.Pointer) error {
		def, value, err := row.next(index)
		if err != nil || def != l.maxDef {
			return errLevels
		}
		if row.cell = (format.Cell{Kind: format.TextCell, Text: value}); !raw {
			row.maker.text = row.maker.text[:0]
			row.maker.set(&row.cell, &l.valueType, value)
			if row.cell.Kind == format.TextCell { // the maker's buffer is reused
				row.cell.Text = strings.Clone(row.cell.Text)
			}
		}
		if !s.set(p, &row.cell) {
			return fmt.Errorf("column %q: %q does not fit a %s", l.name(), format.AppendCell(nil, row.cell), t)
		}
		return nil
	}
}

// repeated decodes into a slice or map. If wrapped is set, the element is n's only field, and otherwise n.
func (c *decoderCompiler) repeated(n *node, t reflect.Type, at levels, wrapped bool) (_ decodeFunc, err error) {
	var decode decodeFunc
	first, inner := len(c.used), levels{def: at.def + 1, rep: at.rep + 1}
	var add func(row *rowCursor, into reflect.Value) error
	switch {
	case t.Kind() == reflect.Slice:
		if wrapped {
			decode, err = c.field(n.children[0], t.Elem(), inner)
		} else {
			decode, err = c.value(n, t.Elem(), inner)
		}
		add = func(row *rowCursor, slice reflect.Value) error {
			last := slice.Len()
			slice.Grow(1)
			slice.SetLen(last + 1)
			return decode(row, slice.Index(last).Addr().UnsafePointer())
		}
	case t.Kind() == reflect.Map && len(n.children) == 2:
		decodeKey, keyErr := c.field(n.children[0], t.Key(), inner)
		decode, err = c.field(n.children[1], t.Elem(), inner)
		err = errors.Join(keyErr, err)
		add = func(row *rowCursor, into reflect.Value) error {
			if into.IsNil() {
				into.Set(reflect.MakeMap(t))
			}
			key, value := reflect.New(t.Key()), reflect.New(t.Elem())
			err := errors.Join(decodeKey(row, key.UnsafePointer()), decode(row, value.UnsafePointer()))
			into.SetMapIndex(key.Elem(), value.Elem())
			return err
		}
	default:
		err = fmt.Errorf("column %q is a list or map, which cannot be read into %s", n.Name, t)
	}
	leaves := c.used[first:]
	return func(row *rowCursor, p unsafe.Pointer) error {
		if row.peekDef(leaves[0]) <= at.def {
			return row.skipNulls(leaves)
		}
		for into := reflect.NewAt(t, p).Elem(); ; {
			if err := add(row, into); err != nil || row.reps[leaves[0]] != inner.rep {
				return err
			}
		}
	}, err
}
