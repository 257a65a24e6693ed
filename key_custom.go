package cleave

import "github.com/cleave/cleave/shards"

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
