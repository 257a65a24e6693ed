package textscan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cleave/cleave/internal/view"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

// A file is an open split, from which chunks are cut in order.
type file struct {
	split  source.Split
	layout Layout
	framer Framer
	users  atomic.Int32 // whoever cuts it, and each chunk that has yet to read its range
	closer io.Closer

	// A file is read either by ranges,
	random      storage.RandomReader
	offset, end int64
	// or as a stream, after what is left of its head.
	stream  io.Reader
	pending []byte
	guess   int64 // how many bytes the stream is likely to give next

	unreported int64      // stored bytes that no chunk has counted as progress
	next       chan carry // what the next chunk is handed
	done       bool
}

// leastBuffer is what reading a stream of unknown length starts with.
const leastBuffer = 4 << 10

// errStreamOnly says that a file's stored bytes are not its text, so that it cannot be read by ranges.
var errStreamOnly = errors.New("a UTF-16 file can only be read from start to end")

func isWhole(split source.Split) bool { return split.Offset == 0 && split.Length < 0 }

// hasRanges reports whether a file may be read at any offset. A checksum is verified only in a stream.
func hasRanges(f storage.File) bool { return f.Seekable() && f.Checksum == "" }

func splitEnd(split source.Split) int64 {
	if split.Length < 0 {
		return split.File.Size
	}
	return split.Offset + split.Length
}

func newFile(split source.Split, closer io.Closer) *file {
	f := &file{split: split, closer: closer, framer: newlines{}, unreported: max(split.Bytes, 0), next: make(chan carry, 1)}
	f.users.Store(1)
	return f
}

func (f *file) release() error {
	if f.users.Add(-1) > 0 {
		return nil
	}
	return f.closer.Close()
}

// openRanges opens a split of a seekable file. It reads the file's head into scratch.
func (s *scan[T]) openRanges(split source.Split, scratch *[]byte) (*file, error) {
	random, err := s.options.Files.OpenAt(s.ctx, split.File)
	if err != nil {
		return nil, err
	}
	f := newFile(split, random)
	f.random, f.stream = random, io.NewSectionReader(random, 0, split.File.Size)
	head, err := s.begin(f, scratch)
	if err != nil {
		random.Close()
		return nil, err
	}
	f.offset, f.end = max(split.Offset, int64(f.layout.Start)), splitEnd(split)
	line := split.Line + countLines(view.String(head[min(split.Offset, int64(len(head))):]))
	f.next <- carry{line: line + 1}
	return f, nil
}

// openStream opens a whole file, which uses scratch until its head has been cut into chunks.
func (s *scan[T]) openStream(split source.Split, scratch *[]byte) (*file, error) {
	stream, err := s.open(s.ctx, split.File)
	if err != nil {
		return nil, err
	}
	f := newFile(split, stream)
	f.stream, f.guess = stream, leastBuffer
	if split.File.Seekable() {
		f.guess = split.File.Size + 1 // the last byte is room to meet the end
	}
	head, err := s.begin(f, scratch)
	if err != nil {
		stream.Close()
		return nil, err
	}
	f.next <- carry{line: countLines(view.String(head)) + 1}
	return f, nil
}

