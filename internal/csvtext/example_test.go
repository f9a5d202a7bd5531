package csvtext_test

import (
	"fmt"

	"github.com/stocktake/stocktake/internal/csvtext"
)

func ExampleSplit() {
	fmt.Printf("%q\n", csvtext.Split(`id;"net;total"`, ';'))
	// Output: ["id" "net;total"]
}
