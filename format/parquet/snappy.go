package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
)

// snappyHistory is how far back a copy may reach. The reference encoder stays within 64 KiB.
const snappyHistory = 1 << 20

var (
	errSnappy  = errors.New("its Snappy data is damaged")
	errFarCopy = errors.New("its Snappy data refers too far back")
)

// A snappyReader decodes one Snappy block as a stream, which the libraries do only whole.
type snappyReader struct {
	in      *bufio.Reader
	out     []byte // the history, and then from unread on what has not been read
	unread  int
	literal int    // the bytes of a literal that are still to come
	size    uint64 // as the block declares it
	dropped uint64 // the bytes that came before out
}

func newSnappyReader(in *bufio.Reader) (*snappyReader, error) {
	size, err := binary.ReadUvarint(in)
	return &snappyReader{in: in, size: size, out: make([]byte, 0, 3*snappyHistory)}, err
}

func (r *snappyReader) Read(p []byte) (int, error) {
	for r.unread == len(r.out) {
		if old := len(r.out) - snappyHistory; old >= snappyHistory {
			r.out, r.unread, r.dropped = append(r.out[:0], r.out[old:]...), snappyHistory, r.dropped+uint64(old)
		}
		src, err := r.in.Peek(r.in.Size())
		if err != nil && err != io.EOF { //nolint:errorlint // A failure that wraps io.EOF is not the end.
			return 0, err
		} else if len(src) == 0 && r.literal == 0 && r.dropped+uint64(len(r.out)) == r.size {
			return 0, io.EOF
		}
		used, err := r.decode(src)
		if err != nil {
			return 0, err
		} else if used == 0 {
			return 0, errSnappy
		}
		_, _ = r.in.Discard(used) // they are buffered
	}
	n := copy(p, r.out[r.unread:])
	r.unread += n
	return n, nil
}

// decode appends the elements that are whole in src, while there is room, and returns the bytes used.
func (r *snappyReader) decode(src []byte) (at int, _ error) {
	for at < len(src) && len(r.out) < 2*snappyHistory {
		if r.literal > 0 {
			n := min(r.literal, len(src)-at, snappyHistory)
			r.out, r.literal, at = append(r.out, src[at:at+n]...), r.literal-n, at+n
			continue
		}
		kind, high := src[at]&3, int(src[at]>>2)
		extra := [4]int{max(high-59, 0), 1, 2, 4}[kind]
		if at+1+extra > len(src) {
			break
		}
		number := 0
		for i := extra; i > 0; i-- {
			number = number<<8 | int(src[at+i])
		}
		at += 1 + extra
		length := high + 1
		switch {
		case kind == 0 && extra == 0:
			r.literal = length
			continue
		case kind == 0:
			r.literal = number + 1
			continue
		case kind == 1:
			length, number = 4+high&7, high>>3<<8|number
		}
		if number == 0 || uint64(number) > r.dropped+uint64(len(r.out)) {
			return at, errSnappy
		} else if number > len(r.out) {
			return at, errFarCopy
		}
		for from := len(r.out) - number; length > 0; { // a copy may overlap what it makes
			n := min(length, len(r.out)-from)
			r.out, length = append(r.out, r.out[from:from+n]...), length-n
		}
	}
	return at, nil
}
