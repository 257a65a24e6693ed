package textscan

import (
	"context"
	"slices"
	"strings"

	"github.com/cleave/cleave/internal/view"
	"github.com/cleave/cleave/source"
)

const (
	// Many places with few rows each give a true picture even of sorted input.
	leastRowsPerPlace = 4
	mostPlaces        = 4096
	mostProbedFiles   = 256
	// A probe reads at most about this share of a large input, however long its rows are.
	probedShare, freeProbeBytes = 16, 4 << 20
	leastWindow                 = 512
)

// CanProbe implements [source.Prober]: it takes local files that are not compressed.
func (t *Text[T]) CanProbe(splits []source.Split) bool {
	if slices.ContainsFunc(splits, func(s source.Split) bool { return !s.File.Seekable() || s.File.Remote() }) {
		return false
	}
	return len(splits) > 0
}

// Probe implements [source.Prober]. It takes a few rows at each of many evenly spaced places.
func (t *Text[T]) Probe(ctx context.Context, splits []source.Split, count int, options source.Options, emit func(batch []T)) {
	var total int64
	for _, split := range splits {
		total += splitEnd(split) - split.Offset
	}
	places := min(max(count/leastRowsPerPlace, 1), mostPlaces)
	if len(splits) > mostProbedFiles {
		places = min(places, mostProbedFiles)
	}
	p := prober[T]{reader: t.newScan(ctx, nil, options).newReader(), rows: (count + places - 1) / places, window: leastWindow}
	p.batch.emit = func(batch []T) error { emit(batch); return nil }
	stride, leap := max(total/int64(places), 1), min(max(total/freeProbeBytes, 1), probedShare)

	var place int64 // from the start of the split at hand
	for _, split := range splits {
		size := splitEnd(split) - split.Offset
		if place < size && count > 0 {
			f, err := p.scan.openRanges(split, &p.head)
			for err == nil && place < size && ctx.Err() == nil {
				place += max(stride, leap*p.sample(f, split.Offset+place))
			}
			if err == nil {
				_ = f.release() // the scan will report a change
			}
		}
		place = max(place-size, 0)
	}
}

type prober[T any] struct {
	*reader[T]
	rows   int // to take at each place
	window int // the bytes that usually hold them
}

// sample emits the first rows that start at or after offset, and returns how many bytes it passed over.
func (p *prober[T]) sample(f *file, offset int64) int64 {
	from := max(offset-1, f.offset) // the byte before tells whether a row starts at offset
	for window := p.window; ; window *= 4 {
		size := int(min(int64(window), max(f.end-from, 0)))
		p.buffer = reserve(p.buffer, size)[:size]
		if _, err := f.random.ReadAt(p.buffer, from); err != nil {
			return f.end - offset
		}
		text, start := view.String(p.buffer), 0
		if offset > f.offset {
			if start = strings.IndexByte(text, '\n') + 1; start == 0 {
				start = len(text)
			}
		}
		end, rows := start, 0
		for ; rows < p.rows; rows++ {
			length, _ := f.framer.First(0, text[end:])
			if length < 0 {
				break
			}
			end += length
		}
		atEnd := from+int64(size) >= f.end
		if atEnd && rows < p.rows {
			end = len(text)
		}
		// Long rows are taken singly, and a place inside a quoted field is soon given up.
		const roomyWindow = 64 << 10
		if rows < p.rows && !atEnd && window <= p.scan.options.MaxRecord/4 && (window < roomyWindow || rows == 0 && !strings.Contains(text[start:], "\n")) {
			continue
		}
		if end > start {
			_ = p.decode(f.block(text[start:end], 1), &p.batch) // a wrong guess at a row start only loses these rows
			_ = p.batch.flush()
		} else {
			end = len(text)
		}
		p.window = max(leastWindow, (p.window+end+end/2)/2)
		return max(from+int64(end)-offset, 0)
	}
}
