package constraint_test

import (
	"fmt"

	"github.com/stocktake/stocktake/internal/constraint"
)

func Example() {
	written := constraint.Constraint{Kind: constraint.Check, Condition: "state IN ('new', 'paid')"}
	stored := constraint.Parse("orders_state_check: CHECK (state = ANY (ARRAY['new'::text, 'paid'::text]))")[0]
	fmt.Println(stored.Name, stored.Meaning(nil) == written.Meaning(nil))
	// Output: orders_state_check true
}

func ExampleFormatKeys() {
	fmt.Println(constraint.FormatKeys([][]string{{"shop", "line no"}, {"email"}, {"email"}}))
	// Output: (email), (shop, "line no")
}
