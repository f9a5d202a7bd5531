package lineage

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/walk"
)

// A Graph reads the lineage of a catalogue and manages its aliases. It is safe for
// concurrent use.
type Graph struct{ core *engine.Core }

// New returns the lineage of a catalogue.
func New(c *catalog.Catalog) *Graph { return &Graph{core: (*engine.Core)(c)} }

// A Direction is a way to walk.
type Direction string

// The directions.
const (
	Both Direction = ""
	Up   Direction = "up"   // to where the data comes from
	Down Direction = "down" // to where it goes
)

// DefaultMaxAssets is where a walk stops unless told otherwise.
const DefaultMaxAssets = 1_000_000

// WalkOptions bounds a walk. The zero value goes both ways, as far as there are links.
type WalkOptions struct {
	Direction Direction
	// Depth is the most links to follow in a row; zero means no limit.
	Depth int
	// MaxAssets ends the walk once it has reached so many.
	MaxAssets int
	// Indirect also follows a column into what it only filters, joins or groups.
	Indirect bool
}

// A Trace is the part of the graph that a walk reached.
type Trace struct {
	Start catalog.Key `json:"start"`
	// Stops has each asset once, nearest first; the start has depth zero.
	Stops []Stop         `json:"stops"`
	Links []catalog.Link `json:"links"`
	// Truncated is set if the walk ended at MaxAssets.
	Truncated bool `json:"truncated,omitempty"`
	// Hidden counts the links that a walk down from a column left out, since there a column only filters,
	// joins or groups. [Graph.Impact] follows those, as does a walk with Indirect.
	Hidden int `json:"hidden,omitempty"`
}

// A Stop is an asset in a [Trace].
type Stop struct {
	ID     catalog.ID     `json:"id"`
	Key    catalog.Key    `json:"key"`
	Kind   catalog.Kind   `json:"kind"`
	Status catalog.Status `json:"status"`
	// MissingSince is that of [catalog.Asset].
	MissingSince time.Time `json:"missing_since,omitzero"`
	// Depth is how many links from the start it lies, and negative upstream.
	Depth int `json:"depth"`
	// Hidden is set if the actor may not view the asset. Its key is then made up.
	Hidden bool `json:"hidden,omitempty"`
}

// Flag returns the word that sets the asset apart in a drawing, or "" if its source shows it.
func (s Stop) Flag() string {
	if s.Status == catalog.Present && s.MissingSince.IsZero() {
		return ""
	}
	return s.Status.Shown(s.MissingSince)
}

// Walk follows the links by which data moves, from the asset at key: between columns if it
// is a column, and otherwise between tables, starting from everything in it.
func (g *Graph) Walk(ctx context.Context, key catalog.Key, options WalkOptions) (trace *Trace, err error) {
	if options.Depth < 0 || options.MaxAssets < 0 || !slices.Contains([]Direction{Both, Up, Down}, options.Direction) {
		return nil, catalog.Errorf(catalog.ErrInvalid, "a walk goes up or down, and its depth is not negative")
	}
	err = g.core.Read(ctx, catalog.ViewAssets, func(v *engine.View) error {
		start, err := v.Lookup(ctx, key)
		if err != nil {
			return err
		}
		reached, err := walk.From(ctx, v.Whole(), start, walk.Options{
			Up: options.Direction != Down, Down: options.Direction != Up,
			Depth: options.Depth, MaxAssets: cmp.Or(options.MaxAssets, DefaultMaxAssets), Indirect: options.Indirect,
		})
		if err != nil {
			return err
		}
		trace = &Trace{
			Start: start.Key, Stops: make([]Stop, len(reached.Stops)), Links: reached.Links,
			Truncated: reached.Truncated, Hidden: reached.Hidden,
		}
		for i, stop := range reached.Stops {
			trace.Stops[i] = Stop(stop)
		}
		sight, err := v.Sight(ctx)
		trace.conceal(sight)
		return err
	})
	return trace, err
}
