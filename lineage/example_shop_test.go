package lineage_test

import (
	"context"
	"log"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/lineage"
	"github.com/stocktake/stocktake/scope"
)

// tables returns what the database of the examples holds in shop.sales, by name.
func tables() map[string]catalog.Item {
	return map[string]catalog.Item{
		"clients": {Kind: catalog.KindTable, NativeID: "1", Fields: []catalog.Field{{Name: "id"}, {Name: "email"}}},
		"orders":  {Kind: catalog.KindTable, NativeID: "2", Fields: []catalog.Field{{Name: "id"}, {Name: "total"}}},
		"revenue": {
			Kind: catalog.KindView, NativeID: "3", Fields: []catalog.Field{{Name: "amount"}},
			Lineage: catalog.Lineage{References: []catalog.Reference{{
				From:     catalog.Name{Path: []string{"shop", "sales", "orders"}},
				Relation: catalog.Flows, Columns: []catalog.ColumnPair{{From: "total", To: "amount"}},
			}}},
		},
	}
}

// snapshotOf returns a snapshot of a database that has these tables and no others.
func snapshotOf(tables map[string]catalog.Item) *catalog.Snapshot {
	s := catalog.NewSnapshot(catalog.Origin{}, scope.Filter{})
	for name, table := range tables {
		table.Place = scope.Place{"shop", "sales", name}
		s.Add(table)
	}
	s.Listed(scope.Place{"shop", "sales"}, scope.Complete)
	return s
}

// reports returns what a BI tool shows: a report that reads the view, through a connection called DWH.
func reports() *catalog.Snapshot {
	s := catalog.NewSnapshot(catalog.Origin{}, scope.Filter{})
	s.Add(catalog.Item{
		Place: scope.Place{"finance", "reports", "monthly"}, Kind: catalog.KindReport, Fields: []catalog.Field{{Name: "sales"}},
		Lineage: catalog.Lineage{References: []catalog.Reference{{
			From:     catalog.Name{Connection: catalog.Connection{Alias: "DWH"}, Path: []string{"sales", "revenue"}},
			Relation: catalog.Flows, Columns: []catalog.ColumnPair{{From: "amount", To: "sales"}},
		}}},
	})
	return s
}

// shop returns the catalogue that the examples start from: a database, "pg", and a BI tool, "bi".
func shop() *catalog.Catalog {
	c := catalog.New(memstore.New(), catalog.Options{Resolver: lineage.Resolver{}})
	syncInto(c, "pg", snapshotOf(tables()))
	syncInto(c, "bi", reports())
	return c
}

func syncInto(c *catalog.Catalog, code string, snapshot *catalog.Snapshot) {
	h := harvest.New(c, harvest.Options{})
	if _, err := h.SyncSnapshot(context.Background(), code, snapshot, harvest.SyncOptions{}); err != nil {
		log.Fatal(err)
	}
}
