// Package csv reads and writes CSV and TSV files, in parallel: as a [format.Table] of raw rows with [Open],
// or as Go structs with [Read] and [Format].
//
// A field is quoted only if its first byte is a quote; any other quote is data. Rows that hold nothing but
// delimiters and spaces are skipped, and every other row must have as many fields as the header.
package csv

import (
	"errors"
	"fmt"
)

// Options describe a file. The zero value detects the delimiter, and takes the first row as the header.
// A folder of parts is read as its manifest says that it was written, whatever the options other than TSV.
type Options struct {
	Delimiter byte // 0 detects a comma, semicolon, tab or pipe when reading, and writes a comma
	TSV       bool // quotes are data, and the delimiter is a tab unless one is given
	Header    HeaderMode
	Skip      int // lines to ignore at the start of each file

	exact bool // the files are parts, with nothing to detect or skip
}

// A HeaderMode says whether a file's first row names its columns.
type HeaderMode uint8

// The header modes.
const (
	// HeaderAuto expects a header, perhaps below a title. A job stops if its key column's name reads as data.
	HeaderAuto HeaderMode = iota
	// HeaderPresent takes the first row as the header, whatever it holds.
	HeaderPresent
	// HeaderAbsent takes every row as data. Columns are then known by their position from 1.
	HeaderAbsent
)

func (o Options) validate() error {
	switch d := o.Delimiter; {
	case d == '"' || d == '\r' || d == '\n' || d >= 0x80:
		return fmt.Errorf("%q cannot be the delimiter; use an ASCII character other than a quote or a line break", d)
	case o.Skip < 0:
		return errors.New("the number of lines to skip is negative")
	}
	return nil
}

// dialect returns what the options write, and try first when reading.
func (o Options) dialect() dialect {
	switch {
	case o.Delimiter != 0:
		return dialect{o.Delimiter, !o.TSV}
	case o.TSV:
		return dialect{'\t', false}
	}
	return dialect{',', true}
}

// A dialect is how fields are set apart.
type dialect struct {
	delimiter byte
	quotes    bool
}

// name is the format's, in a manifest.
func (d dialect) name() string {
	if d.quotes {
		return "csv"
	}
	return "tsv"
}

// The keys of a manifest's settings.
const (
	delimiterSetting = "delimiter"
	headerSetting    = "header"
)

const byteOrderMark = "\ufeff"
