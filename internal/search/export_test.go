package search

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
)

// Everything scores every asset, with no help from the index.
func Everything(ctx context.Context, c *engine.Core, text string, opts Options) (ids []model.ID, err error) {
	query, err := parseSearch(strings.TrimSpace(text))
	if err != nil {
		return nil, err
	}
	var hits []ranked
	err = c.View(ctx, func(v *engine.View) error {
		all, err := v.Records(ctx, store.RecordQuery{})
		if err != nil {
			return err
		}
		var ids []model.ID
		for _, rec := range all {
			ids = append(ids, rec.ID)
		}
		score := func(r *store.Record, key model.Key) error {
			query.newScorer().scoreRecord(r, key, func(n *store.Node, score int) {
				if engine.Listed(n, opts.Kind, opts.Status) && opts.Under.Contains(r.KeyOf(n, key)) {
					hits = append(hits, ranked{score: score, id: n.ID})
				}
			})
			return nil
		}
		if err := v.Each(ctx, ids, score); err != nil || len(hits) > 0 {
			return err
		}
		if forgiven, err := query.forgive(ctx, v); !forgiven {
			return err
		}
		return v.Each(ctx, ids, score)
	})
	slices.SortFunc(hits, func(a, b ranked) int { return cmp.Or(b.score-a.score, cmp.Compare(a.id, b.id)) })
	for _, hit := range hits {
		if opts.Limit == 0 || len(ids) < opts.Limit {
			ids = append(ids, hit.id)
		}
	}
	return ids, err
}
