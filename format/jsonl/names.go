package jsonl

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cleave/cleave/format"
)

const (
	// searchBytes is how far a path is looked for.
	searchBytes = 32 << 20
	// namingRows is how many rows tell the usual names, and whether a name in another case is the only one.
	namingRows = 10_000
	// mostNames bounds the usual names, since an object may be a map with endless keys.
	mostNames  = 1000
	shownNames = 40
)

var bracketIndex = regexp.MustCompile(`(.)\[(\d+)\]`)

// Column takes a path as the rows spell it, or else in another case, with outer spaces, as $.a[0], or as
// the position of a member of the first rows.
func (s *schema) Column(name string) (format.Column, error) {
	if slices.Contains(s.known, name) {
		return s.paths.column(name), nil
	}
	dotted := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(name), "$."), ".")
	for bracketIndex.MatchString(dotted) {
		dotted = bracketIndex.ReplaceAllString(dotted, "$1.$2")
	}
	matches, rows, err := s.findPaths(name, dotted)
	switch {
	case err != nil:
		return format.Column{}, err
	case slices.Contains(matches, name):
		return s.paths.column(name), nil
	case slices.Contains(matches, dotted), len(matches) == 0 && rows == 0 && s.head != nil:
		return s.paths.column(dotted), nil
	case len(matches) == 1:
		return s.paths.column(matches[0]), nil
	case len(matches) > 1:
		return format.Column{}, fmt.Errorf("%s: %q could be any of %s; spell it exactly", s.name, name, list(matches))
	}
	names, err := s.usualNames(false)
	if position, _ := strconv.Atoi(dotted); err == nil && position >= 1 && position <= len(names) {
		return s.paths.column(names[position-1]), nil
	}
	if names, err = s.usualNames(true); err != nil {
		return format.Column{}, err
	}
	if s.head == nil {
		return format.Column{}, fmt.Errorf("there is no column %q, only %s", name, list(names))
	}
	return format.Column{}, fmt.Errorf("%s: none of the first %d rows has %q; they have %s", s.name, rows, name, list(names))
}

// eachEarlyRow calls visit with the rows in the first searchBytes, until it returns false.
func (s *schema) eachEarlyRow(visit func(index int, row cursor) bool) (rows int, err error) {
	if s.head == nil {
		return 0, nil
	}
	var scratch []byte
	size := 0
	err = s.head(func(batch []format.Row) bool {
		for _, row := range batch {
			scratch, size, rows = scratch[:0], size+len(row.Data)+1, rows+1
			if !visit(rows-1, enterRow(row.Data, &scratch)) || size >= searchBytes {
				return false
			}
		}
		return true
	})
	return rows, err
}

// findPaths returns the real paths that are name or dotted, but for case and spaces.
func (s *schema) findPaths(name, dotted string) (matches []string, rows int, err error) {
	add := func(path string) {
		if len(matches) < mostNames && !slices.Contains(matches, path) {
			matches = append(matches, strings.Clone(path))
		}
	}
	for _, path := range s.known {
		if strings.EqualFold(path, dotted) {
			add(path)
		}
	}
	rows, err = s.eachEarlyRow(func(index int, row cursor) bool {
		matchPaths(row, "", strings.TrimSpace(name), add)
		if dotted != name {
			matchPaths(row, "", dotted, add)
		}
		return !slices.Contains(matches, name) && (len(matches) == 0 || index < namingRows)
	})
	return matches, rows, err
}

func matchPaths(c cursor, prefix, wanted string, found func(path string)) {
	for c.advance() {
		name := strings.TrimSpace(c.name)
		if strings.EqualFold(name, wanted) {
			found(prefix + c.name)
		} else if at(wanted, len(name)) == '.' && strings.EqualFold(name, wanted[:len(name)]) {
			matchPaths(c.inner(), prefix+c.name+".", wanted[len(name)+1:], found)
		}
	}
}

// usualNames returns the members of the first rows in order of appearance, or the paths of their leaves.
func (s *schema) usualNames(leaves bool) ([]string, error) {
	const deepest = 4
	if s.head == nil {
		return s.known, nil
	}
	var names []string
	seen := map[string]bool{}
	var collect func(c cursor, prefix string, depth int)
	collect = func(c cursor, prefix string, depth int) {
		for len(names) < mostNames && c.advance() {
			if path := prefix + c.name; leaves && depth < deepest && c.value()[0] == '{' {
				collect(c.inner(), path+".", depth+1)
			} else if !seen[path] {
				path = strings.Clone(path)
				seen[path], names = true, append(names, path)
			}
		}
	}
	_, err := s.eachEarlyRow(func(index int, row cursor) bool {
		collect(row, "", 1)
		return index+1 < namingRows
	})
	return names, err
}

func list(names []string) string {
	if len(names) == 0 {
		return "no names"
	}
	quoted := make([]string, min(len(names), shownNames))
	for i := range quoted {
		quoted[i] = strconv.Quote(names[i])
	}
	if len(names) > shownNames {
		quoted = append(quoted, "and more")
	}
	return strings.Join(quoted, ", ")
}
