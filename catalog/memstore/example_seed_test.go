package memstore_test

import (
	"context"
	"fmt"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
)

// A unit test seeds a catalogue in three lines.
func Example_seed() {
	ctx, orders := context.Background(), catalog.Key{"pg", "shop", "sales", "orders"}
	c := catalog.New(memstore.New(), catalog.Options{})
	_, err := c.Put(ctx, catalog.AssetSpec{Key: orders, Kind: catalog.KindTable, Fields: []catalog.Field{{Name: "id"}}})

	fmt.Println(err)
	for asset, err := range c.List(ctx, catalog.Key{"pg"}, catalog.ListOptions{Recursive: true}) {
		fmt.Println(asset.Kind, asset.Key, err)
	}
	// Output:
	// <nil>
	// database pg.shop <nil>
	// schema pg.shop.sales <nil>
	// table pg.shop.sales.orders <nil>
	// column pg.shop.sales.orders.id <nil>
}
