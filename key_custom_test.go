package cleave_test

import (
	"strings"
	"testing"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/shards"
)

func TestACustomKeyMustEndEachKey(t *testing.T) {
	forgetful := cleave.CustomKey(cleave.KeyEncoding[string]{
		Fields: []shards.KeyField{{Name: "word", Type: "word"}},
		NewEncoder: func() func(*cleave.KeyBuffer, []string) error {
			return func(*cleave.KeyBuffer, []string) error { return nil }
		},
		Show: func(order string) []string { return []string{order} },
	})
	env := cleave.NewEnv()
	cleave.FromSlice(env, []string{"b", "a"}).Sort(forgetful).Collect()
	if _, err := env.Execute(t.Context()); err == nil || !strings.Contains(err.Error(), "must call End") {
		t.Errorf("got %v", err)
	}
}
