package lineage

import (
	"context"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/walk"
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
		return walk.Impact(ctx, v, start, options.Depth, func(asset catalog.Asset, depth int, contacts []string) {
			affected = append(affected, Affected{Asset: asset, Depth: depth, Contacts: contacts})
		})
	})
	return affected, err
}
