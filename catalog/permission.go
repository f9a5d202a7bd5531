package catalog

import (
	"context"

	"github.com/stocktake/stocktake/internal/engine"
)

// An Authorizer says what an actor may do; package access has one. It is asked only about an
// actor that a context names: a call with none is the program's own, and may do anything. in is the
// transaction that the call is made in.
type Authorizer interface {
	Rights(ctx context.Context, in Reader, actor Actor) (Rights, error)
}

// A Roster is an [Authorizer] that can list its actors. Without one, the catalogue cannot know that
// somebody else could approve a request, and lets whoever raised it do so.
type Roster interface {
	Authorizer
	Actors(ctx context.Context, in Reader) ([]Actor, error)
}

// Rights returns what the actor of ctx may do.
func (c *Catalog) Rights(ctx context.Context) (rights Rights, err error) {
	err = c.engine().View(ctx, func(v *engine.View) error {
		rights, err = v.Rights(ctx)
		return err
	})
	return rights, err
}

// Require fails with a [*DeniedError] unless the actor of ctx holds the permissions everywhere.
func (c *Catalog) Require(ctx context.Context, permissions ...Permission) error {
	return c.engine().View(ctx, func(v *engine.View) error { return v.Require(ctx, permissions...) })
}
