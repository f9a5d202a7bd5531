package tableau_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/tableau"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/tableau"
)

func Example() {
	server := fake.Start(fake.Chain(&fake.Table{
		ID: "t1", Name: "ORDERS", FullName: "[SALES].[ORDERS]",
		ConnectionType: "snowflake", Host: "acme-x1.snowflakecomputing.com", Database: "SHOP",
	}, "TOTAL"))
	defer server.Close()

	config, err := tableau.Connector{}.Parse(server.URL())
	if err != nil {
		log.Panic(err)
	}
	probe, err := connector.Test(context.Background(), tableau.Connector{}, config)
	fmt.Println(probe.Containers, err)
	// Output: [Finance] <nil>
}
