package sheet_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/catalog/sheet"
)

// shop returns a catalogue with one table, whose description is Sales.
func shop(ctx context.Context) *catalog.Catalog {
	c, key := catalog.New(memstore.New(), catalog.Options{}), catalog.Key{"shop", "orders"}
	table := catalog.AssetSpec{Key: key, Kind: catalog.KindTable, Fields: []catalog.Field{{Name: "total"}}}
	if _, err := c.Put(ctx, table); err != nil {
		log.Fatal(err)
	}
	if _, err := c.Annotate(ctx, key, catalog.Annotation{Description: new("Sales")}); err != nil {
		log.Fatal(err)
	}
	return c
}

func Example() {
	ctx := context.Background()
	c, key := shop(ctx), catalog.Key{"shop", "orders"}
	var file strings.Builder
	if _, err := sheet.Export(ctx, c, &file, sheet.ExportOptions{Under: key}); err != nil {
		log.Fatal(err)
	}

	// One person edits the description in the sheet, while another adds an owner.
	edited := strings.Replace(file.String(), "Sales", "One row for each order", 1)
	if _, err := c.Annotate(ctx, key, catalog.Annotation{Owners: catalog.ListEdit{Add: []string{"finance"}}}); err != nil {
		log.Fatal(err)
	}

	if _, err := sheet.Import(ctx, c, strings.NewReader(edited), sheet.ImportOptions{}); err != nil {
		log.Fatal(err)
	}
	orders, err := c.Get(ctx, key)
	fmt.Println(orders.Description, orders.Owners, err)
	// Output: One row for each order [finance] <nil>
}

func ExampleImport_dryRun() {
	ctx := context.Background()
	byHand := "key;description;tags\nshop.orders;Orders;\nshop.orders.total;;money, eur\n"
	report, err := sheet.Import(ctx, shop(ctx), strings.NewReader(byHand), sheet.ImportOptions{DryRun: true})
	if err != nil {
		log.Fatal(err)
	}
	for _, line := range report.Lines {
		fmt.Printf("%s %s: %q to %q\n", line.Key, line.Field, line.Old, line.New)
	}
	// Output:
	// shop.orders description: "Sales" to "Orders"
	// shop.orders.total tags: "" to "eur, money"
}

func ExampleRefusedError() {
	ctx := context.Background()
	_, err := sheet.Import(ctx, shop(ctx), strings.NewReader("key,tags\nshop.orders.totl,money\n"), sheet.ImportOptions{})
	if refused, ok := errors.AsType[*sheet.RefusedError](err); ok {
		for _, problem := range refused.Problems {
			fmt.Println(problem)
		}
	}
	// Output: row 2, column key: no asset has the key shop.orders.totl: did you mean shop.orders.total?
}
