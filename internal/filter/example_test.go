package filter_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/filter"
)

func ExampleIsField() {
	ctx, c := context.Background(), catalog.New(memstore.New(), catalog.Options{})
	err := (*engine.Core)(c).View(ctx, func(v *engine.View) error {
		for _, name := range []string{"Tags", "row_count", "https"} {
			fmt.Println(filter.IsField(ctx, v, name))
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// true <nil>
	// true <nil>
	// false <nil>
}
