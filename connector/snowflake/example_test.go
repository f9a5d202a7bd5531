package snowflake_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/snowflake"
	"github.com/stocktake/stocktake/scope"
)

// This needs an account to read, so no test runs it.
func Example() {
	var c snowflake.Connector
	config, err := c.Parse(os.Getenv("SNOWFLAKE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	snapshot, err := connector.Capture(context.Background(), c, config, scope.Filter{})
	if err != nil {
		log.Fatal(err)
	}
	for item := range snapshot.Items(nil) {
		fmt.Println(item.Kind, item.Place, len(item.Fields))
	}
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
