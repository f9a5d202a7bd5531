package lineage

import (
	"context"
	"slices"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/engine"
)

// routes reads the mentions by which data moves, for any number of walks in one view.
type routes struct {
	*engine.View
	model catalog.Model
	// down, unless nil, remembers those that leave each record downstream.
	down map[catalog.ID][]*catalog.Mention
}

func newRoutes(ctx context.Context, v *engine.View) (*routes, error) {
	model, err := v.Model(ctx)
	return &routes{View: v, model: model}, err
}

// leaving returns the mentions that lead one way from the records of some assets.
func (r *routes) leaving(ctx context.Context, assets []catalog.ID, direction Direction) ([]*catalog.Mention, error) {
	records := make([]catalog.ID, len(assets))
	for i, id := range assets {
		records[i] = id.Record()
	}
	switch {
	case direction == Up:
		return r.read(ctx, catalog.MentionQuery{To: records})
	case r.down == nil:
		return r.read(ctx, catalog.MentionQuery{From: records})
	}
	slices.Sort(records)
	var all []*catalog.Mention
	unknown := slices.DeleteFunc(slices.Compact(records), func(id catalog.ID) bool {
		mentions, known := r.down[id]
		all, r.down[id] = append(all, mentions...), mentions
		return known
	})
	if len(unknown) == 0 {
		return all, nil
	}
	fresh, err := r.read(ctx, catalog.MentionQuery{From: unknown})
	for _, m := range fresh {
		r.down[m.From.Asset.Record()] = append(r.down[m.From.Asset.Record()], m)
	}
	return append(all, fresh...), err
}

func (r *routes) read(ctx context.Context, q catalog.MentionQuery) ([]*catalog.Mention, error) {
	mentions, err := r.Mentions(ctx, q)
	return slices.DeleteFunc(mentions, func(m *catalog.Mention) bool {
		relation, _ := r.model.Relation(m.Relation)
		return !relation.Lineage || m.Retired || m.From.Asset == 0 || m.To.Asset == 0
	}), err
}
