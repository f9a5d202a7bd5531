package store_test

import (
	"fmt"
	"log"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
)

// A store need not know what is in a record: it keeps the bytes.
func ExampleRecord_Pack() {
	rec := &store.Record{Node: store.Node{ID: model.RecordID(1), Kind: model.KindSystem, Name: "pg", Status: model.Present}}
	back, err := store.UnpackRecord(rec.Pack())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(back.Kind, back.Name, back.Status)
	// Output: system pg present
}
