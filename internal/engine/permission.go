package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/stocktake/stocktake/catalog/model"
)

// Rights returns what the actor of ctx may do.
func (v *View) Rights(ctx context.Context) (model.Rights, error) {
	actor, checked := v.checked(ctx)
	if !checked {
		return model.AllRights(), nil
	}
	if v.rights == nil || v.rightsOf != actor {
		rights, err := v.authorizer.Rights(ctx, v.Whole(), actor)
		if err != nil {
			return nil, err
		}
		v.rights, v.rightsOf = rights, actor
	}
	return v.rights, nil
}

// checked returns the actor of ctx, and whether their rights are limited.
func (v *View) checked(ctx context.Context) (model.Actor, bool) {
	p, named := model.PrincipalOf(ctx)
	return p.Actor, named && !p.Trusted && v.authorizer != nil
}

// Require fails with a [*DeniedError] unless the actor of ctx holds the permissions everywhere.
func (v *View) Require(ctx context.Context, permissions ...model.Permission) error {
	return v.RequireOver(ctx, nil, permissions...)
}

// RequireOver is Require for the branch at key.
func (v *View) RequireOver(ctx context.Context, key model.Key, permissions ...model.Permission) error {
	actor, checked := v.checked(ctx)
	if !checked {
		return nil
	}
	rights, err := v.Rights(ctx)
	for _, p := range permissions {
		if err == nil && !rights.Allows(p, key) {
			if sight := Sight(rights[model.ViewAssets]); len(sight) > 0 {
				key = sight.Conceal(key) // it may be where a rename has taken what the actor named
			}
			err = &model.DeniedError{Actor: actor, Permission: p, Key: key}
		}
	}
	return err
}

// RequireSomewhere is Require for a permission that need be held over one branch only. It
// comes before any look-up, so that an actor without it learns nothing.
func (v *View) RequireSomewhere(ctx context.Context, p model.Permission) error {
	if _, checked := v.checked(ctx); !checked {
		return nil
	}
	rights, err := v.Rights(ctx)
	if err != nil || len(rights[p]) > 0 {
		return err
	}
	return v.Require(ctx, p)
}

// LookupFor is Lookup for an actor who needs a permission over the asset.
func (v *View) LookupFor(ctx context.Context, key model.Key, p model.Permission) (Found, error) {
	if err := v.RequireSomewhere(ctx, p); err != nil {
		return Found{}, err
	}
	found, err := v.Lookup(ctx, key)
	if errors.Is(err, model.ErrNotFound) { // what is hidden is refused alike, whether or not it exists
		if sight, _ := v.Sight(ctx); !sight.Sees(key) {
			err = cmp.Or(v.RequireOver(ctx, key, p), err)
		}
	}
	if err != nil {
		return Found{}, err
	}
	return found, v.RequireOver(ctx, found.Key, p)
}
