package parallel_test

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/stocktake/stocktake/internal/parallel"
)

func ExampleEach() {
	var sum atomic.Int64
	err := parallel.Each(context.Background(), []int64{1, 2, 3}, func(n int64) { sum.Add(n) })
	fmt.Println(sum.Load(), err)
	// Output: 6 <nil>
}
