package lineage_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/lineage"
	"github.com/stocktake/stocktake/scope"
)

func ExampleResolve() {
	estate := lineage.Estate{Systems: lineage.Dictionary{
		{Name: "prod", Tables: []scope.Place{{"shop", "sales", "orders"}}},
		{Name: "test", Tables: []scope.Place{{"shop", "sales", "orders"}}},
	}}
	name := catalog.Name{Connection: catalog.Connection{Alias: "DWH"}, Path: []string{"sales", "orders"}}
	found, err := lineage.Resolve(name, estate)
	fmt.Println(found.How, found.Candidates, err)

	estate.Aliases = []lineage.Alias{{Alias: "DWH", System: "prod"}}
	found, err = lineage.Resolve(name, estate)
	fmt.Println(found.How, found.Table, err)
	// Output:
	// unresolved [prod.shop.sales.orders test.shop.sales.orders] <nil>
	// alias prod.shop.sales.orders <nil>
}

func ExampleParseConnection() {
	c, err := lineage.ParseConnection("jdbc:postgresql://DB1:5432/shop?user=etl&password=secret")
	if err != nil {
		log.Fatal(err)
	}
	dictionary := lineage.Dictionary{{Name: "prod", Technology: "postgres", Addresses: []catalog.Connection{{Host: "db1"}}}}
	fmt.Println(c, dictionary.Match(c))
	// Output: postgres://db1:5432/shop [prod]
}

func ExampleGraph_Walk() {
	graph := lineage.New(shop())
	trace, err := graph.Walk(context.Background(), catalog.Key{"pg", "shop", "sales", "orders", "total"}, lineage.WalkOptions{Direction: lineage.Down})
	if err != nil {
		log.Fatal(err)
	}
	if err := trace.WriteText(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// pg.shop.sales.orders.total
	//   → pg.shop.sales.revenue.amount  (column)
	//     → bi.finance.reports.monthly.sales  (column, automap)
}

func ExampleGraph_Impact() {
	affected, err := lineage.New(shop()).Impact(context.Background(), catalog.Key{"pg", "shop", "sales", "orders"}, lineage.ImpactOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, asset := range affected {
		fmt.Println(asset.Depth, asset.Key)
	}
	// Output:
	// 1 pg.shop.sales.revenue
	// 2 bi.finance.reports.monthly
}

func ExampleGraph_Joins() {
	held := tables()
	orders := held["orders"]
	orders.Fields = append(orders.Fields, catalog.Field{Name: "client"})
	orders.References = []catalog.Reference{{
		To:       catalog.Name{Path: []string{"shop", "sales", "clients"}},
		Relation: catalog.References, Columns: []catalog.ColumnPair{{From: "client", To: "id"}},
	}}
	held["orders"] = orders
	c := shop()
	syncInto(c, "pg", snapshotOf(held))

	sales := catalog.Key{"pg", "shop", "sales"}
	joins, err := lineage.New(c).Joins(context.Background(), sales.Child("orders"), sales.Child("clients"), lineage.JoinOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(joins[0].SQL)
	// Output:
	// FROM sales.orders
	// JOIN sales.clients ON orders.client = clients.id
}

func ExampleGraph_SetAlias() {
	ctx := context.Background()
	graph := lineage.New(shop())
	unmapped, err := graph.Unmapped(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range unmapped {
		fmt.Println(row.Caller, row.Alias, row.Status, row.Suggestion)
		if _, err := graph.SetAlias(ctx, lineage.Alias{Alias: row.Alias, System: row.Suggestion[0]}); err != nil {
			log.Fatal(err)
		}
	}
	// Output: bi DWH automapped pg
}

func ExampleGraph_Unmapped() {
	unmapped, err := lineage.New(shop()).Unmapped(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, connection := range unmapped {
		fmt.Println(connection.Caller, connection.Alias, connection.Status, connection.Suggestion)
	}
	// Output: bi DWH automapped pg
}

func ExampleDictionary_Match() {
	dictionary := lineage.Dictionary{{Name: "shop", Technology: "postgres", Addresses: []catalog.Connection{{Host: "db.example.com"}}}}
	connection, err := lineage.ParseConnection("jdbc:postgresql://DB.example.com:5432/shop")
	fmt.Println(dictionary.Match(connection), err)
	// Output: [shop] <nil>
}
