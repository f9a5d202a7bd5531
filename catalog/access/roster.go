package access

import (
	"context"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/engine"
)

var _ catalog.Roster = Authorizer{}

// Actors returns the users who are switched on.
func (Authorizer) Actors(ctx context.Context, in catalog.Reader) (actors []catalog.Actor, err error) {
	all, err := users.All(ctx, engine.ViewOf(in))
	for _, user := range all {
		if !user.Disabled {
			actors = append(actors, catalog.Actor(user.Name))
		}
	}
	return actors, err
}
