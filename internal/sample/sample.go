package sample

import (
	"context"
	"log"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage"
)

// Harvester returns a harvester that has synced a database, "pg", and a BI tool that reads it,
// "bi". It also returns the database, to change.
func Harvester() (*harvest.Harvester, *toy.World) {
	pg := toy.New("shop.sales.clients(id int, email)", "shop.sales.orders(id int, total numeric)", "shop.sales.revenue(amount numeric)")
	revenue := pg.Thing("shop.sales.revenue")
	revenue.Kind, revenue.References = catalog.KindView, []catalog.Reference{{
		From: catalog.Name{Path: toy.Place("shop.sales.orders")}, Relation: catalog.Flows, Columns: []catalog.ColumnPair{{From: "total", To: "amount"}},
	}}
	bi := toy.New("finance.reports.monthly(sales)")
	monthly := bi.Thing("finance.reports.monthly")
	monthly.Kind, monthly.References = catalog.KindReport, []catalog.Reference{{
		From:     catalog.Name{Connection: catalog.Connection{Alias: "DWH"}, Path: toy.Place("sales.revenue")},
		Relation: catalog.Flows, Columns: []catalog.ColumnPair{{From: "amount", To: "sales"}},
	}}

	ctx := context.Background()
	h := harvest.New(catalog.New(memstore.New(), catalog.Options{Resolver: lineage.Resolver{}}),
		harvest.Options{Connectors: []connector.Connector{toy.Connector{"pg": pg, "bi": bi}}})
	for _, code := range []string{"pg", "bi"} {
		_, err := h.AddSource(ctx, harvest.Spec{Code: code, URL: "toy:" + code, OnMissing: catalog.Mark})
		if err == nil {
			_, err = h.Sync(ctx, code, harvest.SyncOptions{})
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	return h, pg
}

// Catalog returns the catalogue of [Harvester].
func Catalog() *catalog.Catalog {
	h, _ := Harvester()
	return h.Catalog()
}
