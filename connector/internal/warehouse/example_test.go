package warehouse_test

import (
	"fmt"

	"github.com/stocktake/stocktake/connector/internal/warehouse"
)

func ExampleFlows_Into() {
	orders, scratch, totals := warehouse.NameOf("orders"), warehouse.NameOf("scratch"), warehouse.NameOf("totals")
	flows := warehouse.Flows{}
	flows.Add(warehouse.End{Table: orders, Column: "price"}, warehouse.End{Table: scratch, Column: "p"})
	flows.Add(warehouse.End{Table: scratch, Column: "p"}, warehouse.End{Table: scratch, Column: "p"})
	flows.Add(warehouse.End{Table: scratch, Column: "p"}, warehouse.End{Table: totals, Column: "sum"})
	for _, reference := range flows.Into(totals, func(table warehouse.Name) bool { return table == scratch }) {
		fmt.Println(reference.From.Path, reference.Columns)
	}
	// Output: [orders] [{price sum false}]
}
