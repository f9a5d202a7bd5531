package snowflake_test

import (
	"context"
	"fmt"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/snowflake"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/snowflake"
	"github.com/stocktake/stocktake/scope"
)

func Example() {
	account := fake.Start() // stands in for Snowflake
	defer account.Close()
	account.Put(fake.Table{Database: "SHOP", Schema: "SALES", Name: "ORDERS", Columns: fake.Columns("ID", "EMAIL")})

	var c snowflake.Connector
	config, err := c.Parse(account.URL())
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
	// database SHOP 0
	// schema SHOP.SALES 0
	// table SHOP.SALES.ORDERS 2
}

func ExampleConnector_Grants() {
	var c snowflake.Connector
	config, err := c.Parse("snowflake://harvester@acme-x1?warehouse=wh&role=stocktake&bring=lineage,tags")
	if err != nil {
		panic(err)
	}
	fmt.Print(c.Grants(config))
	// Output:
	// CREATE ROLE IF NOT EXISTS "STOCKTAKE";
	// GRANT ROLE "STOCKTAKE" TO USER "HARVESTER";
	// GRANT USAGE ON WAREHOUSE "WH" TO ROLE "STOCKTAKE";
	// GRANT DATABASE ROLE SNOWFLAKE.OBJECT_VIEWER TO ROLE "STOCKTAKE";
	// GRANT DATABASE ROLE SNOWFLAKE.GOVERNANCE_VIEWER TO ROLE "STOCKTAKE";
}
