package catalog_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
)

func ExampleCatalog_Put() {
	ctx := catalog.WithActor(context.Background(), "deploy")
	c, orders := catalog.New(memstore.New(), catalog.Options{}), catalog.Key{"kafka", "orders"}
	counts, err := c.Put(ctx,
		catalog.AssetSpec{Key: orders, Kind: catalog.KindTopic, Fields: []catalog.Field{{Name: "id"}}},
		catalog.AssetSpec{Key: catalog.Key{"apps", "billing"}, Kind: "service", Links: []catalog.LinkSpec{{From: orders}}},
	)
	if err != nil {
		log.Fatal(err)
	}
	topic, err := c.Get(ctx, orders)
	fmt.Println(counts.Added, counts.Linked, topic.PutBy, err)
	// Output: 5 1 [deploy] <nil>
}

func ExampleCatalog_Withdraw() {
	ctx, c := context.Background(), shop()
	orders := catalog.Key{"pg", "shop", "sales", "orders"}
	if _, err := c.Put(ctx, catalog.AssetSpec{Key: orders, Kind: catalog.KindTable, Fields: []catalog.Field{{Name: "planned"}}}); err != nil {
		log.Fatal(err)
	}
	// The column goes. The table stays, since its source shows it.
	done, err := c.Withdraw(ctx, orders)
	fmt.Println(done.Deleted, err)
	// Output: 1 <nil>
}

func ExampleCatalog_Watch() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	c := shop()
	changes := c.Watch(ctx, catalog.WatchOptions{}) // from now
	go func() { _, _ = c.Delete(ctx, catalog.Key{"pg", "shop", "sales", "clients"}) }()

	for change, err := range changes {
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Println(change.Op, change.Key) // keep change.Cursor, to carry on after a restart
		stop()
	}
	// Output: delete pg.shop.sales.clients
}
