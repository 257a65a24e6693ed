package op

import (
	"slices"
	"strings"

	"github.com/cleave/cleave/shards"
)

// A Key is an erased cleave.Key.
type Key struct {
	Fields []Field
	// Spelled says that the identity bytes are the order bytes and a tail.
	Spelled bool
	// Whole says that the key is the record itself, a string, which then need not be stored beside it.
	Whole bool
	// Borrows says that encoding shows records to no user code that might keep them.
	Borrows bool
	// NewEncoder returns an encoder of order bytes, or of identity bytes.
	// It is nil in a key that is only known of, such as a manifest's.
	NewEncoder func(task *Task, identity bool) Encoder
	// Show decodes order bytes for people.
	Show func(order string) []string
	// Bound, if set, returns the order bytes of values for the leading fields.
	Bound func(values []any) ([]byte, error)
}

// A Field is one value of a key.
type Field struct {
	shards.KeyField
	// Origin is the call that made the field, or zero for a column, which is known by its name.
	Origin uint64
	// Label names a field that has no Name.
	Label string
}

// The types of the fields that may go bare.
const (
	StringType = "string"
	BytesType  = "bytes"
)

// KeyOf returns the key that a manifest describes.
func KeyOf(fields []shards.KeyField) *Key {
	key := &Key{}
	for _, field := range fields {
		key.Fields = append(key.Fields, Field{KeyField: field})
	}
	return key
}

// Bare reports whether the key is one ascending string, whose order bytes are the string itself.
// Unlike all other encodings that one is not closed.
func (k *Key) Bare() bool {
	return len(k.Fields) == 1 && !k.Fields[0].Descending &&
		(k.Fields[0].Type == StringType || k.Fields[0].Type == BytesType)
}

// StartsWith reports whether ordering by k also orders by prefix.
func (k *Key) StartsWith(prefix *Key) bool {
	return k != nil && prefix != nil && len(prefix.Fields) <= len(k.Fields) &&
		slices.EqualFunc(k.Fields[:len(prefix.Fields)], prefix.Fields, func(a, b Field) bool {
			return a.Origin == b.Origin && a.KeyField == b.KeyField
		})
}

// Equal reports whether two keys are the same to the optimizer.
func (k *Key) Equal(other *Key) bool { return k.StartsWith(other) && other.StartsWith(k) }

// Determines reports whether records that are equal in k are equal in other.
func (k *Key) Determines(other *Key) bool {
	return k != nil && other != nil && !slices.ContainsFunc(other.Fields, func(want Field) bool {
		return !slices.ContainsFunc(k.Fields, func(have Field) bool {
			have.Descending, have.NullsFirst = want.Descending, want.NullsFirst
			return have.Origin == want.Origin && have.KeyField == want.KeyField
		})
	})
}

// Comparable reports whether equal values have the same order bytes under both keys.
func (k *Key) Comparable(other *Key) bool {
	return slices.EqualFunc(k.Fields, other.Fields, func(a, b Field) bool {
		return a.Type == b.Type && a.Descending == b.Descending && a.NullsFirst == b.NullsFirst
	})
}

// Prefix returns the key of the first fields, or nil if there are fewer. Only the whole can be encoded.
func (k *Key) Prefix(fields int) *Key {
	switch {
	case k == nil || fields > len(k.Fields):
		return nil
	case fields == len(k.Fields):
		return k
	}
	return &Key{Fields: k.Fields[:fields]}
}

// ManifestFields returns the fields as a manifest records them.
func (k *Key) ManifestFields() []shards.KeyField {
	fields := make([]shards.KeyField, len(k.Fields))
	for i, field := range k.Fields {
		fields[i] = field.KeyField
	}
	return fields
}

func (k *Key) String() string {
	if k == nil {
		return ""
	}
	names := make([]string, len(k.Fields))
	for i, field := range k.Fields {
		name := field.Name
		if name == "" {
			name = field.Label
		}
		names[i] = name + ":" + field.Type
		if field.Descending {
			names[i] += ":desc"
		}
		if field.NullsFirst {
			names[i] += ":nullsfirst"
		}
	}
	return "(" + strings.Join(names, ", ") + ")"
}
