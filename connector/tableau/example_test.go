package tableau_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/tableau"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/tableau"
	"github.com/stocktake/stocktake/scope"
)

func Example() {
	// A real site is tableau://TOKEN_NAME:SECRET@10ax.online.tableau.com/SITE.
	server := fake.Start(fake.Chain(&fake.Table{
		ID: "t1", Name: "orders", FullName: "[sales].[orders]", ConnectionType: "postgres", Host: "db1", Database: "shop",
	}, "total"))
	defer server.Close()

	config, err := tableau.Connector{}.Parse(server.URL())
	if err != nil {
		log.Panic(err)
	}
	snapshot, err := connector.Capture(context.Background(), tableau.Connector{}, config, scope.Filter{})
	if err != nil {
		log.Panic(err)
	}
	for item := range snapshot.Items(nil) {
		for _, flow := range item.References {
			fmt.Println(item.Place, "reads", scope.Place(flow.From.Path), flow.Columns)
		}
	}
	// Output:
	// Finance.Orders-datasource reads sales.orders [{total Amount}]
	// Finance.Revenue-workbook.Orders-datasource reads Finance.Orders-datasource [{Amount Amount}]
	// Finance.Revenue-workbook.Overview reads Finance.Revenue-workbook.Trend []
	// Finance.Revenue-workbook.Trend reads Finance.Revenue-workbook.Orders-datasource [{Amount Amount}]
}
