package listing_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/listing"
)

func ExampleRun() {
	ctx, c := context.Background(), catalog.New(memstore.New(), catalog.Options{})
	topic := catalog.AssetSpec{Key: catalog.Key{"bus", "orders"}, Kind: catalog.KindTopic, Fields: []catalog.Field{{Name: "id"}}}
	if _, err := c.Put(ctx, topic); err != nil {
		log.Fatal(err)
	}
	options := listing.Options{Recursive: true, Filter: catalog.Filter{{Field: "name", Value: "bus", Not: true}}}
	err := listing.Run(ctx, (*engine.Core)(c), nil, options, func(asset catalog.Asset) error {
		fmt.Println(asset.Key)
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// bus.orders
	// bus.orders.id
}
