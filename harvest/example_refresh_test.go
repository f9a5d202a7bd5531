package harvest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
)

func ExampleHarvester_Refresh() {
	ctx := context.Background()
	h, database := exampleShop()
	delete(database, "orders")
	delete(database, "clients") // not looked at, so not judged

	results, err := h.Refresh(ctx, catalog.Key{"pg", "shop", "sales", "orders"}, harvest.SyncOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range results {
		fmt.Println(result.Source, result.Run.State, result.Err)
		for line, err := range h.Lines(ctx, result.Run.ID, harvest.LineOptions{Op: catalog.OpMissing}) {
			if err != nil {
				log.Fatal(err)
			}
			fmt.Println(line.Op, line.Key)
		}
	}
	// Output:
	// pg succeeded <nil>
	// missing pg.shop.sales.orders
}
