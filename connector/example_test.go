package connector_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/scope"
)

func ExampleCapture() {
	connectors := connector.Set{memory{"orders": {Kind: catalog.KindTable}, "staff": {Kind: catalog.KindTable}}}
	c, config, err := connectors.Parse("memory:")
	if err != nil {
		log.Fatal(err)
	}
	snapshot, err := connector.Capture(context.Background(), c, config, scope.Only(scope.Place{"shop", "sales", "orders"}))
	if err != nil {
		log.Fatal(err)
	}
	for item := range snapshot.Items(nil) {
		fmt.Println(item.Kind, item.Place)
	}
	// Output:
	// database shop
	// schema shop.sales
	// table shop.sales.orders
}

func ExampleSecret() {
	config := connector.Config{Secrets: map[string]connector.Secret{"password": "p@ss"}}
	fmt.Println(config.Secrets, config.Scrub("cannot open db://u:p%40ss@host"))
	// Output: map[password:••••••••] cannot open db://u:••••••••@host
}

func ExampleDescription_Complete() {
	description := connector.Description{Settings: []connector.Setting{{Name: "host", Help: "where it is", Required: true}}}
	_, err := description.Complete(connector.Config{Settings: map[string]string{"hots": "db1"}})
	fmt.Println(err)
	// Output: unknown setting "hots" (there are: host); host is required (where it is)
}

func ExampleTest() {
	c := memory{"orders": {Kind: catalog.KindTable}}
	config, err := c.Parse("memory:")
	if err != nil {
		log.Fatal(err)
	}
	probe, err := connector.Test(context.Background(), c, config)
	fmt.Println(probe.Containers, probe.Warnings, err)
	// Output: [shop] [] <nil>
}
