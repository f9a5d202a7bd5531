package engine

import (
	"context"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
)

// A Sight is the branches that an actor may view. The empty key among them is everywhere.
type Sight []model.Key

// Sight returns what the actor of ctx may view.
func (v *View) Sight(ctx context.Context) (Sight, error) {
	if _, checked := v.checked(ctx); !checked {
		return Sight{nil}, nil
	}
	rights, err := v.Whole().Rights(ctx)
	return rights[model.ViewAssets], err
}

// Sees reports whether the asset at a key may be viewed; with no key, whether all may.
func (s Sight) Sees(key model.Key) bool {
	return slices.ContainsFunc(s, func(branch model.Key) bool { return branch.Contains(key) })
}

// Knows is Sees that also takes in what a branch lies in, whose names are part of its key.
func (s Sight) Knows(key model.Key) bool {
	return slices.ContainsFunc(s, func(branch model.Key) bool { return branch.Contains(key) || key.Contains(branch) })
}

// Conceal returns the key, or one that only says that it is hidden.
func (s Sight) Conceal(key model.Key) model.Key {
	if s.Knows(key) {
		return key
	}
	return model.HiddenKey(0)
}

// ConcealAll is Conceal for a path, which it leaves as it is.
func (s Sight) ConcealAll(keys []model.Key) []model.Key {
	keys = slices.Clone(keys)
	for i, key := range keys {
		keys[i] = s.Conceal(key)
	}
	return keys
}

// Confined returns the view as the actor of ctx may see it, which is v itself for one who may view
// everything. In any other, what is hidden does not exist, and what a branch lies in has only its name and kind.
func (v *View) Confined(ctx context.Context) (*View, error) {
	sight, err := v.Sight(ctx)
	if err != nil || v.Whole() != v || sight.Sees(nil) {
		return v, err
	}
	confined := new(Core).newView(&confinedReader{v.Reader, v, sight})
	confined.authorizer, confined.rights, confined.rightsOf = v.authorizer, v.rights, v.rightsOf
	return confined, nil
}

// Whole returns the view that a confined one was made from, or else v. It is for what has to pass
// through hidden assets, as lineage does. Conceal whatever comes of it.
func (v *View) Whole() *View {
	if confined, is := v.Reader.(*confinedReader); is {
		return confined.whole
	}
	return v
}

// Branches returns those to which the view is confined, or nil.
func (v *View) Branches() Sight {
	if confined, is := v.Reader.(*confinedReader); is {
		return confined.sight
	}
	return nil
}

// LookupSeen is Lookup in a transaction, for an asset that the actor must be able to view.
func (tx *Tx) LookupSeen(ctx context.Context, key model.Key) (Found, error) {
	return tx.Seen(ctx, key, (*View).Lookup)
}

// Seen is LookupSeen for any way to look up.
func (tx *Tx) Seen(
	ctx context.Context, key model.Key, lookup func(*View, context.Context, model.Key) (Found, error),
) (Found, error) {
	if sight, err := tx.Sight(ctx); err != nil {
		return Found{}, err
	} else if len(sight) == 0 { // as for a program that only writes
		return lookup(tx.View, ctx, key)
	}
	confined, err := tx.Confined(ctx)
	if err != nil {
		return Found{}, err
	}
	found, err := lookup(confined, ctx, key)
	if err != nil || found.Node == nil || confined == tx.View {
		return found, err
	}
	return tx.Find(ctx, found.ID)
}
