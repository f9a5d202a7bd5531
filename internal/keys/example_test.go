package keys_test

import (
	"fmt"

	"github.com/stocktake/stocktake/internal/keys"
)

func ExamplePrimary() {
	fmt.Println(keys.Primary([]string{"order_id", "line no"}))
	// Output: order_id, "line no"
}

func ExampleUnique() {
	fmt.Println(keys.Unique([][]string{{"shop", "code"}, {"email"}, {"email"}}))
	// Output: (email), (shop, code)
}
