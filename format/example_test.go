package format_test

import (
	"fmt"
	"log"

	"github.com/cleave/cleave/format"
)

func ExampleParseKeySpec() {
	spec, err := format.ParseKeySpec("sent:date=%d/%m/%Y %H:%M:desc")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(spec.Column, spec.Type, spec.Format, spec.Descending)
	// Output: sent date %d/%m/%Y %H:%M true
}