// begin finds a file's layout, and returns the bytes before its first row.
func (s *scan[T]) begin(f *file, scratch *[]byte) ([]byte, error) {
	if s.text.Begin == nil && !s.text.UTF16 {
		return nil, nil
	}
	head, whole, err := readUpTo(f.stream, (*scratch)[:0], HeadBytes)
	if err == nil && s.text.UTF16 && isUTF16(head) {
		if f.random != nil {
			return nil, errStreamOnly
		}
		stored := io.MultiReader(bytes.NewReader(head), f.stream)
		f.stream = transform.NewReader(stored, utf16Decoder(head))
		head, whole, err = readUpTo(f.stream, nil, HeadBytes)
	} else {
		*scratch = head
	}
	for err == nil && s.text.Begin != nil {
		f.layout, err = s.text.Begin(f.split.File, f.split.FileIndex, view.String(head), whole)
		if !errors.Is(err, ErrShortHead) || whole {
			break
		}
		if len(head) >= longestPeek {
			return nil, fmt.Errorf("%s: no row is complete in its first %d MiB; look for an unclosed quote, or check that it is text",
				f.split.File.Name(), longestPeek>>20)
		}
		if len(head) > s.options.MaxRecord {
			return nil, fmt.Errorf("%s: its first rows are longer than the limit of %s; look for an unclosed quote; otherwise %s",
				f.split.File.Name(), humanize.IBytes(uint64(s.options.MaxRecord)), s.advice)
		}
		head, whole, err = readUpTo(f.stream, head, min(2*len(head)-1, s.options.MaxRecord)+1)
	}
	if err != nil {
		return nil, err
	}
	if f.layout.Framer != nil {
		f.framer = f.layout.Framer
	}
	if f.pending = head[f.layout.Start:]; whole {
		f.stream, f.guess = nil, int64(len(f.pending))
	}
	return head[:f.layout.Start], nil
}

func isUTF16(head []byte) bool {
	return bytes.HasPrefix(head, []byte{0xFF, 0xFE}) || bytes.HasPrefix(head, []byte{0xFE, 0xFF})
}

// utf16Decoder keeps the byte order mark, so that a format meets it as it would in UTF-8.
func utf16Decoder(head []byte) transform.Transformer {
	return unicode.UTF16(head[0] == 0xFF, unicode.IgnoreBOM).NewDecoder()
}

// readUpTo appends to buffer until it holds size bytes or r ends. It grows buffer only as needed.
func readUpTo(r io.Reader, buffer []byte, size int) (_ []byte, ended bool, _ error) {
	for len(buffer) < size {
		if len(buffer) == cap(buffer) {
			buffer = slices.Grow(buffer, min(size-len(buffer), max(3*len(buffer), leastBuffer)))
		}
		n, err := r.Read(buffer[len(buffer):min(cap(buffer), size)])
		if buffer = buffer[:len(buffer)+n]; err == io.EOF {
			return buffer, true, nil
		} else if err != nil {
			return buffer, false, err
		}
	}
	return buffer, false, nil
}

// cut returns the next chunk of up to size bytes. A stream's bytes are read now, into buffer if it has room;
// a range's are left to load. After is an empty channel for one carry.
func (f *file) cut(size int, buffer []byte, after chan carry) (chunk, error) {
	c := chunk{file: f, before: f.next, after: after}
	f.next = c.after
	if f.random != nil {
		c.offset, c.size = f.offset, int(min(int64(size), max(f.end-f.offset, 0)))
		f.offset += int64(c.size)
		f.users.Add(1)
		c.last = f.offset >= f.end
	} else {
		taken := min(size, len(f.pending))
		c.body = append(reserve(buffer, max(taken, int(min(f.guess, int64(size))))), f.pending[:taken]...)
		f.pending = f.pending[taken:]
		if c.last = f.stream == nil && len(f.pending) == 0; f.stream != nil {
			var err error
			if c.body, c.last, err = readUpTo(f.stream, c.body, size); err != nil {
				return c, err
			}
		}
		c.size, f.guess = len(c.body), int64(size)
	}
	c.progress = f.progress(c)
	f.done = c.last
	return c, nil
}

// progress guesses the stored bytes behind a chunk, so that a file's chunks add up to its size.
func (f *file) progress(c chunk) int64 {
	const usualCompression = 4
	stored := int64(c.size)
	switch {
	case f.split.File.Once():
		return stored
	case c.last:
		stored = f.unreported
	case f.split.File.Compression != storage.None:
		stored /= usualCompression
	}
	stored = min(stored, f.unreported)
	f.unreported -= stored
	return stored
}

// reserve returns an empty buffer with room for size bytes.
func reserve(buffer []byte, size int) []byte {
	if cap(buffer) < size {
		return make([]byte, 0, size)
	}
	return buffer[:0]
}
