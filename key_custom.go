package cleave

import (
	"errors"

	"github.com/cleave/cleave/internal/op"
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
	// NewEncoder returns one thread's function that appends a record's key to the buffer.
	// It must keep nothing that the record points to.
	NewEncoder func() func(key *KeyBuffer, record *T) error
	// Bound returns the order bytes of values for the leading fields.
	Bound func(values Bound) ([]byte, error)
	// Show decodes order bytes for people. The bytes may stop anywhere, even inside a field.
	Show func(order string) []string
}

// A KeyBuffer receives keys.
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

func customEncoder[T any](task *op.Task, spelled bool, encode func(*KeyBuffer, *T) error) op.Encoder {
	buffer := &KeyBuffer{WantSpelling: spelled, Warnings: task.Warnings}
	var keys []string
	return func(batch op.Batch) ([]string, error) {
		records := recordsOf[T](batch)
		keys, buffer.Order = resized(keys, len(records)), buffer.Order[:0]
		for i := range records {
			start := len(buffer.Order)
			buffer.Spelling = buffer.Spelling[:0]
			if err := encode(buffer, &records[i]); err != nil {
				return nil, err
			}
			if buffer.WantSpelling {
				buffer.Order = sortkey.CloseTail(append(buffer.Order, buffer.Spelling...), len(buffer.Spelling))
			}
			keys[i] = view.String(buffer.Order[start:])
		}
		return keys, nil
	}
}

// Split returns the order bytes and the spelling in the key that a Merger is given.
func (e *KeyEncoding[T]) Split(key string) (order, spelling string) {
	if !e.Spelled {
		return key, ""
	}
	return sortkey.CutTail(key)
}
