package catalog

import (
	"cmp"
	"context"
	"slices"

	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/texts"
)

// Governed returns the kinds whose deletion needs approval.
func (c *Catalog) Governed(ctx context.Context) (kinds []Kind, err error) {
	err = c.engine().Read(ctx, ViewAssets, func(v *engine.View) error {
		kinds, _, err = engine.GovernedKinds.Get(ctx, v, "all")
		return err
	})
	return kinds, err
}

// Govern sets the kinds whose deletion needs approval, whether a policy, a clear or a person
// asks for it. What lies inside such an asset waits with it. See [Version] for read, which is
// [VersionOf] what [Catalog.Governed] returned.
func (c *Catalog) Govern(ctx context.Context, kinds []Kind, read ...Version) error {
	return c.engine().Write(ctx, ManageAccess, func(tx *engine.Tx) error {
		before, _, err := engine.GovernedKinds.Get(ctx, tx, "all")
		if err = cmp.Or(err, VersionOf(before).Check("the kinds that need approval", read)); err != nil {
			return err
		}
		for _, kind := range kinds {
			if kind == "" {
				return Errorf(ErrInvalid, "a kind is empty")
			}
			if err := tx.CheckKind(ctx, kind); err != nil {
				return err
			}
		}
		tx.Audit("deletion.govern", "", texts.List(kinds))
		return engine.GovernedKinds.Put(tx, "all", slices.Compact(slices.Sorted(slices.Values(kinds))))
	})
}

// Requests returns the requests to delete that wait for a decision, the oldest first.
func (c *Catalog) Requests(ctx context.Context) ([]Request, error) {
	return reading(ctx, c, func(v *engine.View) ([]Request, error) { return v.OpenRequests(ctx) })
}

// RequestDeletion asks for the asset at key to be deleted, with all that it holds. Whoever may
// curate it can ask; the reason may be empty. It fails with [ErrConflict] if a request covers it already.
func (c *Catalog) RequestDeletion(ctx context.Context, key Key, reason string) (request Request, err error) {
	err = c.engine().Update(ctx, func(tx *engine.Tx) error {
		request, err = tx.RequestDeletion(ctx, key, reason)
		return err
	})
	return request, err
}

// DeletionStatus returns the request that covers the asset at key, if any, and what the actor of ctx
// may do to delete it.
func (c *Catalog) DeletionStatus(ctx context.Context, key Key) (DeletionStatus, error) {
	return reading(ctx, c, func(v *engine.View) (DeletionStatus, error) { return v.DeletionStatus(ctx, key) })
}

// ApproveDeletion deletes what a request covers, sparing whatever has returned since. Whoever raised
// it is refused, with [ErrDenied], while the [Roster] has somebody else who could approve it.
func (c *Catalog) ApproveDeletion(ctx context.Context, id Serial) (done Deletion, err error) {
	err = c.engine().Update(ctx, func(tx *engine.Tx) error {
		done, err = tx.ApproveDeletion(ctx, id)
		return err
	})
	return done, err
}

// RejectDeletion closes a request. Its assets stay, held, so that no sync asks again.
// Whoever asked with [Catalog.RequestDeletion] can withdraw the request this way, and nothing is held.
func (c *Catalog) RejectDeletion(ctx context.Context, id Serial) error {
	return c.engine().Update(ctx, func(tx *engine.Tx) error { return tx.RejectDeletion(ctx, id) })
}
