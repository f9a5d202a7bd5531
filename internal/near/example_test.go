package near_test

import (
	"fmt"

	"github.com/stocktake/stocktake/internal/near"
)

func ExampleAdvice() {
	known := []string{"finance", "pii", "hr"}
	for _, typed := range []string{"Fianance", "pi", "ipi", "qa"} {
		fmt.Println(near.Advice(typed, known, "nothing is near"))
	}
	// Output:
	// did you mean finance?
	// did you mean pii?
	// did you mean pii?
	// nothing is near
}

func ExampleDistance() {
	fmt.Println(near.Distance("custoemr", "Customer"), near.Distance("kitten", "sitting"), near.Distance("", "né"))
	// Output: 1 3 2
}
