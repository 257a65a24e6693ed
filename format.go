package cleave

import "io"

// A Format turns records into the bytes of a file.
type Format[T any] struct {
	Name      string            // for the manifest, such as "csv"
	Extension string            // of a part, such as ".csv"
	Settings  map[string]string // for the manifest: what a reader must know, such as the delimiter
	Header    []byte            // starts every file

	// NewEncoder returns one thread's function that appends records to dst. The bytes of a record must
	// depend on that record alone. The batch itself is reused afterwards.
	NewEncoder func() func(dst []byte, batch []T) ([]byte, error)
	// Size returns the bytes that the encoder appends for a record. BalanceBytes and PartSize need it.
	Size func(record *T) int64
	// Borrows promises that the encoder and Size keep nothing that a record points to, which saves a copy.
	Borrows bool

	// Wrap, if set, turns the encoded bytes of one file into its real form, such as Parquet. They are
	// written to it in order, whole records at a time. Closing it finishes the file and leaves w open.
	Wrap func(w io.Writer, threads int, memory int64) (io.WriteCloser, error)
}
