package publish_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/lineage/publish"
)

func exampleCatalog() *catalog.Catalog {
	c := catalog.New(memstore.New(), catalog.Options{})
	_, err := c.Put(context.Background(), catalog.AssetSpec{
		Key: catalog.Key{"shop", "main", "orders"}, Kind: catalog.KindTable, Fields: []catalog.Field{{Name: "id"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	return c
}

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "dictionary")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	dictionary, err := publish.Read(ctx, exampleCatalog(), catalog.Key{"shop"}, publish.Options{})
	for i := 0; i < 2 && err == nil; i++ {
		var report publish.Report
		report, err = dictionary.WriteDir(ctx, dir, publish.DirOptions{})
		fmt.Println("added", report.Added, "unchanged", report.Unchanged)
	}
	if err != nil {
		fmt.Println(err)
	}
	// Output:
	// added [README.md main/README.md main/orders.md] unchanged 0
	// added [] unchanged 3
}

func ExampleDictionary_Files() {
	options := publish.Options{Format: publish.HTML, Title: "The shop's data"}
	dictionary, err := publish.Read(context.Background(), exampleCatalog(), catalog.Key{"shop", "main"}, options)
	if err != nil {
		log.Fatal(err)
	}
	for path := range dictionary.Files() {
		fmt.Println(path)
	}
	// Output:
	// search-index.js
	// dictionary.css
	// dictionary.js
	// index.html
	// orders.html
}
