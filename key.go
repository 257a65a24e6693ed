package cleave

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/internal/sortkey"
	"github.com/cleave/cleave/internal/view"
)

// A Key orders, partitions, groups or joins records of type T.
//
// Two keys are the same to the optimizer when they come from the same call of By, or name the same
// columns. So make a key once, and use that value wherever it is meant.
type Key[T any] struct {
	fields []keyField[T]
	custom *KeyEncoding[T]
	err    error
}

// An AnyKey is a Key of any type of record.
type AnyKey interface {
	erased(env *Env, step string) *op.Key
}

// KeyValue is what a field of a key can be. Strings and bytes are in byte order; -0 equals 0, and NaN
// equals itself and comes last; false comes before true; times are instants, whatever their zones.
type KeyValue interface {
	~string | ~[]byte | ~bool | Number | ~uintptr | time.Time
}

// Number is any integer or float.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

type keyField[T any] struct {
	op.Field
	value sortkey.Type
	// append appends the closed, ascending encoding.
	append func(dst []byte, record *T) []byte
	// bare returns a string or bytes as they are.
	bare   func(dst []string, records []T) []string
	itself bool
}

var lastOrigin atomic.Uint64

// By returns the ascending key of one value of a record.
func By[T any, K KeyValue](value func(T) K) Key[T] {
	kind, appendValue := sortkey.TypeOf[K]()
	field := keyField[T]{value: kind, append: func(dst []byte, record *T) []byte { return appendValue(dst, value(*record)) }}
	field.Type, field.Origin, field.Label = kind.Name, lastOrigin.Add(1), "key"
	if kind.Name == op.StringType {
		field.bare = func(dst []string, records []T) []string {
			dst = slab.Resized(dst, len(records))
			for i := range records {
				dst[i] = view.Cast[string](value(records[i]))
			}
			return dst
		}
	}
	return Key[T]{fields: []keyField[T]{field}}
}

// Itself returns the key that is the whole record, such as a line. All calls give the same key.
// A string that is its own key is stored once, so this is faster than By.
func Itself[T KeyValue]() Key[T] {
	key := By(func(record T) T { return record })
	field := &key.fields[0]
	field.Origin, field.Name, field.itself = 0, "*", true
	if field.bare != nil {
		field.bare = func(_ []string, records []T) []string { return view.Cast[[]string](records) }
	}
	return key
}

var errCustomKey = errors.New("a key of columns cannot be changed or combined: give all its columns and directions when it is made")

// Desc returns the key with the direction of each field reversed. Equal records still keep their order.
func (k Key[T]) Desc() Key[T] {
	return k.changed(func(field *keyField[T]) { field.Descending = !field.Descending })
}

// Named returns the key with a name for plans and manifests. Name a field before combining it.
func (k Key[T]) Named(name string) Key[T] {
	return k.changed(func(field *keyField[T]) { field.Name = name })
}

func (k Key[T]) changed(change func(*keyField[T])) Key[T] {
	if k.custom != nil {
		k.err = errCustomKey
	}
	k.fields = slices.Clone(k.fields)
	for i := range k.fields {
		change(&k.fields[i])
	}
	return k
}

// Then returns the key that orders by k, and records that are equal in it by next.
func (k Key[T]) Then(next Key[T]) Key[T] {
	if k.custom != nil || next.custom != nil {
		return Key[T]{err: errCustomKey}
	}
	return Key[T]{fields: slices.Concat(k.fields, next.fields), err: errors.Join(k.err, next.err)}
}

func (k Key[T]) erased(env *Env, step string) *op.Key {
	if k.err == nil && k.custom == nil && len(k.fields) == 0 {
		k.err = errors.New("the key is empty: make one with By or Itself")
	}
	if k.err != nil {
		env.mistake(step, "%w", k.err)
		return constantKey()
	} else if k.custom != nil {
		return k.custom.erased()
	}
	key := &op.Key{Borrows: true}
	for _, field := range k.fields {
		key.Fields, key.Borrows = append(key.Fields, field.Field), key.Borrows && field.itself
	}
	key.Whole = len(k.fields) == 1 && k.fields[0].itself && k.fields[0].bare != nil
	key.NewEncoder = func(*op.Task, bool) op.Encoder { return k.newEncoder(key.Bare()) }
	key.Show = func(order string) []string { return k.show(order, key.Bare()) }
	key.Bound = func(values []any) ([]byte, error) { return k.bound(values, key.Bare()) }
	return key
}

// constantKey is the key in which all records are equal.
func constantKey() *op.Key {
	empty := func(*op.Task, bool) op.Encoder {
		var keys []string
		return func(batch op.Batch) ([]string, error) {
			keys = slab.Resized(keys, batch.Len)
			return keys, nil
		}
	}
	return &op.Key{Borrows: true, NewEncoder: empty, Show: func(string) []string { return nil }}
}

func (k Key[T]) newEncoder(bare bool) op.Encoder {
	var keys []string
	if field := k.fields[0]; bare && field.bare != nil {
		return func(batch op.Batch) ([]string, error) {
			keys = field.bare(keys, recordsOf[T](batch))
			return keys, nil
		}
	}
	var arena []byte
	return func(batch op.Batch) ([]string, error) {
		records := recordsOf[T](batch)
		keys, arena = slab.Resized(keys, len(records)), arena[:0]
		for i := range records {
			start := len(arena)
			for f := range k.fields {
				fieldStart := len(arena)
				if arena = k.fields[f].append(arena, &records[i]); k.fields[f].Descending {
					sortkey.Invert(arena[fieldStart:])
				}
			}
			if keys[i] = view.String(arena[start:]); bare {
				keys[i], _, _ = sortkey.CutString(keys[i])
			}
		}
		return keys, nil
	}
}

func (k Key[T]) show(order string, bare bool) []string {
	if bare {
		order = string(sortkey.AppendString(nil, order))
	}
	var values []string
	for _, field := range k.fields {
		bytes := []byte(order)
		if field.Descending {
			sortkey.Invert(bytes)
		}
		value, rest, ok := field.value.Show(string(bytes))
		if values = append(values, value); !ok {
			break
		}
		order = order[len(order)-len(rest):]
	}
	return values
}

func (k Key[T]) bound(values []any, bare bool) (order []byte, err error) {
	for i, value := range values {
		start := len(order)
		if order, err = k.fields[i].value.AppendValue(order, reflect.ValueOf(value)); err != nil {
			return nil, fmt.Errorf("field %d of the key: %w", i+1, err)
		}
		if k.fields[i].Descending {
			sortkey.Invert(order[start:])
		}
	}
	if bare {
		text, _, _ := sortkey.CutString(string(order))
		order = []byte(text)
	}
	return order, nil
}
