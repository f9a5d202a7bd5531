package databricks_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/databricks"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/databricks"
	"github.com/stocktake/stocktake/scope"
)

func Example() {
	workspace := fake.Start() // stands in for Databricks
	defer workspace.Close()
	workspace.Put(fake.Table{Name: "shop.sales.orders", Columns: fake.Columns("id", "email")})

	var c databricks.Connector
	config, err := c.Parse(workspace.URL())
	if err != nil {
		panic(err)
	}
	snapshot, err := connector.Capture(context.Background(), c, config, scope.Filter{})
	if err != nil {
		panic(err)
	}
	for item := range snapshot.Items(nil) {
		fmt.Println(item.Kind, item.Place, len(item.Fields))
	}
	// Output:
	// database shop 0
	// schema shop.sales 0
	// table shop.sales.orders 2
}

func ExampleConnector_Grants() {
	var c databricks.Connector
	config, err := c.Parse("databricks://workspace.example/shop?client_id=harvester&bring=usage")
	if err != nil {
		panic(err)
	}
	for line := range strings.Lines(c.Grants(config)) {
		if !strings.HasPrefix(line, "--") {
			fmt.Print(line)
		}
	}
	// Output:
	// GRANT BROWSE ON CATALOG `shop` TO `harvester`;
	// GRANT USE CATALOG ON CATALOG system TO `harvester`;
	// GRANT USE SCHEMA ON SCHEMA system.access TO `harvester`;
	// GRANT SELECT ON TABLE system.access.table_lineage TO `harvester`;
}
