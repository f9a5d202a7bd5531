package check_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/internal/check"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/replay"
	"github.com/stocktake/stocktake/lineage/sqlparse"
)

func ExamplePlay() {
	ctx := context.Background()
	c := catalog.New(memstore.New(), catalog.Options{})
	_, err := c.Put(ctx,
		catalog.AssetSpec{Key: catalog.Key{"db", "shop"}, Kind: catalog.KindDatabase},
		catalog.AssetSpec{Key: catalog.Key{"db", "shop", "orders"}, Kind: catalog.KindTable},
		catalog.AssetSpec{Key: catalog.Key{"db", "shop", "orders", "total"}, Kind: catalog.KindColumn})
	if err != nil {
		log.Fatal(err)
	}
	file := replay.NewFile("1.sql", []byte("ALTER TABLE orders RENAME COLUMN total TO amount"), replay.FolderOptions{})
	err = (*engine.Core)(c).View(ctx, func(v *engine.View) error {
		outcome, err := check.Play(ctx, v, check.Input{System: "db", Dialect: sqlparse.MySQL, Files: []*replay.File{file}})
		for i := 0; err == nil && i < len(outcome.Changes); i++ {
			fmt.Println(outcome.Changes[i].File, outcome.Changes[i].Op, outcome.Changes[i].Key)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: 1.sql rename db.shop.orders.amount
}
