package cleave

import (
	"errors"
	"fmt"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/internal/sortkey"
	"github.com/cleave/cleave/internal/view"
	"github.com/cleave/cleave/shards"
)

// A KeyEncoding defines a key by its bytes. It is how a file format offers its columns as keys.
// Two such keys are the same to the optimizer when their fields are.
type KeyEncoding[T any] struct {
	Fields []shards.KeyField
	// Spelled says that the encoder also gives spellings.
	Spelled bool
	// NewEncoder returns one thread's function that appends each record's key to the buffer, and ends it.
	// It must keep nothing that the records point to.
	NewEncoder func() func(keys *KeyBuffer, records []T) error
	// Bound returns the order bytes of values for the leading fields.
	Bound func(values Bound) ([]byte, error)
	// Show decodes order bytes for people. The bytes may stop anywhere, even inside a field.
	Show func(order string) []string
}

// A KeyBuffer receives keys, one after another.
type KeyBuffer struct {
	// Order takes bytes that compare as the keys do. No field's bytes may be a prefix of another value's.
	Order []byte
	// Spelling takes bytes that tell apart keys of equal order, such as 42 and 0042, under the same rule.
	// Sorting and routing ignore them; grouping and joining do not.
	Spelling []byte
	// WantSpelling is false when spellings would be ignored.
	WantSpelling bool
	// Warnings counts the records that each warning concerns. It is never nil.
	Warnings map[string]int64

	ends []int
	keys []string
}

// End ends the key whose bytes have been appended.
func (b *KeyBuffer) End() {
	if b.WantSpelling {
		b.takeSpelling()
	}
	b.ends = append(b.ends, len(b.Order))
}

func (b *KeyBuffer) takeSpelling() {
	b.Order, b.Spelling = sortkey.CloseTail(append(b.Order, b.Spelling...), len(b.Spelling)), b.Spelling[:0]
}

// Take returns the keys that have been ended, and empties the buffer. They are valid until it is next used.
// With WantSpelling they are identity bytes, which KeyEncoding.Split takes apart.
func (b *KeyBuffer) Take() []string {
	text, keys, start := view.String(b.Order), slab.Resized(b.keys, len(b.ends)), 0
	for i, end := range b.ends {
		keys[i], start = text[start:end], end
	}
	b.Order, b.Spelling, b.ends, b.keys = b.Order[:0], b.Spelling[:0], b.ends[:0], keys
	return keys
}

// A Bound is the inclusive upper end of a range: a value for each field of a key, or for its leading fields.
type Bound []any

// CustomKey returns the key that an encoding defines. Its fields' types must not be "string" or "bytes",
// which are By's.
func CustomKey[T any](encoding KeyEncoding[T]) Key[T] {
	key := Key[T]{custom: &encoding}
	if len(encoding.Fields) == 0 || encoding.NewEncoder == nil || encoding.Show == nil || op.KeyOf(encoding.Fields).Bare() {
		key.err = errors.New(`a KeyEncoding needs Fields, whose types are not "string" or "bytes", NewEncoder and Show`)
	}
	return key
}

func (e *KeyEncoding[T]) erased() *op.Key {
	key := op.KeyOf(e.Fields)
	key.Spelled, key.Borrows, key.Show, key.NewEncoder = e.Spelled, true, e.Show, e.newEncoder
	if e.Bound != nil {
		key.Bound = func(values []any) ([]byte, error) { return e.Bound(values) }
	}
	return key
}

func (e *KeyEncoding[T]) newEncoder(task *op.Task, identity bool) op.Encoder {
	return customEncoder(task, identity && e.Spelled, e.NewEncoder())
}

func customEncoder[T any](task *op.Task, spelled bool, encode func(*KeyBuffer, []T) error) op.Encoder {
	buffer := &KeyBuffer{WantSpelling: spelled, Warnings: task.Warnings}
	return func(batch op.Batch) ([]string, error) {
		err := encode(buffer, recordsOf[T](batch))
		keys := buffer.Take()
		if err == nil && len(keys) != batch.Len {
			err = fmt.Errorf("a key's encoder ended %d keys for %d records; it must call End after each", len(keys), batch.Len)
		}
		return keys, err
	}
}

// Split returns the order bytes and the spelling in the key that a Merger is given.
func (e *KeyEncoding[T]) Split(key string) (order, spelling string) {
	if !e.Spelled {
		return key, ""
	}
	return sortkey.CutTail(key)
}
