package storage

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const globCharacters = "*?[{"

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, globCharacters) }

// Hidden reports whether a folder's readers skip an entry of this name: one that starts with "_" or ".".
func Hidden(name string) bool { return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") }

func allShown(relative string) bool {
	return !slices.ContainsFunc(strings.Split(relative, "/"), Hidden)
}

// globShows reports whether the glob asks for each hidden name in a path that it matched. So out/* leaves out
// the manifest, and out/_* finds it.
func globShows(glob, match string) bool {
	for name := range strings.SplitSeq(match, "/") {
		asks := func(element string) bool { return Hidden(element) && doublestar.MatchUnvalidated(element, name) }
		if Hidden(name) && name != "." && !slices.ContainsFunc(strings.Split(glob, "/"), asks) {
			return false
		}
	}
	return true
}

// globHolds reports whether the glob matches a key, or a folder whose readers would come to it.
func globHolds(glob, key string) bool {
	for end := len(key); end > 0; end = strings.LastIndexByte(key[:end], '/') {
		if doublestar.MatchUnvalidated(glob, key[:end]) && globShows(glob, key[:end]) && allShown(key[end:]) {
			return true
		}
	}
	return false
}
