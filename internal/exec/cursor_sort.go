package exec

import (
	"slices"
	"strings"

	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/internal/sorter"
	"github.com/cleave/cleave/internal/view"
)

// sort gathers a span into the buffer, and orders its entries.
func (c *cursor) sort(span *span) error {
	size, rows := int(span.Bytes), int(span.Rows)
	c.buffer = slab.Grow(c.buffer[:0], size+sorter.Slack)
	c.entries = slab.Grow(c.entries[:0], rows*int(sortOverhead))
	data := c.buffer[:size]
	at := 0
	for _, run := range c.runs {
		reader := c.store.Open(run, span.bucket)
		length := reader.Len()
		if err := reader.ReadFull(data[at : at+length]); err != nil {
			return err
		}
		at += length
	}
	entries := view.Slice[sortEntry](c.entries[:rows*int(sortOverhead)])
	at = 0
	for i := range entries[:rows] {
		start, end := cutField(data, at)
		entries[i] = sortEntry{Offset: uint32(start), Length: uint32(end - start)}
		_, at = cutField(data, end)
	}
	if at != size {
		return errCutShort
	}
	c.sorter.Sort(c.buffer[:size+sorter.Slack], entries[:rows], entries[rows:])
	c.sorted = entries[:rows]
	return nil
}

func (c *cursor) takeSorted(entries []sortEntry) {
	data := c.buffer[:cap(c.buffer)]
	text := view.String(data)
	keys, values := slab.Resized(c.keys, len(entries)), slab.Resized(c.values, len(entries))
	bytes := 0
	for i, entry := range entries {
		keyEnd := int(entry.Offset + entry.Length)
		start, end := cutField(data, keyEnd)
		keys[i], values[i] = text[entry.Offset:keyEnd], text[start:end]
		if bytes += end - int(entry.Offset); bytes >= c.window {
			keys, values = keys[:i+1], values[:i+1]
			break
		}
	}
	c.keys, c.values, c.bytes = keys, values, int64(bytes)
}

// longRecord is the mean size from which copying a span's records costs more than comparing them where they lie.
const longRecord = 4 << 10

func (s Span) hasLongRecords() bool { return s.Bytes >= s.Rows*longRecord }

type pointedRecord struct{ key, value string }

// sortInPlace sorts a span of long records that are all in memory, and reports false for any other.
func (c *cursor) sortInPlace(span *span) bool {
	if !span.hasLongRecords() {
		return false
	}
	records := make([]pointedRecord, 0, span.Rows)
	for _, run := range c.runs {
		data, resident := run.Resident(span.bucket)
		if !resident {
			return false
		}
		for text, at := view.String(data), 0; at < len(data); {
			keyStart, keyEnd := cutField(data, at)
			start, end := cutField(data, keyEnd)
			records, at = append(records, pointedRecord{text[keyStart:keyEnd], text[start:end]}), end
		}
	}
	slices.SortStableFunc(records, func(a, b pointedRecord) int { return strings.Compare(a.key, b.key) })
	c.pointed = records
	return true
}

func (c *cursor) takePointed(records []pointedRecord) {
	c.keys, c.values, c.bytes = c.keys[:0], c.values[:0], 0
	for _, record := range records {
		c.keys, c.values = append(c.keys, record.key), append(c.values, record.value)
		if c.bytes += int64(len(record.key) + len(record.value)); c.bytes >= int64(c.window/4) {
			break
		}
	}
}
