package catalog_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stocktake/stocktake/catalog"
)

func ExampleCatalog_SetProperty() {
	ctx, cat := context.Background(), shop()
	orders := catalog.Key{"pg", "shop", "sales", "orders"}
	if _, err := cat.SetProperty(ctx, catalog.Property{Name: "tier", Type: catalog.TypeNumber}); err != nil {
		log.Fatal(err)
	}
	asset, err := cat.Annotate(ctx, orders, catalog.Annotation{Properties: catalog.Properties{"tier": catalog.NumberValue(2)}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(asset.Properties["tier"].Number())
	for asset, err := range cat.Search(ctx, "tier>1", catalog.SearchOptions{}) {
		fmt.Println(asset.Name, err)
	}
	// Output:
	// 2 true
	// orders <nil>
}

func ExampleAsset_Shown() {
	ctx, cat := context.Background(), shop()
	orders := catalog.Key{"pg", "shop", "sales", "orders"}
	if _, err := cat.SetTag(ctx, catalog.Tag{Name: "key", Match: []string{"id", "*_id"}}); err != nil {
		log.Fatal(err)
	}
	if _, err := cat.Annotate(ctx, orders, catalog.Annotation{Owners: catalog.ListEdit{Add: []string{"sales"}}}); err != nil {
		log.Fatal(err)
	}
	id, err := cat.Get(ctx, orders.Child("id"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(id.Tags, id.Shown().Tags, id.Shown().Owners)
	// Output: [] [key] [sales]
}
