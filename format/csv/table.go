package csv

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/format/internal/textrows"
	"github.com/cleave/cleave/internal/textscan"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

type table struct {
	*schema
	textrows.Files
	options Options
	exact   bool // the input is a folder of parts, with nothing to detect or skip

	// The first file that has a row sets the schema.
	firstIndex int
	first      textscan.Layout
	opening    string // its bytes up to the end of its header
}

// Open reads files, folders and globs as one table, with the columns, delimiter and line ending of the
// first file that is not empty. It looks at no other: their headers are checked as they are read.
//
// The table stands for the files as they are now, and must be read through the same FS if one is a pipe.
func Open(ctx context.Context, files *storage.FS, options Options, patterns ...string) (format.Table, error) {
	t, err := open(ctx, files, options, patterns)
	if err != nil {
		return nil, err
	}
	return t, nil
}

func open(ctx context.Context, files *storage.FS, options Options, patterns []string) (*table, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	input, err := source.Files(ctx, files, options.dialect().name(), patterns...)
	if err != nil {
		return nil, err
	}
	t := &table{Files: textrows.Files{FS: files, Input: input}, options: options}
	t.followManifest()
	t.schema = &schema{style: t.options.style(), origin: input.Name, void: true}
	t.Text = textscan.Text[format.Row]{Begin: t.begin, UTF16: !t.exact, NewDecoder: t.newDecoder}
	first := textscan.Text[format.Row]{Begin: t.beginFirst, UTF16: !t.exact}
	for i := 0; i < len(input.Splits) && t.void; i++ {
		if t.first, err = first.Examine(ctx, files, input.Splits[i]); err != nil {
			return nil, err
		}
		t.firstIndex = i
	}
	return t, nil
}

func (t *table) followManifest() {
	if t.Input.Manifest != nil {
		if written := OptionsOf(t.Input.Manifest); written.exact {
			t.options = written
		}
	}
	t.exact = t.options.exact
}

// OptionsOf returns the options that read some parts of a folder as the whole folder is read.
func OptionsOf(manifest *shards.Manifest) Options {
	plain := Options{TSV: manifest.Format == dialect{}.name()}
	headed, err := strconv.ParseBool(manifest.Settings[headerSetting])
	if err != nil || len(manifest.Settings[delimiterSetting]) != 1 {
		return plain
	}
	written := Options{Delimiter: manifest.Settings[delimiterSetting][0], TSV: plain.TSV, Header: HeaderAbsent, exact: true}
	if headed {
		written.Header = HeaderPresent
	}
	if written.validate() != nil {
		return plain
	}
	return written
}

// beginFirst takes the schema from a file, unless it is empty.
func (t *table) beginFirst(file storage.File, _ int, text string, whole bool) (textscan.Layout, error) {
	h, err := newHead(file.Name(), text, whole, t.options, t.exact)
	if err != nil {
		return textscan.Layout{}, err
	}
	r, err := h.detect()
	if err != nil || len(r.rows) == 0 {
		return textscan.Layout{Start: len(text)}, err
	}
	top := r.rows[r.top]
	t.void, t.origin, t.dialect, t.commaDecimals = false, h.name, r.dialect, r.hasDecimalCommas()
	if strings.HasSuffix(text[:top.end], "\r\n") {
		t.ending = "\r\n"
	}
	if !t.headed {
		t.setNames(positions(top.fields))
		return t.layoutOf(r, nil), nil
	}
	t.header, t.opening = strings.Clone(top.text), strings.Clone(text[:top.end])
	if strings.HasPrefix(text, byteOrderMark) {
		t.mark = byteOrderMark
	}
	t.setNames(r.values(r.top))
	for i := 0; i < len(t.columns) && t.options.Header == HeaderAuto; i++ {
		t.columns[i].UnsureHeader = fmt.Sprintf("%s, line %d: the header of column %d is %s, which reads as data; "+
			"pass --no-header if the file has no header, or --header if that is the column's name", h.name, top.line, i+1, excerpt(t.columns[i].Name))
	}
	if r.top > 0 {
		t.Input.Warnings = append(t.Input.Warnings, fmt.Sprintf("%s: the header is on line %d; the title above it, %s, is left out",
			h.name, top.line, excerpt(strings.TrimRight(r.rows[0].text, string(rune(r.delimiter))))))
	}
	return t.layoutOf(r, nil), nil
}

// A layout is the framer of one file, and says how its rows differ from the table's.
type layout struct {
	dialect
	order []int // the file's field for each of the table's; nil if rows pass unchanged
}

func (t *table) layoutOf(r reading, order []int) textscan.Layout {
	start := r.rows[r.top].start
	if t.headed {
		start = r.rows[r.top].end
	}
	if slices.IsSorted(order) && (r.dialect == t.dialect || order == nil) {
		order = nil
	}
	return textscan.Layout{Start: start, Framer: &layout{r.dialect, order}}
}

// begin matches a file against the first.
func (t *table) begin(file storage.File, index int, text string, whole bool) (textscan.Layout, error) {
	if (index == t.firstIndex || strings.HasSuffix(t.opening, "\n") && strings.HasPrefix(text, t.opening)) && !t.void {
		if t.first.Start <= len(text) {
			return t.first, nil
		} else if !whole {
			return textscan.Layout{}, textscan.ErrShortHead
		}
	}
	h, err := newHead(file.Name(), text, whole, t.options, t.exact)
	if err != nil {
		return textscan.Layout{}, err
	}
	// The first file settles what would be ambiguous in this one alone.
	dialects := h.dialects()
	if i := slices.Index(dialects, t.dialect); i > 0 {
		dialects[0], dialects[i] = dialects[i], dialects[0]
	}
	for _, d := range dialects {
		if r := h.read(d, 1); len(r.rows) > 0 && (t.headed || d == t.dialect) && h.checkTop(r) == nil {
			if order, err := t.match(h, r); err == nil {
				return t.layoutOf(r, order), nil
			}
		}
	}
	r, err := h.detect()
	if err != nil || len(r.rows) == 0 {
		return textscan.Layout{Start: len(text)}, err
	}
	order, err := t.match(h, r)
	return t.layoutOf(r, order), err
}

// match returns the field of another file for each column of the table.
func (t *table) match(h head, r reading) ([]int, error) {
	wanted, top := t.names(), r.rows[r.top]
	if !t.headed {
		if top.fields != len(wanted) {
			return nil, fmt.Errorf("%s, line %d: the row has %s, but those of %s have %d", h.name, top.line, countFields(top.fields), t.origin, len(wanted))
		}
		return indexesOf(t.columns), nil
	}
	given := r.values(r.top)
	order := matchNames(wanted, given)
	has, lacks, name := t.origin, h.name, ""
	if missing := slices.Index(order, -1); missing >= 0 {
		name = wanted[missing]
	} else if extra := slices.Index(matchNames(given, wanted), -1); extra >= 0 {
		has, lacks, name = lacks, has, given[extra]
	} else {
		return order, nil
	}
	return nil, fmt.Errorf("%s has the column %s and %s does not; the header of %s is %s, and all inputs need the same columns (or pass --no-header if they have no header)",
		has, excerpt(name), lacks, h.name, listNames(given))
}
