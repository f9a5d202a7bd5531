package tally_test

import (
	"fmt"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/tally"
)

func ExampleTally_Keep() {
	var tagged, owned tally.Tally
	tagged.Raise(model.RecordID(3), 1)
	tagged.Raise(model.RecordID(9), 1)
	owned.Raise(model.RecordID(3), 1)
	tagged.Keep(owned)
	fmt.Println(tagged.Has(model.RecordID(3)), tagged.Has(model.RecordID(9)), len(tagged.IDs()))
	// Output: true false 1
}
