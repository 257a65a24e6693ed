package format

import (
	"fmt"
	"strings"
)

// The types of a key's fields, as KeySpec and manifests name them.
const (
	TextKey   = "text"
	NumberKey = "num"
	DateKey   = "date"
	RowKey    = "row" // the whole row, under the name "*"
)

// A KeySpec is one column of a key, as a user asks for it.
type KeySpec struct {
	Column string // a name, a position from 1, or a path
	Type   string // TextKey, NumberKey, DateKey, or "" to have it found out
	// Format is, for dates, dmy, mdy, ymd or a strftime pattern, and for numbers an example such as 1.234,5.
	// If it is empty it is found out.
	Format                 string
	Descending, NullsFirst bool
	// Inferred says that Type and Format were found out earlier, from other rows. They then declare nothing,
	// and give way to a file's own type.
	Inferred bool
}

// ParseKeySpec reads COLUMN[:text|num[=FORMAT]|date[=FORMAT]][:desc][:nullsfirst]. Options are taken off
// the end, so a column's name and a format may hold colons. It also accepts the defaults, asc and nullslast.
func ParseKeySpec(text string) (KeySpec, error) {
	spec := KeySpec{Column: text}
	for spec.cutOption() {
	}
	if strings.TrimSpace(spec.Column) == "" {
		return KeySpec{}, fmt.Errorf("the key %q names no column", text)
	}
	if _, err := newField(spec.keyField(), Column{}); spec.Type != "" && err != nil {
		return KeySpec{}, fmt.Errorf("the key %q: %w", text, err)
	}
	return spec, nil
}

// cutOption moves the last option from Column to its own field. What precedes a type is all name.
func (s *KeySpec) cutOption() (more bool) {
	colon := strings.LastIndexByte(s.Column, ':')
	if colon < 0 {
		return false
	}
	switch option := strings.ToLower(s.Column[colon+1:]); option {
	case "desc", "nullsfirst", "asc", "nullslast":
		s.Descending = s.Descending || option == "desc"
		s.NullsFirst = s.NullsFirst || option == "nullsfirst"
		s.Column = s.Column[:colon]
		return true
	case TextKey, NumberKey, DateKey:
		s.Column, s.Type = s.Column[:colon], option
		return false
	}
	for _, keyType := range []string{DateKey, NumberKey} {
		if column, format, found := strings.Cut(s.Column, ":"+keyType+"="); found {
			s.Column, s.Type, s.Format = column, keyType, format
			break
		}
	}
	return false
}

// String returns the spec as ParseKeySpec reads it.
func (s KeySpec) String() string {
	text := s.Column
	if s.Type != "" {
		text += ":" + s.Type
	}
	if s.Format != "" {
		text += "=" + s.Format
	}
	if s.Descending {
		text += ":desc"
	}
	if s.NullsFirst {
		text += ":nullsfirst"
	}
	return text
}
