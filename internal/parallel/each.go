package parallel

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

// Each visits the items on every processor, until ctx ends. It passes a panic on to its caller, where
// a server can recover from it.
func Each[T any](ctx context.Context, items []T, visit func(T)) error {
	var workers sync.WaitGroup
	var taken atomic.Int64
	var fault atomic.Pointer[string]
	for range min(runtime.GOMAXPROCS(0), len(items)) {
		workers.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					fault.Store(new(fmt.Sprint(cause)))
				}
			}()
			for n := int(taken.Add(1)); n <= len(items) && ctx.Err() == nil; n = int(taken.Add(1)) {
				visit(items[n-1])
			}
		})
	}
	workers.Wait()
	if cause := fault.Load(); cause != nil {
		panic(*cause)
	}
	return ctx.Err()
}
