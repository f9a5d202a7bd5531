package harvest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/lineage"
	"github.com/stocktake/stocktake/scope"
)

func ExampleHarvester_CheckMigration() {
	ctx := context.Background()
	h := harvest.New(catalog.New(memstore.New(), catalog.Options{Resolver: lineage.Resolver{}}), harvest.Options{})
	s := catalog.NewSnapshot(catalog.Origin{Technology: "mysql"}, scope.Filter{})
	s.Add(catalog.Item{Place: scope.Place{"shop", "orders"}, Kind: catalog.KindTable, Fields: []catalog.Field{{Name: "id"}, {Name: "total"}}})
	s.Add(catalog.Item{
		Place: scope.Place{"shop", "revenue"}, Kind: catalog.KindView, Fields: []catalog.Field{{Name: "amount"}},
		Lineage: catalog.Lineage{Query: catalog.Query{Dialect: "mysql", SQL: "SELECT sum(total) AS amount FROM orders"}},
	})
	if _, err := h.SyncSnapshot(ctx, "db", s, harvest.SyncOptions{}); err != nil {
		log.Fatal(err)
	}

	check, err := h.CheckMigration(ctx, "db", harvest.Migration{Scripts: []harvest.Script{{SQL: "ALTER TABLE orders DROP total"}}})
	if err != nil {
		log.Fatal(err)
	}
	for _, finding := range check.Findings {
		fmt.Println(check.Verdict, "since it", finding.Summary(), finding.Impact)
	}
	// Output:
	// breaks since it drops column db.shop.orders.total [db.shop.revenue db.shop.revenue.amount]
}
