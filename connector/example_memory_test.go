package connector_test

import (
	"context"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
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
