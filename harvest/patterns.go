package harvest

import (
	"context"
	"errors"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/scope"
)

// soundPatterns holds, for each source whose patterns drew no warning when they were last checked, its reach.
const soundPatterns = engine.Shelf[string]("patterns/")

// patternsHold reports whether a run can do without checking the patterns, which takes every name in the source.
func (r *runner) patternsHold(ctx context.Context, v *engine.View) (bool, error) {
	if len(r.source.Include)+len(r.source.Exclude) == 0 {
		return true, nil
	}
	reach, _, err := soundPatterns.Get(ctx, v, r.source.Code)
	return reach == r.source.reach(), err
}

// checkPatterns warns of the patterns that matched nothing. Only a run that read every container can tell.
func (r *runner) checkPatterns(ctx context.Context, tx *engine.Tx, listing *catalog.Snapshot) error {
	partly := r.run.Resumes != 0 || r.limit != nil && len(r.limit) < len(listing.Root().Children())
	if partly || r.recalled > 0 || r.source.Passive() {
		return nil
	}
	filter := listing.Filter()
	if !r.readThrough.IsZero() {
		filter = r.readThrough
	}
	if filter.Seeks(nil) {
		if err := surveyCatalogue(ctx, tx.View, r.source.System, filter); err != nil {
			return err
		}
	}
	unmatched := filter.Unmatched(r.source.System, r.run.Unread)
	for _, u := range unmatched {
		// A saved reading no longer holds what was excluded from it.
		if !u.Exclude || r.sawExcluded {
			r.run.warn(u.String())
		}
	}
	switch {
	case len(unmatched) > 0:
		soundPatterns.Remove(tx, r.source.Code)
	case !r.filter.IsZero() && len(r.options.Only) == 0 && r.sawExcluded:
		return soundPatterns.Put(tx, r.source.Code, r.source.reach())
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
