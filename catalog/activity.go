package catalog

import (
	"context"
	"iter"

	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/stream"
)

// ActivityOptions selects a part of the activity log. The zero value gives all.
type ActivityOptions struct {
	// Before is the id of the last line of the previous page.
	Before Serial
	// Limit is the most to list; zero means all.
	Limit int
}

// Activity yields the activity log, the newest first.
func (c *Catalog) Activity(ctx context.Context, options ActivityOptions) iter.Seq2[Activity, error] {
	return stream.Of(options.Limit, func(emit func(Activity) error) error {
		q := EntryQuery{Reverse: true, Limit: stream.Page(options.Limit, engine.PageSize)}
		if options.Before != 0 {
			q.After = options.Before.Sortable()
		}
		for {
			var page []engine.Shelved[Activity]
			err := c.engine().Read(ctx, OpenSources, func(v *engine.View) (err error) {
				page, err = engine.Activities.List(ctx, v, q)
				return err
			})
			for i := 0; i < len(page) && err == nil; i++ {
				q.After, err = page[i].Name, emit(page[i].Value)
			}
			if err != nil || len(page) < q.Limit {
				return err
			}
		}
	})
}
