package dbt_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/dbt"
	"github.com/stocktake/stocktake/scope"
)

func Example() {
	config, err := dbt.Connector{}.Parse("dbt:testdata/shop?host=warehouse")
	if err != nil {
		log.Fatal(err)
	}
	snapshot, err := connector.Capture(context.Background(), dbt.Connector{}, config, scope.Filter{})
	if err != nil {
		log.Fatal(err)
	}
	for model := range snapshot.Items(scope.Place{"shop", "models", "report"}) {
		for _, flow := range model.References {
			if len(flow.Columns) > 0 {
				fmt.Println(flow.From.Connection, flow.From.Path, "feeds", flow.To.Path, flow.Columns)
			}
		}
	}
	// Output:
	// postgres://warehouse/shop [mart revenue] feeds [mart report] [{region region true} {cents cents true}]
}
