package harvest

import (
	"context"
	"errors"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/scope"
)

// checkPatterns warns of the patterns that matched nothing. Only a run that read every container can tell.
func (r *runner) checkPatterns(ctx context.Context, v *engine.View, listing *catalog.Snapshot) error {
	partly := r.run.Resumes != 0 || r.limit != nil && len(r.limit) < len(listing.Root().Children())
	if partly || r.source.Passive() {
		return nil
	}
	filter := listing.Filter()
	if !r.readThrough.IsZero() {
		filter = r.readThrough
	}
	if filter.Seeks(nil) {
		if err := surveyCatalogue(ctx, v, r.source.System, filter); err != nil {
			return err
		}
	}
	for _, u := range filter.Unmatched(r.source.System, r.run.Unread) {
		// A saved reading no longer holds what was excluded from it.
		if !u.Exclude || r.sawExcluded {
			r.run.warn(u.String())
		}
	}
	return nil
}

// surveyCatalogue shows the filter what is catalogued, which the run may not have read.
func surveyCatalogue(ctx context.Context, v *engine.View, system string, filter scope.Filter) error {
	root, err := v.Lookup(ctx, catalog.Key{system})
	if errors.Is(err, catalog.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	places := map[catalog.ID]scope.Place{}
	return v.Descend(ctx, []catalog.ID{root.ID}, func(head *catalog.Record) bool {
		if head.Status == catalog.Deleted || head.Status == catalog.Referenced {
			return false
		}
		place := places[head.Parent].Child(head.Name)
		filter.Locate(place)
		if !head.Kind.Tabular() {
			places[head.ID] = place
		}
		return !head.Kind.Tabular()
	})
}
