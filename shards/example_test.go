package shards_test

import (
	"context"
	"fmt"
	"log"

	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/storage"
)

func ExampleManifest_Holding() {
	m, err := shards.Read(context.Background(), new(storage.FS), "testdata/v1")
	if err != nil {
		log.Fatal(err)
	}
	for _, i := range m.Holding([]byte("B"), []byte("C")) {
		part := m.Parts[i]
		fmt.Println(part.Name, part.First.Values, part.Last.Values)
	}
	// Output: part-00000.csv [Aue] [Ulm]
}
