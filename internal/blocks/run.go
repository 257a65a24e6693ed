package blocks

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"
)

// A Run is a block of bytes cut into buckets. Its exported fields are all that another process needs.
type Run struct {
	Ends []int64  // of each bucket
	Sums []uint32 // of each bucket, once the run has left memory
	// Object and Offset say where the run is: in a remote object, or if that is empty in a spill file.
	Object string
	Offset int64

	block               block
	file                *spillFile
	firstTask, lastTask int
	spilling            bool
}

// A Remote holds runs that other processes wrote.
type Remote interface {
	ReadAt(object string, p []byte, offset int64) error
}

// ErrCorrupt is matched by the error for stored bytes that are not what was written.
var ErrCorrupt = errors.New("spilled data is corrupt")

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

func (r *Run) size() int { return int(r.Ends[len(r.Ends)-1]) }

func (r *Run) start(bucket int) int {
	if bucket == 0 {
		return 0
	}
	return int(r.Ends[bucket-1])
}

// Len returns the bytes in a bucket.
func (r *Run) Len(bucket int) int { return int(r.Ends[bucket]) - r.start(bucket) }

// An Extent is some bytes of a remote object.
type Extent struct {
	Object         string
	Offset, Length int64
}

// Extent returns where some buckets of a remote run are.
func (r *Run) Extent(from, to int) Extent {
	return Extent{r.Object, r.Offset + int64(r.start(from)), int64(r.start(to) - r.start(from))}
}

// Slice returns a remote run of only some buckets.
func (r *Run) Slice(from, to int) *Run {
	start := int64(r.start(from))
	sliced := &Run{Ends: make([]int64, to-from), Sums: r.Sums[from:to], Object: r.Object, Offset: r.Offset + start}
	for i, end := range r.Ends[from:to] {
		sliced.Ends[i] = end - start
	}
	return sliced
}

// Resident returns a bucket's bytes if the run is in memory. They are valid until it is spilled or freed.
func (r *Run) Resident(bucket int) ([]byte, bool) {
	if r.block.region == nil {
		return nil, false
	}
	return r.block.bytes()[r.start(bucket):r.Ends[bucket]], true
}

// A Reader reads one bucket of one run from its start.
type Reader struct {
	store  *Store
	run    *Run
	bucket int
	done   int
	sum    uint32
}

// Open returns a reader of a bucket.
func (s *Store) Open(run *Run, bucket int) Reader { return Reader{store: s, run: run, bucket: bucket} }

// Len returns the bytes not yet read.
func (r *Reader) Len() int {
	if r.run == nil {
		return 0
	}
	return r.run.Len(r.bucket) - r.done
}

// ReadFull fills p, which is at most Len bytes. Reading the last byte verifies the bucket's checksum.
func (r *Reader) ReadFull(p []byte) error {
	from := r.done
	r.done += len(p)
	if bytes, ok := r.run.Resident(r.bucket); ok {
		copy(p, bytes[from:])
		return nil
	} else if len(p) == 0 {
		return nil
	}
	if err := r.store.readStored(r.run, p, r.run.start(r.bucket)+from); err != nil {
		return err
	}
	r.sum = crc32.Update(r.sum, castagnoli(), p)
	if r.Len() == 0 && r.sum != r.run.Sums[r.bucket] {
		return fmt.Errorf("%w: a checksum differs in %s", ErrCorrupt, r.store.placeOf(r.run))
	}
	return nil
}

func (s *Store) readStored(run *Run, p []byte, at int) error {
	var err error
	if run.file != nil {
		err = run.file.readAt(p, run.Offset+int64(at))
	} else {
		err = s.remote.ReadAt(run.Object, p, run.Offset+int64(at))
	}
	if errors.Is(err, io.EOF) {
		err = ErrCorrupt
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", s.placeOf(run), err)
	}
	return nil
}

func (s *Store) placeOf(run *Run) string {
	if run.Object != "" {
		return "the shuffle object " + run.Object
	}
	return "a spill file in " + s.folder()
}
