package fabric_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/fabric"
	"github.com/stocktake/stocktake/scope"
)

// This needs a tenant to read, so no test runs it.
func Example() {
	var c fabric.Connector
	config, err := c.Parse(os.Getenv("FABRIC_URL"))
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

func ExampleConnector_Describe() {
	description := fabric.Connector{}.Describe()
	fmt.Println(description.Name, description.Schemes)
	// Output: fabric [fabric]
}
