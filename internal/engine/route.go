package engine

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/packed"
)

// A Route is what links are made from: a current mention without the names that it was written
// with, which are most of its size.
type Route struct {
	ID              model.Serial
	Owner, From, To model.ID
	Relation        model.Relation
	How             model.How
	Claimant, Alias string
	Pairs           []store.Pair
	// NamesColumns is set if the mention does, whether or not they exist.
	NamesColumns bool
	// Defines is set if the owner is the definition of the table at the other end.
	Defines bool
}

func current(m *store.Mention) bool {
	return !m.Retired && m.Relation != "" && m.From.Asset != 0 && m.To.Asset != 0
}

func routeOf(m *store.Mention) Route {
	return Route{
		ID: m.ID, Owner: m.Owner, From: m.From.Asset, To: m.To.Asset, Relation: m.Relation, How: howOf(m),
		Claimant: m.Claimant, Alias: aliasOf(m), Pairs: m.Pairs, NamesColumns: len(m.Reference.Columns) > 0,
		Defines: m.Reference.Defines,
	}
}

// Routes returns those that start in some records, or end in them, ordered by id. It reuses the memory of spare.
func (v *View) Routes(ctx context.Context, from, to []model.ID, spare []Route) (routes []Route, err error) {
	routes = spare[:0]
	reader, quick := v.Reader.(packed.Reader)
	if !quick {
		mentions, err := v.Mentions(ctx, store.MentionQuery{From: from, To: to})
		for _, m := range mentions {
			if current(m) {
				routes = append(routes, routeOf(m))
			}
		}
		return routes, err
	}
	err = reader.PackedMentions(ctx, from, to, func(data []byte) error {
		m, err := store.UnpackMention(data)
		if err == nil && current(m) {
			routes = append(routes, routeOf(m))
		}
		return err
	})
	slices.SortFunc(routes, func(a, b Route) int { return cmp.Compare(a.ID, b.ID) })
	return routes, err
}

// Edges yields the route's own edge, and then those of its columns.
func (r *Route) Edges() iter.Seq[Edge] {
	return edges(Edge{From: r.From, To: r.To, Relation: r.Relation}, r.Pairs)
}
