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
	// A window grows past roomyWindow only to hold its first line.
	leastWindow, roomyWindow = 512, 64 << 10
	// A newline may be inside a row, so a few in turn are tried as a row's start.
	guessesPerPlace = 4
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
	from := offset
	for range guessesPerPlace {
		rows, start, end := p.rowsAt(f, from)
		err := p.decode(f.block(rows, 1), &p.batch)
		found := len(p.batch.records) > 0
		_ = p.batch.flush()
		if found || err == nil && rows != "" || start == end {
			return max(end-offset, 0)
		}
		from = start + 1
	}
	return from - offset
}

// rowsAt returns what seem to be the first rows at or after offset, where they start, and where it stopped looking.
func (p *prober[T]) rowsAt(f *file, offset int64) (rows string, start, end int64) {
	from := max(offset-1, f.offset) // the byte before tells whether a row starts at offset
	for window := p.window; ; window *= 4 {
		size := int(min(int64(window), max(f.end-from, 0)))
		p.buffer = reserve(p.buffer, size)[:size]
		if _, err := f.random.ReadAt(p.buffer, from); err != nil {
			return "", f.end, f.end
		}
		text, atEnd := view.String(p.buffer), from+int64(size) >= f.end
		if offset > f.offset {
			_, text, _ = strings.Cut(text, "\n")
		}
		length, count := firstRows(f.framer, text, p.rows)
		start, end = from+int64(size-len(text)), from+int64(size)
		switch {
		case count < p.rows && atEnd:
			return text, start, end
		case count < p.rows && window <= p.scan.options.MaxRecord/4 && (window < roomyWindow || !strings.Contains(text, "\n")):
			continue
		case count > 0:
			end = start + int64(length)
			p.window = max(leastWindow, (p.window+int(end-from)*3/2)/2)
		case !strings.Contains(text, "\n"):
			start = end // too long a line to try again
		}
		return text[:length], start, end
	}
}

// firstRows returns the length of up to most whole rows at the start of text, and their count.
func firstRows(framer Framer, text string, most int) (length, count int) {
	for ; count < most; count++ {
		end, _ := framer.First(0, text[length:])
		if end < 0 {
			break
		}
		length += end
	}
	return length, count
}
