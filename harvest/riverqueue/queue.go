package riverqueue

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/dispatch"
	"github.com/stocktake/stocktake/internal/harvesting"
)

// A Queue is a [harvest.Queue] shared by every process that opens it on one database.
type Queue struct {
	client    *Client
	name      string
	harvester *harvest.Harvester
}

var _ harvest.Queue = (*Queue)(nil)

// New prepares River's tables in db, which stays the caller's, and returns the queue of one
// catalogue. For many, use a [Client].
func New(ctx context.Context, db *sql.DB, h *harvest.Harvester, options Options) (*Queue, error) {
	options.Logger = cmp.Or(options.Logger, h.Catalog().Logger())
	client, err := newClient(ctx, db, options, dispatch.Poll)
	if err != nil {
		return nil, err
	}
	return client.For("", h), nil
}

// Start implements [harvest.Queue].
func (q *Queue) Start(ctx context.Context, code string, options harvest.SyncOptions) (harvest.Run, error) {
	// A worker that is not run only stores the order, and wakes the queues that are, which offer it.
	return harvest.NewWorker(q.harvester, harvest.WorkerOptions{}).Start(ctx, code, options)
}

// Run implements [harvest.Queue].
func (q *Queue) Run(ctx context.Context) error {
	orders := harvesting.Of(q.harvester).Orders
	served, err := q.client.serve(q.name, func(run catalog.Serial) {
		if work := orders.Claim(run); work != nil {
			work(ctx)
		}
	})
	if err != nil {
		return err
	}
	used, err := q.client.use(ctx)
	if err != nil {
		served()
		return err
	}
	q.client.dispatcher.Serve(ctx, orders, q.offer)
	served()
	used()
	return nil
}

func (q *Queue) offer(ctx context.Context, queued []catalog.Serial) error {
	for _, run := range queued {
		if _, err := q.client.river.Insert(ctx, runJob{Catalogue: q.name, Run: run}, nil); err != nil {
			return err
		}
	}
	return nil
}
