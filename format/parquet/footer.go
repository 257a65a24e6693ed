package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	maxFooter      = 256 << 20
	maxCount       = 1 << 41 // of a file's rows and a chunk's bytes or entries; a format.Place holds it
)

var errEncrypted = errors.New("it is encrypted, which is not supported")

// A description is what a file's footer says.
type description struct {
	root     *node
	leaves   []leaf
	metadata []keyValue
	groups   []rowGroup
	chunks   [][]chunk // by row group, then by leaf
}

type rowGroup struct {
	rows       int64
	start, end int64 // in the file
	stored     int64 // compressed
	pages      int64 // uncompressed
	bytes      int64 // about what its rows take
}

type chunk struct {
	chunkRead
	start int64
}

func readDescription(file io.ReaderAt, size int64) (*description, error) {
	data, err := readFooter(file, size)
	if err != nil {
		return nil, err
	}
	var meta footer[groupMeta[chunkRead]]
	if _, err := unmarshal(data, &meta); err != nil {
		return nil, fmt.Errorf("its footer is damaged: %w", err)
	} else if meta.Encryption.Value != nil {
		return nil, errEncrypted
	}
	d := &description{metadata: meta.Metadata}
	if d.root, err = parseTree(meta.Schema); err != nil {
		return nil, err
	} else if d.leaves, err = leavesOf(d.root); err != nil {
		return nil, err
	}
	rows := int64(0)
	for i := range meta.Groups {
		group := &meta.Groups[i]
		if group.NumRows == 0 {
			continue
		} else if rows += group.NumRows; group.NumRows < 0 || group.NumRows > maxCount || rows > maxCount {
			return nil, errors.New("its footer is damaged: a row count is impossible")
		} else if err := d.addGroup(group, size-int64(len(data))); err != nil {
			return nil, err
		}
	}
	if meta.NumRows > rows { // some old writers leave the total at 0
		return nil, fmt.Errorf("its footer is damaged: it promises %d rows, but its row groups hold %d", meta.NumRows, rows)
	}
	return d, nil
}

func readFooter(file io.ReaderAt, size int64) ([]byte, error) {
	const trailer = 4 + len(magic)
	tail := make([]byte, min(size, 64<<10))
	if len(tail) < len(magic)+trailer {
		return nil, fmt.Errorf("it has only %d bytes, too few for a Parquet file", size)
	} else if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
		return nil, readFailure{err}
	}
	tail, end := tail[:len(tail)-trailer], tail[len(tail)-trailer:]
	length := int64(binary.LittleEndian.Uint32(end))
	switch {
	case string(end[4:]) == encryptedMagic:
		return nil, errEncrypted
	case string(end[4:]) != magic:
		return nil, errors.New("it does not end as a Parquet file does: it is cut short, or has another format")
	case length > size-int64(len(magic)+trailer):
		return nil, errors.New("its footer is damaged: it is longer than the file")
	case length > maxFooter:
		return nil, fmt.Errorf("its footer is longer than the limit of %d MiB", maxFooter>>20)
	case length <= int64(len(tail)):
		return tail[len(tail)-int(length):], nil
	}
	data := make([]byte, length)
	if _, err := file.ReadAt(data, size-int64(trailer)-length); err != nil {
		return nil, readFailure{err}
	}
	return data, nil
}

func (d *description) addGroup(meta *groupMeta[chunkRead], dataEnd int64) error {
	if len(meta.Columns) != len(d.leaves) {
		return errors.New("its footer is damaged: a row group does not have the schema's columns")
	}
	group := rowGroup{rows: meta.NumRows, start: dataEnd}
	chunks := make([]chunk, len(d.leaves))
	for i, column := range meta.Columns {
		l, c := &d.leaves[i], chunk{column.Chunk, column.Chunk.DataOffset}
		if column.FilePath != "" {
			return fmt.Errorf("its columns are kept in other files, such as %q; name those instead", column.FilePath)
		}
		if c.DictionaryOffset > 0 && (c.DictionaryOffset < c.start || c.start == 0) {
			c.start = c.DictionaryOffset
		}
		placed := c.start >= 0 && c.Compressed > 0 && c.Compressed <= dataEnd-c.start
		counted := c.Entries == group.rows || l.maxRep > 0 && c.Entries > group.rows && c.Entries <= maxCount
		if !placed || !counted || c.Uncompressed < 0 || c.Uncompressed > maxCount {
			return fmt.Errorf("its footer is damaged: column %q has an impossible place or size", l.name())
		}
		chunks[i] = c
		group.add(l, &c)
	}
	d.groups, d.chunks = append(d.groups, group), append(d.chunks, chunks)
	return nil
}

// add counts a chunk in.
func (g *rowGroup) add(l *leaf, c *chunk) {
	g.start, g.end = min(g.start, c.start), max(g.end, c.start+c.Compressed)
	g.stored += c.Compressed
	g.pages += c.Uncompressed
	width := int64(l.width)
	if width == varying {
		width = stride // a guess, which counts only where a dictionary hides the size
	}
	g.bytes = min(g.bytes+max(c.Uncompressed, c.Entries*min(1+width, 1<<20)), maxCount)
}
