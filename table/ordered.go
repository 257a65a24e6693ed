package table

import (
	"fmt"
	"slices"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/format/csv"
	"github.com/cleave/cleave/internal/sortkey"
	"github.com/cleave/cleave/shards"
)

// lineEncoding returns the order bytes of cleave.Itself, in which a folder of lines has its keys.
func lineEncoding(descending bool) cleave.KeyEncoding[string] {
	appendKey := func(dst []byte, line string) []byte {
		if !descending {
			return append(dst, line...)
		}
		start := len(dst)
		dst = sortkey.AppendString(dst, line)
		sortkey.Invert(dst[start:])
		return dst
	}
	return cleave.KeyEncoding[string]{
		NewEncoder: func() func(*cleave.KeyBuffer, []string) error {
			return func(keys *cleave.KeyBuffer, lines []string) error {
				for _, line := range lines {
					keys.Order = appendKey(keys.Order, line)
					keys.End()
				}
				return nil
			}
		},
		Bound: func(values cleave.Bound) ([]byte, error) {
			if line, ok := values[0].(string); ok && len(values) == 1 {
				return appendKey([]byte{}, line), nil
			}
			return nil, fmt.Errorf("the key is the whole line, so it takes one text, not %v", values)
		},
		Show: func(order string) []string {
			if descending {
				_, order = sortkey.CutDescending(nil, order)
			}
			return []string{order}
		},
	}
}

// keyedByLine reports whether a folder holds lines that are their own keys.
func keyedByLine(manifest *shards.Manifest) bool {
	return Format(manifest.Format) == Lines && len(manifest.Keys) == 1 && manifest.Keys[0].Name == "*" && manifest.Keys[0].Type == "string"
}

// keyedByColumns reports whether a folder holds a table whose keys can be read from its rows.
func keyedByColumns(manifest *shards.Manifest) bool {
	return holdsTable(manifest) && columnKeys(manifest)
}

func holdsTable(manifest *shards.Manifest) bool {
	return Format(manifest.Format) != Lines && slices.Contains(Formats(), Format(manifest.Format))
}

// after returns the least order bytes above all keys that a bound takes in, or nil if there are none.
// Only an ascending line's bytes can be the start of another key's without being its leading fields.
func after(manifest *shards.Manifest, bound []byte) []byte {
	if first := manifest.Keys[0]; len(manifest.Keys) == 1 && !first.Descending && (first.Type == "string" || first.Type == "bytes") {
		return append(slices.Clone(bound), 0)
	}
	if next, ok := sortkey.Successor(string(bound)); ok {
		return []byte(next)
	}
	return nil
}

// boundEncoding returns a folder's key, good for its Bound and Show, without opening a part.
func boundEncoding(manifest *shards.Manifest) (cleave.KeyEncoding[format.Row], error) {
	schema := anyColumns{Schema: csv.NewSchema(csv.Options{})}
	if !Format(manifest.Format).delimited() {
		schema.columnType = format.Text // in which "" is a value
	}
	key, err := format.KeyOf(schema, manifest.Keys)
	if err != nil {
		return cleave.KeyEncoding[format.Row]{}, err
	}
	return key.Encoding(), nil
}

// anyColumns is a schema that has whatever column is asked for.
type anyColumns struct {
	format.Schema
	columnType format.Type
}

func (s anyColumns) Column(name string) (format.Column, error) {
	return format.Column{Name: name, Type: s.columnType}, nil
}
