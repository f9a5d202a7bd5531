package store

import (
	"cmp"
	"context"
)

// A TurnReporter is a [Store] that can tell who keeps writers waiting. A store need not be one.
type TurnReporter interface {
	// Turn returns at once, and takes no turn.
	Turn(ctx context.Context) (Turn, error)
}

// A Turn describes the Update that is under way. It is zero if there is none, or nothing is known of it.
type Turn struct {
	// Holder tells a person where to find it, as "process 4711 (stocktake)" does.
	Holder string
	// Paused is set if it has stopped working, and so may keep the turn for long.
	Paused bool
}

func (t Turn) String() string {
	if t.Paused {
		return t.Holder + ", which is paused: resume it or end it"
	}
	return cmp.Or(t.Holder, "another writer")
}
