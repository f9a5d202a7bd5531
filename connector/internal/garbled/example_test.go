package garbled_test

import (
	"fmt"

	"github.com/stocktake/stocktake/connector/internal/garbled"
)

func ExampleMend() {
	for _, name := range []string{"café", "caf\xe9", "caf\xe8"} {
		mended := garbled.Mend(name)
		fmt.Printf("%+q %t\n", mended, garbled.Mended(mended))
	}
	// Output:
	// "caf\u00e9" false
	// "caf\ufffdE9" true
	// "caf\ufffdE8" true
}
