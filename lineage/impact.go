package lineage

import (
	"context"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/walk"
)

// An Effect says what becomes of an asset when another is dropped or changed.
type Effect = model.Effect

// The effects, the worst first.
const (
	Breaks = model.Breaks // it names the thing, or is a view, a routine or a report on something that breaks
	Stale  = model.Stale  // it is a table that something broken fills, or it reads such a table
	Refers = model.Refers // it has a foreign key to the thing, or only lists it, as a dbt source does
)

// Affected is an asset that a change to another reaches.
type Affected struct {
	catalog.Asset
	// Depth is how many links away it is, by its Path.
	Depth  int    `json:"depth"`
	Effect Effect `json:"effect" enum:"breaks,stale,refers"`
	// Path is the shortest that explains the effect, from what changes to the asset itself. Of one
	// with more than 32 keys, it has the first and the last 31.
	Path []catalog.Key `json:"path"`
	// Contacts says whom to tell: the owners that people gave it or, failing those, the
	// nearest thing that holds it; and failing those, its owner in dbt or at the source.
	Contacts []string `json:"contacts"`
}

// Through returns the key of what it uses, which is the step before it on its path.
func (a Affected) Through() catalog.Key { return a.Path[max(len(a.Path)-2, 0)] }

// ImpactOptions bounds [Graph.Impact]. The zero value goes as far as there are links.
type ImpactOptions struct {
	// Depth is the most links to follow in a row; zero means no limit.
	Depth int
}

// Impact lists what becomes of other assets if the one at key is dropped or changed, nearest first.
// For a column it also lists the columns that are derived from it. A reader whose columns are not
// known is taken to use them all. Of an asset that the actor may not view, it gives only the effect.
func (g *Graph) Impact(ctx context.Context, key catalog.Key, options ImpactOptions) (affected []Affected, err error) {
	err = g.core.Read(ctx, catalog.ViewAssets, func(v *engine.View) error {
		start, err := v.Lookup(ctx, key)
		if err != nil {
			return err
		}
		if err := v.RequireOver(ctx, start.Key, catalog.ViewAssets); err != nil {
			return err
		}
		if start, err = v.Whole().Find(ctx, start.ID); err != nil {
			return err
		}
		assessor, err := walk.NewAssessor(ctx, v.Whole())
		if err != nil {
			return err
		}
		impact, err := assessor.Impact(ctx, start, walk.ImpactOptions{Depth: options.Depth})
		for _, reached := range impact.Affected {
			affected = append(affected, Affected(reached))
		}
		return err
	})
	return affected, err
}
