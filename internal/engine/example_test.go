package engine_test

import (
	"context"
	"fmt"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/internal/engine"
)

func ExampleShelf() {
	const colours = engine.Shelf[string]("colours/")
	ctx, core := context.Background(), (*engine.Core)(catalog.New(memstore.New(), catalog.Options{}))
	err := core.Update(ctx, func(tx *engine.Tx) error {
		if err := colours.Put(tx, "sky", "blue"); err != nil {
			return err
		}
		fmt.Println(colours.Get(ctx, tx, "sky"))
		return nil
	})
	fmt.Println(err)
	// Output:
	// blue true <nil>
	// <nil>
}
