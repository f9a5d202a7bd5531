package walk

import (
	"context"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
)

// Impact visits what a change to start could break, nearest first, with whom to tell. A depth of zero is no limit.
func Impact(
	ctx context.Context, v *engine.View, start engine.Found, depth int, visit func(_ model.Asset, depth int, contacts []string),
) error {
	r, err := newRoutes(ctx, v)
	if err != nil {
		return err
	}
	stops, _, err := r.downstream(ctx, start, depth, 0)
	if err != nil {
		return err
	}
	for page := range slices.Chunk(stops, engine.PageSize) {
		loaded, err := withAncestors(ctx, v, page)
		if err != nil {
			return err
		}
		for _, stop := range page {
			node := loaded.Node(stop.ID)
			visit(node.Asset(stop.Key), stop.Depth, contacts(loaded, node))
		}
	}
	return nil
}

// AddImpact gives each breaking change the keys of the nearest assets, at most limit, that it
// could break.
func AddImpact(ctx context.Context, v *engine.View, changes []model.Change, limit int) error {
	r, err := newRoutes(ctx, v)
	if err != nil {
		return err
	}
	r.down = map[model.ID][]*store.Mention{} // the walks overlap
	for i := range changes {
		line := &changes[i].Line
		if !line.Breaking || line.BreaksWriters != "" {
			continue
		}
		loaded, err := v.Peek(ctx, line.Asset)
		if err != nil {
			return err
		}
		node := loaded.Node(line.Asset)
		if node == nil {
			continue
		}
		start := engine.Found{Node: node, Record: loaded[node.ID.Record()], Key: v.Key(loaded, node.ID)}
		// Stops within the start, and the tables of columns, do not count, so the walk needs room for them.
		var stops []Stop
		for most, more := 2*limit+1, true; more && len(stops) < limit; most *= 8 {
			if stops, more, err = r.downstream(ctx, start, 0, most); err != nil {
				return err
			}
		}
		for _, stop := range stops[:min(len(stops), limit)] {
			line.Impact = append(line.Impact, stop.Key)
		}
	}
	return nil
}

func (r *routes) downstream(ctx context.Context, start engine.Found, depth, most int) (_ []Stop, truncated bool, _ error) {
	trace, err := r.walk(ctx, start, Options{Down: true, Depth: max(depth, 0), MaxAssets: most, Indirect: true, cautious: true})
	if err != nil {
		return nil, false, err
	}
	reached := map[model.ID]bool{}
	for _, link := range trace.Links {
		reached[link.ToID] = true
	}
	return slices.DeleteFunc(trace.Stops, func(s Stop) bool { return !reached[s.ID] || start.Key.Contains(s.Key) }), trace.Truncated, nil
}

func withAncestors(ctx context.Context, v *engine.View, stops []Stop) (engine.Loaded, error) {
	ids := make([]model.ID, len(stops))
	for i, stop := range stops {
		ids[i] = stop.ID
	}
	all := engine.Loaded{}
	for len(ids) > 0 {
		loaded, err := v.Peek(ctx, ids...)
		if err != nil {
			return nil, err
		}
		ids = nil
		for id, rec := range loaded {
			all[id] = rec
			if rec.Parent != 0 && all[rec.Parent] == nil && loaded[rec.Parent] == nil {
				ids = append(ids, rec.Parent)
			}
		}
	}
	return all, nil
}

func contacts(loaded engine.Loaded, asset *store.Node) []string {
	atSource := []string{}
	for node := asset; node != nil; node = loaded.Node(node.Parent) {
		if owners := node.Curation().Owners; len(owners) > 0 {
			return owners
		}
		if owner := node.Attributes().Get(model.AttrOwner); owner != "" && len(atSource) == 0 {
			atSource = []string{owner}
		}
	}
	return atSource
}
