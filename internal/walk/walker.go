package walk

import (
	"cmp"
	"context"
	"math"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
)

// A walker follows mentions by their ids alone, a query for each level, and reads the assets that
// it reached all at once. Few links end at a deleted asset: when one did, it walks again without it.
type walker struct {
	*routes
	options Options
	gone    map[model.ID]bool

	links engine.LinkSet
	hops  []hop // one for each link
	// hidden has the indirect edges that were passed by.
	hidden map[engine.Edge]bool
	// cut is set if there was more to follow past the most assets.
	cut bool
}

// A hop says at what depths, negative upstream, a walk met an edge: first of all, and first for
// another reason than that its far end reads a column's table and says nothing about columns.
type hop struct{ first, firm int }

func (r *routes) walk(ctx context.Context, start engine.Found, options Options) (_ *Trace, err error) {
	first := []model.ID{start.ID}
	if start.ID == start.Record.ID && !start.Kind.Tabular() {
		if first, err = r.RecordsIn(ctx, start); err != nil {
			return nil, err
		}
	}
	options.MaxAssets = cmp.Or(options.MaxAssets, math.MaxInt)
	for gone := map[model.ID]bool{}; ; {
		w := &walker{routes: r, options: options, gone: gone, hidden: map[engine.Edge]bool{}}
		for _, way := range []direction{up, down} {
			if way == up && options.Up || way == down && options.Down {
				if err := w.spread(ctx, first, way); err != nil {
					return nil, err
				}
			}
		}
		links, loaded, err := w.links.Links(ctx, r.View)
		if err != nil {
			return nil, err
		}
		known := len(gone)
		for i := range links {
			if links[i].From == nil {
				gone[links[i].FromID] = true
			}
			if links[i].To == nil {
				gone[links[i].ToID] = true
			}
		}
		if len(gone) == known {
			return w.trace(start, links, loaded), nil
		}
	}
}

// spread goes one way, a level at a time, and leaves each asset once, so cycles end.
func (w *walker) spread(ctx context.Context, frontier []model.ID, way direction) error {
	leftAt := make(map[model.ID]int, len(frontier))
	for _, id := range frontier {
		leftAt[id] = 1
	}
	sign, starts := int(way), len(leftAt)
	for depth := 1; len(frontier) > 0 && (w.options.Depth == 0 || depth <= w.options.Depth); depth++ {
		if len(leftAt)-starts > w.options.MaxAssets {
			w.cut = true
			break
		}
		mentions, err := w.leaving(ctx, frontier, way)
		if err != nil {
			return err
		}
		frontier = nil
		at := func(id model.ID) bool { return leftAt[id] == depth }
		w.follow(mentions, at, way, func(m *store.Mention, edge engine.Edge, onward model.ID, coarse bool) {
			// A table whose columns feed each other, as measures do, is not its own neighbour.
			if edge.From == edge.To || w.gone[edge.From] || w.gone[edge.To] {
				return
			}
			i := w.links.Add(m, edge)
			if i == len(w.hops) {
				w.hops = append(w.hops, hop{first: sign * depth})
			}
			if !coarse && w.hops[i].firm == 0 {
				w.hops[i].firm = sign * depth
			}
			if onward != 0 && leftAt[onward] == 0 {
				leftAt[onward], frontier = depth+1, append(frontier, onward)
			}
		})
	}
	return nil
}

// follow calls take with each edge that leaves the assets that the walk is at, and where the walk
// goes on from, if anywhere.
func (w *walker) follow(
	mentions []*store.Mention, at func(model.ID) bool, way direction,
	take func(m *store.Mention, edge engine.Edge, onward model.ID, coarse bool),
) {
	// Between tables, a link drawn between columns counts too, with all who claim it.
	drawn := map[engine.Edge]bool{}
	for _, m := range mentions {
		if m.From.Asset != m.From.Asset.Record() {
			drawn[engine.Edge{From: m.From.Asset, To: m.To.Asset, Relation: m.Relation}] = true
		}
	}
	var silent []*store.Mention
	for _, m := range mentions {
		own := true
		for edge := range engine.Edges(m) {
			near, far := edge.From, edge.To
			if way == up {
				near, far = far, near
			}
			switch {
			case (own || drawn[edge]) && at(near.Record()):
				take(m, edge, far.Record(), false)
			case near != near.Record() && at(near) && (!edge.Indirect || w.options.Indirect):
				take(m, edge, far, false)
			case edge.Indirect && way == down && at(near):
				w.hidden[edge] = true
			case own && way == down && len(m.Reference.Columns) == 0 && near == near.Record() && far == far.Record():
				silent = append(silent, m)
			}
			own = false
		}
	}
	if len(silent) == 0 {
		return
	}
	// These read a column's table and say nothing about columns, as a dashboard or a job does, so the
	// walk ends at them.
	precise := map[[2]model.ID]bool{}
	for _, m := range mentions {
		if len(m.Reference.Columns) > 0 {
			precise[[2]model.ID{m.From.Asset, m.Owner}], precise[[2]model.ID{m.From.Asset, m.To.Asset}] = true, true
		}
	}
	for _, m := range silent {
		edge := engine.Edge{From: m.From.Asset, To: m.To.Asset, Relation: m.Relation}
		if !precise[[2]model.ID{edge.From, edge.To}] || edge.To == m.Owner {
			take(m, edge, 0, true)
		}
	}
}
