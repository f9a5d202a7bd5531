package powerbi_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/powerbi"
	"github.com/stocktake/stocktake/internal/testkit/fake/microsoft"
	"github.com/stocktake/stocktake/scope"
)

func Example() {
	server := microsoft.Start(microsoft.Sample())
	defer server.Close()

	config, err := powerbi.Connector{}.Parse(server.PowerBIURL("mode=workspace"))
	if err != nil {
		log.Panic(err)
	}
	snapshot, err := connector.Capture(context.Background(), powerbi.Connector{}, config, scope.Only(scope.Place{"Board"}))
	if err != nil {
		log.Panic(err)
	}
	for item := range snapshot.Items(nil) {
		fmt.Println(item.Kind, item.Attributes.Get(catalog.AttrDisplayName))
	}
	// Output:
	// workspace Board
	// report Quarter
	// semantic_model Traffic
}
