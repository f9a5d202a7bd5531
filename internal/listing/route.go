package listing

import (
	"context"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/filter"
	"github.com/stocktake/stocktake/internal/tally"
)

// A route is the records that a selection may keep something of, and the way down to them.
type route struct {
	filter.Plan
	// wanted has those records and their ancestors.
	wanted tally.Tally
	// through has the ancestors, each with some of its wanted children: at least those that are deleted.
	through map[model.ID][]model.ID
	// complete is set if it has them all, as it does for a few.
	complete bool
}

func (w *walker) plan(ctx context.Context, v *engine.View, thorough bool) error {
	from := &tally.Index{View: v.Whole()}
	r := &route{Plan: w.selection.Plan(ctx, from, thorough)}
	r.wanted = r.Either()
	r.through = from.AddAncestors(ctx, &r.wanted)
	placed := 0
	for _, children := range r.through {
		placed += len(children)
	}
	w.route, r.complete = r, placed == len(r.wanted.IDs())
	return from.Err
}

func (r *route) leadsThrough(id model.ID) bool { return r.through[id] != nil }

// children says what is worth reading in a record.
type children struct {
	// ids is nil if it is quicker to read them all.
	ids []model.ID
	// headsOnly is set if none of them has a field that may be kept.
	headsOnly bool
}

func (r *route) children(ctx context.Context, v *engine.View, parent model.ID) (_ children, err error) {
	const fewEnough = 1000
	ids, all := append([]model.ID{}, r.through[parent]...), 0
	if !r.complete {
		err = v.Postings(ctx, tally.ChildrenOf(parent), func(child model.ID, _ uint8) {
			all++
			if r.wanted.Has(child) {
				ids = append(ids, child)
			}
		})
	}
	wanted := children{ids: ids, headsOnly: !slices.ContainsFunc(ids, r.Fields.Has)}
	if !r.complete && len(ids) > fewEnough && 4*len(ids) > all {
		wanted.ids = nil
	}
	return wanted, err
}
