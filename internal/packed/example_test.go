package packed_test

import (
	"fmt"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/packed"
)

func ExamplePack() {
	orders := &store.Record{Node: store.Node{ID: model.RecordID(7), Kind: model.KindTable, Name: "Orders"}}
	batch := packed.Pack(&store.Batch{Records: []*store.Record{orders}}, nil)
	fmt.Println(batch.Records[0].Folded, (*batch.Postings["orders"])[0].Ordinal())
	// Output: orders 7
}
