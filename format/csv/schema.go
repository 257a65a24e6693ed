package csv

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/number"
	"github.com/cleave/cleave/internal/view"
)

// A style is how rows are written.
type style struct {
	dialect
	headed        bool
	mark          string // a byte order mark before the header
	ending        string
	commaDecimals bool // numbers that a job computes are written as 3,5
}

func (o Options) style() style {
	return style{dialect: o.dialect(), headed: o.Header != HeaderAbsent, ending: "\n"}
}

type schema struct {
	style
	origin  string // what messages call it
	header  string // the row, without its line ending
	columns []format.Column

	// Files with no row at all have no columns of their own, so they have any that is asked for.
	void bool
	mu   sync.Mutex // guards the columns of a void schema
}

// NewSchema returns the schema of rows that a job makes, with the given columns. Unless the options say
// HeaderAbsent, their names are written as the header.
func NewSchema(options Options, columns ...string) format.Schema {
	s := &schema{style: options.style(), origin: "the output"}
	s.setNames(columns)
	for i, name := range columns {
		if !s.quotes {
			s.columns[i].Name = strings.Map(s.spaceOut, name)
		}
	}
	_ = s.writeHeader() // only TSV can refuse a name
	return s
}

// spaceOut replaces what a TSV field cannot hold.
func (d dialect) spaceOut(r rune) rune {
	if r == rune(d.delimiter) || r == '\n' || r == '\r' {
		return '_'
	}
	return r
}

func (s *schema) setNames(names []string) {
	for i, name := range names {
		s.columns = append(s.columns, format.Column{Name: name, Index: i, DecimalComma: s.delimiter == ';'})
	}
}

func (s *schema) names() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	names := make([]string, len(s.columns))
	for i, column := range s.columns {
		names[i] = column.Name
	}
	return names
}

func (s *schema) writeHeader() (err error) {
	if s.headed {
		s.header, err = s.joinNames(s.names())
	}
	return err
}

func (d dialect) joinNames(names []string) (_ string, err error) {
	var row []byte
	for i, name := range names {
		if i > 0 {
			row = append(row, d.delimiter)
		}
		if row, err = d.appendValue(row, name); err != nil {
			return "", err
		}
	}
	return string(d.guardBlank(row, 0)), nil
}

func (s *schema) Column(name string) (format.Column, error) {
	if s.void {
		return s.invent(name), nil
	}
	names := s.names()
	index, err := findName(names, name)
	if err != nil {
		return format.Column{}, fmt.Errorf("in %s, %w; give its position instead", s.origin, err)
	}
	if position, err := strconv.Atoi(strings.TrimSpace(name)); index < 0 && err == nil && position >= 1 && position <= len(names) {
		index = position - 1
	}
	if index < 0 {
		return format.Column{}, s.noColumn(name)
	}
	return s.columns[index], nil
}

func (s *schema) noColumn(name string) error {
	names := s.names()
	if !s.headed && slices.Equal(names, positions(len(names))) {
		return fmt.Errorf("%s has no column %q: it has no header, so give a position from 1 to %d", s.origin, name, len(names))
	}
	advice := ""
	if len(names) == 1 {
		advice = "; if that is several columns pass --delimiter, and if it is a title pass --skip"
	} else if slices.Contains(names, "") {
		advice = "; if the real header is on a later line, pass --skip"
	}
	return fmt.Errorf("%s has no column %q; its columns are %s%s", s.origin, name, listNames(names), advice)
}

func (s *schema) invent(name string) format.Column {
	s.mu.Lock()
	defer s.mu.Unlock()
	index := slices.IndexFunc(s.columns, func(c format.Column) bool { return c.Name == name })
	if index < 0 {
		index = len(s.columns)
		s.columns = append(s.columns, format.Column{Name: name, Index: index})
	}
	return s.columns[index]
}

func indexesOf(columns []format.Column) []int {
	indexes := make([]int, len(columns))
	for i, column := range columns {
		indexes[i] = column.Index
	}
	return indexes
}

// reach returns how many leading fields hold all of the indexes.
func reach(indexes []int) int {
	if len(indexes) == 0 {
		return 0
	}
	return slices.Max(indexes) + 1
}

func (s *schema) Format([]format.SortColumn) cleave.Format[format.Row] {
	f := newFormat[format.Row](s.style, s.header)
	ending := s.ending
	f.Borrows = true
	f.Size = func(row *format.Row) int64 { return int64(len(row.Data) + len(ending)) }
	f.NewEncoder = func() func([]byte, []format.Row) ([]byte, error) {
		return func(dst []byte, batch []format.Row) ([]byte, error) {
			for i := range batch {
				if dst = append(dst, batch[i].Data...); len(ending) > 1 {
					dst = append(dst, '\r')
				}
				dst = append(dst, '\n')
			}
			return dst, nil
		}
	}
	return f
}

// newFormat returns a format that lacks only its encoder. An empty header is left out.
func newFormat[T any](s style, header string) cleave.Format[T] {
	f := cleave.Format[T]{Name: s.name(), Extension: "." + s.name(), Settings: map[string]string{
		delimiterSetting: string(rune(s.delimiter)),
		headerSetting:    strconv.FormatBool(s.headed),
	}}
	if s.headed && header != "" {
		f.Header = []byte(s.mark + header + s.ending)
	}
	return f
}

func (s *schema) Project(columns []format.Column) (format.Schema, func() format.RowBuilder, error) {
	projected := &schema{style: s.style, origin: "the result"}
	for i, column := range columns {
		if column.Index == format.Computed {
			column.DecimalComma = column.DecimalComma || s.delimiter == ';'
		}
		column.Index, column.Type, column.Scale, column.UnsureHeader = i, format.Untyped, 0, ""
		projected.columns = append(projected.columns, column)
	}
	if err := projected.writeHeader(); err != nil {
		return nil, nil, err
	}
	return projected, s.newBuilder, nil
}

func (s style) newBuilder() format.RowBuilder {
	var buffer []byte
	bareNumbers := !s.commaDecimals && s.leavesNumbersBare()
	return func(dst []byte, cells []format.Cell) (_ []byte, err error) {
		start := len(dst)
		for i := range cells {
			if i > 0 {
				dst = append(dst, s.delimiter)
			}
			cell := &cells[i]
			if cell.Kind == format.DecimalCell && bareNumbers {
				dst = number.AppendScaled(dst, cell.Int, int(cell.Scale))
				continue
			}
			text := cell.Text
			if cell.Kind != format.TextCell {
				buffer = format.AppendCell(buffer[:0], *cell)
				if point := slices.Index(buffer, '.'); s.commaDecimals && point >= 0 && cell.Kind != format.InstantCell {
					buffer[point] = ','
				}
				text = view.String(buffer)
			}
			if dst, err = s.appendValue(dst, text); err != nil {
				return dst, err
			}
		}
		return s.guardBlank(dst, start), nil
	}
}
