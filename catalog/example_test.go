package catalog_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
)

func ExampleParseKey() {
	key, err := catalog.ParseKey(`pg.shop."sales.eu".orders`)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(key), key[2], key.Child("net total"))
	// Output: 4 sales.eu pg.shop."sales.eu".orders."net total"
}

func ExampleCatalog_List() {
	c := shop()
	for asset, err := range c.List(context.Background(), catalog.Key{"pg"}, catalog.ListOptions{Recursive: true, Kind: catalog.KindTable}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(asset.Key, asset.Status)
	}
	// Output:
	// pg.shop.sales.clients present
	// pg.shop.sales.orders present
}

func ExampleCatalog_Annotate() {
	ctx := catalog.WithActor(context.Background(), "steward")
	c, key := shop(), catalog.Key{"pg", "shop", "sales", "clients", "email"}
	if _, err := c.Annotate(ctx, key, catalog.Annotation{Tags: catalog.ListEdit{Add: []string{"pii"}}}); err != nil {
		log.Fatal(err)
	}
	history, err := c.History(ctx, key)
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range history {
		fmt.Printf("%s by %s %q\n", change.Op, change.Actor, change.New)
	}
	// Output:
	// add by system ""
	// annotate by steward "pii"
}

func ExampleCatalog_Restore() {
	ctx := context.Background()
	c, key := shop(), catalog.Key{"pg", "shop", "sales", "clients"}
	done, err := c.Delete(ctx, key)
	if err != nil {
		log.Fatal(err)
	}
	asset, err := c.Restore(ctx, key)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(done.Deleted, asset.Status)
	// Output: 3 present
}

func ExampleCatalog_Changes() {
	c := shop()
	var cursor catalog.Serial // a reader keeps this between calls
	for range 2 {
		for change, err := range c.Changes(context.Background(), catalog.ChangeOptions{After: cursor, Limit: 2}) {
			if err != nil {
				log.Fatal(err)
			}
			fmt.Println(change.Cursor, change.Op, change.Key)
			cursor = change.Checked().Cursor
		}
	}
	// Output:
	// 1 add pg
	// 2 add pg.shop
	// 3 add pg.shop.sales
	// 4 add pg.shop.sales.clients
}

func ExampleCatalog_Get() {
	ctx, c := context.Background(), shop()
	asset, err := c.Get(ctx, catalog.Key{"pg", "shop", "sales", "orders", "total"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(asset.Kind, asset.Status)

	_, err = c.Get(ctx, catalog.Key{"pg", "shop", "sales", "refunds"})
	fmt.Println(errors.Is(err, catalog.ErrNotFound))
	// Output:
	// column present
	// true
}

func ExampleCatalog_Links() {
	c, orders := shop(), catalog.Key{"pg", "shop", "sales", "orders"}
	for link, err := range c.Links(context.Background(), orders, catalog.LinkOptions{}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(link.From, link.Relation, link.To)
	}
	// Output:
	// pg.shop.sales.orders flows pg.shop.sales.revenue
	// pg.shop.sales.orders.total flows pg.shop.sales.revenue.amount
}

func ExampleCatalog_AddLink() {
	ctx := catalog.WithActor(context.Background(), "steward")
	sales := catalog.Key{"pg", "shop", "sales"}
	link, err := shop().AddLink(ctx, sales.Child("clients"), sales.Child("revenue"), catalog.Flows)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(link.From, link.To, link.Claimants)
	// Output: pg.shop.sales.clients pg.shop.sales.revenue [steward]
}

func ExampleCatalog_ClearGone() {
	ctx := context.Background()
	c, left := shop(), tables()
	delete(left, "clients")
	syncInto(c, "pg", snapshotOf(left))

	// The table and its two columns are marked missing, but only just.
	dryRun, err := c.ClearGone(ctx, catalog.ClearOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(dryRun.Cleared, "to clear,", dryRun.Recent, "too recent")

	done, err := c.ClearGone(ctx, catalog.ClearOptions{Days: new(0), Apply: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(done.Cleared, "cleared")
	// Output:
	// 0 to clear, 3 too recent
	// 3 cleared
}

func ExampleCatalog_Export() {
	ctx := context.Background()
	var backup bytes.Buffer
	if _, err := shop().Export(ctx, &backup); err != nil {
		log.Fatal(err)
	}

	restored := catalog.New(memstore.New(), catalog.Options{})
	if _, err := restored.Import(ctx, &backup); err != nil {
		log.Fatal(err)
	}
	asset, err := restored.Get(ctx, catalog.Key{"bi", "finance", "reports", "monthly"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(asset.Key, asset.Kind)
	// Output: bi.finance.reports.monthly report
}

func ExampleCatalog_History() {
	ctx := context.Background()
	c, renamed := shop(), tables()
	renamed["customers"] = renamed["clients"]
	delete(renamed, "clients")
	syncInto(c, "pg", snapshotOf(renamed))
	changes, err := c.History(ctx, catalog.Key{"pg", "shop", "sales", "customers", "email"})
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range changes {
		fmt.Println(change.Op, change.Key)
	}
	// Output:
	// add pg.shop.sales.clients.email
	// rename pg.shop.sales.customers
}

func ExampleCatalog_Govern() {
	ctx, c := context.Background(), shop()
	if err := c.Govern(ctx, []catalog.Kind{catalog.KindTable}); err != nil {
		log.Fatal(err)
	}
	asked, err := c.Delete(ctx, catalog.Key{"pg", "shop", "sales", "clients"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(asked.Deleted, "deleted,", asked.Awaiting, "waiting")

	done, err := c.ApproveDeletion(ctx, asked.Request)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(done.Deleted, "deleted")
	// Output:
	// 0 deleted, 3 waiting
	// 3 deleted
}

func ExampleCatalog_Configure() {
	settings, err := shop().Configure(context.Background(), func(s *catalog.Settings) { s.RetentionDays = 365 })
	fmt.Printf("%+v %v\n", settings, err)
	// Output: {GoneDays:30 RetentionDays:365 Automap:true} <nil>
}

func ExampleCatalog_ExtendModel() {
	ctx, c := context.Background(), shop()
	_, err := c.ExtendModel(ctx, catalog.Model{Relations: []catalog.RelationType{
		{Name: "archives", From: catalog.KindTable, To: catalog.KindTable},
	}})
	if err != nil {
		log.Fatal(err)
	}
	link, err := c.AddLink(ctx, catalog.Key{"pg", "shop", "sales", "orders"}, catalog.Key{"pg", "shop", "sales", "clients"}, "archives")
	fmt.Println(link.Relation, err)
	// Output: archives <nil>
}
