package index_test

import (
	"fmt"

	"github.com/stocktake/stocktake/internal/search/index"
)

func ExampleNameLabel() {
	fmt.Println(index.NameLabel("Orders") == index.NameLabel("ORDERS"))
	// Output: true
}
