package ui_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/ui"
)

func Example() {
	env := cleave.NewEnv(cleave.Parallelism(2))
	cleave.FromSlice(env, []string{"fig", "pear", "apple", "plum"}).Sort(cleave.Itself[string]()).CollectParts()

	server, err := ui.Serve("", env.Profile)
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	log.Println("watch at", server.URL())

	report, err := env.Execute(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := ui.WriteHTML(&file, report); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Fields(file.String())[:2])
	// Output: [<!doctype html>]
}
