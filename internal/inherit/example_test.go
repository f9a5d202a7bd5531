package inherit_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/inherit"
)

func ExampleAsset() {
	ctx, c := context.Background(), catalog.New(memstore.New(), catalog.Options{})
	orders := catalog.Key{"bus", "orders"}
	if _, err := c.Put(ctx, catalog.AssetSpec{Key: orders, Kind: catalog.KindTopic}); err != nil {
		log.Fatal(err)
	}
	if _, err := c.Annotate(ctx, orders[:1], catalog.Annotation{Owners: catalog.ListEdit{Add: []string{"platform"}}}); err != nil {
		log.Fatal(err)
	}
	err := (*engine.Core)(c).View(ctx, func(v *engine.View) error {
		found, err := v.Lookup(ctx, orders)
		if err != nil {
			return err
		}
		asset, err := inherit.Asset(ctx, v, found)
		fmt.Println(asset.Inherited[0].Value, asset.Inherited[0].Origin())
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: platform from bus
}
