package stocktake_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/sqlitestore"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/sqlite"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/lineage"
)

// A SQLite database stands in for the source here, so that the example needs no server.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "stocktake")
	must(err)
	defer os.RemoveAll(dir)
	shop, err := sql.Open("sqlite", filepath.Join(dir, "shop.db"))
	must(err)
	defer shop.Close()
	_, err = shop.ExecContext(ctx, "CREATE TABLE orders (id int, total numeric); CREATE VIEW revenue AS SELECT sum(total) AS amount FROM orders")
	must(err)

	store, err := sqlitestore.Open(ctx, filepath.Join(dir, "stocktake.db"))
	must(err)
	defer store.Close()
	cat := catalog.New(store, catalog.Options{Resolver: lineage.Resolver{}})
	h := harvest.New(cat, harvest.Options{Connectors: connector.Set{sqlite.Connector{}}})
	_, err = h.PutSource(ctx, harvest.Spec{Code: "shop", URL: "sqlite:" + filepath.Join(dir, "shop.db")})
	must(err)
	_, err = h.Sync(ctx, "shop", harvest.SyncOptions{})
	must(err)

	affected, err := lineage.New(cat).Impact(ctx, catalog.Key{"shop", "main", "orders", "total"}, lineage.ImpactOptions{})
	must(err)
	for _, asset := range affected {
		fmt.Println(asset.Key, asset.Effect)
	}
	// Output:
	// shop.main.revenue breaks
	// shop.main.revenue.amount breaks
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
