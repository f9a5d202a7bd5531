package audit_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/internal/audit"
	"github.com/stocktake/stocktake/internal/engine"
)

func ExampleRun() {
	ctx, c := context.Background(), catalog.New(memstore.New(), catalog.Options{})
	if _, err := c.Put(ctx, catalog.AssetSpec{Key: catalog.Key{"bus", "orders"}, Kind: catalog.KindTopic}); err != nil {
		log.Fatal(err)
	}
	found, err := audit.Run(ctx, (*engine.Core)(c), nil, audit.Options{})
	fmt.Println(found.Lacking, err)
	// Output: [{bus.orders topic [description owner]}] <nil>
}
