package replay_test

import (
	"context"
	"fmt"
	"slices"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/replay"
	"github.com/stocktake/stocktake/lineage/sqlparse"
	"github.com/stocktake/stocktake/scope"
)

// A migration is played onto what a catalogue holds, and each change comes with its line.
func ExampleSchema_Load() {
	schema := replay.New(replay.Options{
		SQL: sqlparse.Options{Dialect: sqlparse.PostgreSQL, Database: "shop", Schema: "public"},
		Report: func(c replay.Change) {
			fmt.Printf("%s:%d: %s %s, implied: %v\n", c.File, c.Line, c.Op, c.Place, c.Implied)
		},
	})
	schema.Load(slices.Values([]catalog.Item{
		{Place: scope.Place{"shop", "public", "orders"}, Kind: catalog.KindTable, Fields: []catalog.Field{{Name: "id"}, {Name: "total"}}},
		{
			Place: scope.Place{"shop", "public", "sales"}, Kind: catalog.KindView, Fields: []catalog.Field{{Name: "total"}},
			Attributes: catalog.Attributes{{Name: catalog.AttrDefinition, Value: "SELECT total FROM orders"}},
		},
	}))
	migration := &replay.File{Path: "V7__trim.sql", Text: "-- no longer needed\nALTER TABLE orders DROP total CASCADE;"}
	if err := schema.Play(context.Background(), []*replay.File{migration}); err != nil {
		fmt.Println(err)
	}
	// Output:
	// V7__trim.sql:2: drop column shop.public.orders, implied: false
	// V7__trim.sql:2: drop shop.public.sales, implied: true
}
