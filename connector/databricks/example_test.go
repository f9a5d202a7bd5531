package databricks_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/databricks"
	"github.com/stocktake/stocktake/scope"
)

// This needs a workspace to read, so no test runs it.
func Example() {
	var c databricks.Connector
	config, err := c.Parse(os.Getenv("DATABRICKS_URL"))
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
