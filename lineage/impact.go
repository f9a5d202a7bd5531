package lineage

import (
	"context"
	"slices"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
)

// Affected is an asset that lies downstream of another.
type Affected struct {
	catalog.Asset
	// Depth is how many links away it is.
	Depth int `json:"depth"`
	// Contacts says whom to tell: the owners that people gave it or, failing those, the
	// nearest thing that holds it; and failing those, its owner at the source.
	Contacts []string `json:"contacts"`
}

// ImpactOptions bounds [Graph.Impact]. The zero value goes as far as there are links.
type ImpactOptions struct {
	// Depth is the most links to follow in a row; zero means no limit.
	Depth int
}

// Impact lists what a change to the asset at key could break, nearest first. It errs on the
// side of caution: a column affects what it filters or joins, and every reader of its
// table whose columns are not known.
func (g *Graph) Impact(ctx context.Context, key catalog.Key, options ImpactOptions) (affected []Affected, err error) {
	err = g.core.Read(ctx, catalog.ViewAssets, func(v *engine.View) error {
		start, err := v.Lookup(ctx, key)
		if err != nil {
			return err
		}
		r, err := newRoutes(ctx, v)
		if err != nil {
			return err
		}
		stops, _, err := r.downstream(ctx, start, options.Depth, 0)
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
				affected = append(affected, Affected{Asset: node.Asset(stop.Key), Depth: stop.Depth, Contacts: contacts(loaded, node)})
			}
		}
		return nil
	})
	return affected, err
}

// AddImpact gives each breaking change the keys of the nearest assets, at most limit, that it
// could break.
func AddImpact(ctx context.Context, v *engine.View, changes []catalog.Change, limit int) error {
	r, err := newRoutes(ctx, v)
	if err != nil {
		return err
	}
	r.down = map[catalog.ID][]*catalog.Mention{} // the walks overlap
	for i := range changes {
		line := &changes[i].Line
		if !line.Breaking {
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
	trace, err := r.walk(ctx, start, WalkOptions{Direction: Down, Depth: max(depth, 0), MaxAssets: most, Indirect: true, cautious: true})
	if err != nil {
		return nil, false, err
	}
	reached := map[catalog.ID]bool{}
	for _, link := range trace.Links {
		reached[link.ToID] = true
	}
	return slices.DeleteFunc(trace.Stops, func(s Stop) bool { return !reached[s.ID] || start.Key.Contains(s.Key) }), trace.Truncated, nil
}

func withAncestors(ctx context.Context, v *engine.View, stops []Stop) (engine.Loaded, error) {
	ids := make([]catalog.ID, len(stops))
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
		if owner := node.Attributes().Get(catalog.AttrOwner); owner != "" && len(atSource) == 0 {
			atSource = []string{owner}
		}
	}
	return atSource
}
