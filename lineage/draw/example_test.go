package draw_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/lineage"
	"github.com/stocktake/stocktake/lineage/draw"
)

func Example() {
	// A trace comes from [lineage.Graph.Walk].
	orders := lineage.Stop{ID: catalog.RecordID(1), Key: catalog.Key{"shop", "orders"}, Kind: catalog.KindTable, Status: catalog.Present}
	revenue := lineage.Stop{ID: catalog.RecordID(2), Key: catalog.Key{"shop", "revenue"}, Kind: catalog.KindView, Status: catalog.Present, Depth: 1}
	trace := &lineage.Trace{Start: orders.Key, Stops: []lineage.Stop{orders, revenue}, Links: []catalog.Link{
		{From: orders.Key, FromID: orders.ID, To: revenue.Key, ToID: revenue.ID, Relation: catalog.Flows, How: catalog.Native},
	}}

	var svg strings.Builder
	if err := draw.New(trace, draw.Options{}).WriteSVG(&svg, draw.Anchors{}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Count(svg.String(), `class="node`), "boxes,", strings.Count(svg.String(), `class="edge`), "arrow")
	// Output: 2 boxes, 1 arrow
}

func ExampleReadDiagram() {
	ctx := context.Background()
	c := catalog.New(memstore.New(), catalog.Options{})
	customers, orders := catalog.Key{"shop", "main", "customers"}, catalog.Key{"shop", "main", "orders"}
	required := catalog.Attributes{{Name: catalog.AttrNullable, Value: "false"}, {Name: catalog.AttrType, Value: "bigint"}}
	_, err := c.Put(ctx, catalog.AssetSpec{
		Key: customers, Kind: catalog.KindTable, Fields: []catalog.Field{{Name: "id", Attributes: required}},
		Attributes: catalog.Attributes{{Name: catalog.AttrPrimaryKey, Value: "id"}},
	}, catalog.AssetSpec{
		Key: orders, Kind: catalog.KindTable, Fields: []catalog.Field{{Name: "buyer", Attributes: required}},
		Links: []catalog.LinkSpec{{From: orders.Child("buyer"), To: customers.Child("id"), Relation: catalog.References}},
	})
	if err != nil {
		log.Fatal(err)
	}

	diagram, err := draw.ReadDiagram(ctx, c, orders, draw.DiagramOptions{})
	if err == nil {
		err = diagram.WriteMermaid(os.Stdout)
	}
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// erDiagram
	//   "customers" {
	//     bigint id PK
	//   }
	//   "orders" {
	//     bigint buyer FK
	//   }
	//   "customers" ||--o{ "orders" : "buyer"
}
