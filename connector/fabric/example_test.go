package fabric_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/fabric"
	"github.com/stocktake/stocktake/internal/testkit/fake/microsoft"
	"github.com/stocktake/stocktake/scope"
)

func Example() {
	server := microsoft.Start(microsoft.Sample())
	defer server.Close()

	config, err := fabric.Connector{}.Parse(server.FabricURL(""))
	if err != nil {
		log.Panic(err)
	}
	snapshot, err := connector.Capture(context.Background(), fabric.Connector{}, config, scope.Only(scope.Place{"Lake", "bronze"}))
	if err != nil {
		log.Panic(err)
	}
	for item := range snapshot.Items(nil) {
		fmt.Println(item.Kind, item.Place, len(item.Fields))
	}
	// Output:
	// workspace Lake 0
	// lakehouse Lake.bronze 0
	// schema Lake.bronze.dbo 0
	// table Lake.bronze.dbo.events 2
}
