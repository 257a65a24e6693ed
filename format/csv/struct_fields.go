package csv

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A field is one column of a struct.
type field struct {
	name, column string
	offset       uintptr
	conversion
}

func (f field) isCustom() bool { return f.custom }

// fieldsOf lists the exported fields of a struct, and in their place those of an embedded one.
func fieldsOf(t reflect.Type, way direction) ([]field, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("a CSV row needs a struct, and %v is none", t)
	}
	fields, err := appendFields(nil, t, 0, way)
	if err == nil && len(fields) == 0 {
		err = fmt.Errorf("%v has no exported field to hold a column", t)
	}
	for i, f := range fields {
		if j := slices.IndexFunc(fields[:i], func(other field) bool { return other.column == f.column }); j >= 0 && way == printing {
			return nil, fmt.Errorf("the fields %s and %s of %v both have the column %q; rename one with a tag", fields[j].name, f.name, t, f.column)
		}
	}
	return fields, err
}

func appendFields(fields []field, t reflect.Type, offset uintptr, way direction) (_ []field, err error) {
	for f := range t.Fields() {
		tag := f.Tag.Get("csv")
		column, option, _ := strings.Cut(tag, ",")
		switch {
		case tag == "-":
		case f.Anonymous && f.Type.Kind() == reflect.Struct && !way.isCustom(f.Type):
			if fields, err = appendFields(fields, f.Type, offset+f.Offset, way); err != nil {
				return nil, err
			}
		case f.IsExported():
			c, err := conversionOf(f.Type, option, way)
			if err != nil {
				return nil, fmt.Errorf("the field %s of %v cannot be a column: %w", f.Name, t, err)
			}
			if column == "" {
				column = f.Name
			}
			fields = append(fields, field{f.Name, column, offset + f.Offset, c})
		}
	}
	return fields, nil
}
