package sortkey

import (
	"strings"
	"testing"
)

func TestSharedPrefix(t *testing.T) {
	for n := range 300 {
		shared := strings.Repeat("\x00", n)
		for _, ends := range [][2]string{{"", ""}, {"", "\x00"}, {"a", "b"}, {"\x00", "\x80"}, {"a" + shared, "b" + shared}} {
			a, b := shared+ends[0], shared+ends[1]
			if got, swapped := SharedPrefix(a, b), SharedPrefix(b, a); got != n || swapped != n {
				t.Fatalf("%q and %q: got %d and %d, want %d", a, b, got, swapped, n)
			}
		}
	}
}
