package sets_test

import (
	"fmt"

	"github.com/stocktake/stocktake/internal/sets"
)

func ExampleUnion() {
	fmt.Println(sets.Union([]string{"pii", "gold"}, []string{"gold"}))
	// Output: [gold pii]
}
