package walk

import (
	"context"
	"time"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
)

// Options bounds a walk.
type Options struct {
	Up, Down bool
	// Depth and MaxAssets are no limit if zero.
	Depth, MaxAssets int
	// Indirect also follows a column into what it only filters, joins or groups.
	Indirect bool
}

// A Trace is what a walk reached, nearest first.
type Trace struct {
	Stops     []Stop
	Links     []model.Link
	Truncated bool
	// Hidden counts the links that were left out for being indirect.
	Hidden int
}

// A Stop is an asset in a [Trace]. It converts to the public one.
type Stop struct {
	ID           model.ID
	Key          model.Key
	Kind         model.Kind
	Status       model.Status
	MissingSince time.Time
	Depth        int
	Hidden       bool
}

func stopAt(n *store.Node, key model.Key, depth int) Stop {
	return Stop{ID: n.ID, Key: key, Kind: n.Kind, Status: n.Status, MissingSince: n.MissingSince(), Depth: depth}
}

// From follows the links by which data moves: between columns if start is a column, and otherwise
// between tables, from everything in it.
func From(ctx context.Context, v *engine.View, start engine.Found, options Options) (*Trace, error) {
	r, err := newRoutes(ctx, v)
	if err != nil {
		return nil, err
	}
	return r.walk(ctx, start, options)
}

// A direction is the sign of the depths that a walk reaches.
type direction int

const (
	up   direction = -1
	down direction = 1
)
