package harvest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/scope"
)

func ExampleHarvester_SyncSnapshot() {
	ctx := context.Background()
	h := harvest.New(catalog.New(memstore.New(), catalog.Options{}), harvest.Options{})
	for _, names := range [][]string{{"orders", "refunds"}, {"orders"}} {
		s := catalog.NewSnapshot(catalog.Origin{}, scope.Filter{})
		for _, name := range names {
			s.Add(catalog.Item{Place: scope.Place{"shop", name}, Kind: catalog.KindTable})
		}
		s.Listed(scope.Place{"shop"}, scope.Complete) // without this, nothing there is judged
		run, err := h.SyncSnapshot(ctx, "mysql", s, harvest.SyncOptions{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(run.Added, "added,", run.Missing, "missing")
	}
	// Output:
	// 4 added, 0 missing
	// 0 added, 1 missing
}
