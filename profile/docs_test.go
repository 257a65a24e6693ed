package profile

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestDocs checks that docs/profile.md has a section for each type, which lists exactly its fields.
func TestDocs(t *testing.T) {
	page, err := os.ReadFile("../docs/profile.md")
	if err != nil {
		t.Fatal(err)
	}
	documented := map[string][]string{}
	row := regexp.MustCompile("(?m)^\\| `(\\w+)`(\\??) \\|")
	for _, section := range strings.Split(string(page), "\n## ")[1:] {
		title := strings.Fields(section)[0]
		for _, match := range row.FindAllStringSubmatch(section, -1) {
			documented[title] = append(documented[title], match[1]+match[2])
		}
	}
	var check func(reflect.Type)
	check = func(typ reflect.Type) {
		if typ.Kind() == reflect.Slice {
			typ = typ.Elem()
		}
		if typ.Kind() != reflect.Struct {
			return
		}
		var fields []string
		for field := range typ.Fields() {
			fields = append(fields, strings.Replace(field.Tag.Get("json"), ",omitempty", "?", 1))
			check(field.Type)
		}
		if !slices.Equal(fields, documented[typ.Name()]) {
			t.Errorf("%s has the fields %q, and the docs list %q", typ.Name(), fields, documented[typ.Name()])
		}
	}
	check(reflect.TypeFor[Profile]())
}
