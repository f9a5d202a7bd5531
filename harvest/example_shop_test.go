package harvest_test

import (
	"context"
	"log"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/lineage"
	"github.com/stocktake/stocktake/scope"
)

// memory is the connector of the examples, and its own session. It reads a map of tables.
type memory map[string]catalog.Item

func (memory) Describe() connector.Description {
	return connector.Description{Name: "memory", Schemes: []string{"memory"}}
}

func (memory) Parse(url string) (connector.Config, error) { return connector.Config{URL: url}, nil }

func (m memory) Open(context.Context, connector.Config) (connector.Session, error) { return m, nil }

func (memory) Close() error { return nil }

func (memory) Origin() catalog.Origin { return catalog.Origin{} }

func (memory) Containers(_ context.Context, into *catalog.Snapshot) error {
	into.Add(catalog.Item{Place: scope.Place{"shop"}, Kind: catalog.KindDatabase})
	into.Listed(nil, scope.Complete)
	return nil
}

func (m memory) Read(_ context.Context, database string, into *catalog.Snapshot) error {
	schema := scope.Place{database, "sales"}
	into.Add(catalog.Item{Place: schema, Kind: catalog.KindSchema})
	for name, table := range m {
		table.Place = schema.Child(name)
		into.Add(table)
	}
	into.Listed(schema[:1], scope.Complete)
	into.Listed(schema, scope.Complete)
	return nil
}

func (m memory) create(name string) {
	m[name] = catalog.Item{Kind: catalog.KindTable, NativeID: name, Fields: []catalog.Field{{Name: "id"}}}
}

func (m memory) rename(from, to string) {
	m[to] = m[from]
	delete(m, from)
}

// tables returns what the database of the examples holds in shop.sales, by name.
func tables() memory {
	return memory{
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

// exampleShop returns a harvester that has synced a database, "pg", and a BI tool, "bi". It also returns
// the database, to change.
func exampleShop() (*harvest.Harvester, memory) {
	ctx, database := context.Background(), tables()
	c := catalog.New(memstore.New(), catalog.Options{Resolver: lineage.Resolver{}})
	h := harvest.New(c, harvest.Options{Connectors: connector.Set{database}})
	_, err := h.AddSource(ctx, harvest.Spec{Code: "pg", URL: "memory:"})
	if err == nil {
		_, err = h.Sync(ctx, "pg", harvest.SyncOptions{})
	}
	if err == nil {
		_, err = h.SyncSnapshot(ctx, "bi", reports(), harvest.SyncOptions{})
	}
	if err != nil {
		log.Fatal(err)
	}
	return h, database
}
