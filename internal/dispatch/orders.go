// Package dispatch starts the runs of catalogues when they are due.
package dispatch

import (
	"context"

	"github.com/stocktake/stocktake/catalog/model"
)

// Orders are the syncs that one catalogue was asked to run in the background.
type Orders struct {
	// Due queues what is due, and returns all runs that wait for Work.
	Due func(ctx context.Context) ([]model.Serial, error)
	// Work runs a queued run to its end, unless another process has taken it.
	Work func(ctx context.Context, run model.Serial) (worked bool, err error)
}
