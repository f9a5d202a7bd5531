package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
)

// requested is what a request covers, by how each asset stood when it was raised.
type requested struct {
	Absent, Present []model.ID
}

// The kinds whose deletion needs approval, and the requests for it.
const (
	GovernedKinds  = Shelf[[]model.Kind]("governed/")
	Requests       = Shelf[model.Request]("requests/")
	requestedIDs   = Shelf[requested]("requested/")
	maxRequestKeys = 1000
)

// screen takes out of a deletion what its actor may not delete and what needs approval, and
// raises one request for the latter.
func (d *deleter) screen(ctx context.Context, levels map[int][]model.ID) error {
	rights, err := d.Rights(ctx)
	if err != nil {
		return err
	}
	governed, _, err := GovernedKinds.Get(ctx, d, "all")
	if err != nil || len(governed) == 0 && rights.Allows(model.DeleteAssets, nil) && rights.Allows(model.DeleteHarvested, nil) {
		return err
	}
	pending, err := d.pending(ctx)
	if err != nil {
		return err
	}
	request := model.Request{By: d.Actor, At: d.Now, Reason: d.tombstone.Reason, Source: d.Source, Run: d.Run}
	var share requested
	waiting := map[model.ID]bool{}
	for _, depth := range slices.Sorted(maps.Keys(levels)) {
		err := d.Each(ctx, levels[depth], func(rec *store.Record, own model.Key) error {
			for node := range rec.Nodes() {
				if !d.isDoomed(node) {
					continue
				}
				key := rec.KeyOf(node, own)
				allowed := rights.Allows(model.DeleteAssets, key) || d.tombstone.Reason == reasonWithdrawn && d.ownedAlone(node)
				if !allowed || len(node.Claims) > 0 && !rights.Allows(model.DeleteHarvested, key) {
					d.kept[node.ID] = true
					d.done.Denied++
					d.left.Add(rec, own, node, "it is not yours to delete")
					continue
				}
				if !waiting[node.Parent] && !slices.Contains(governed, node.Kind) && !pending[node.ID] {
					continue
				}
				d.kept[node.ID], waiting[node.ID] = true, true
				d.done.Awaiting++
				d.left.Add(rec, own, node, "it waits for approval")
				if pending[node.ID] {
					continue
				}
				if _, absent := node.Absence(); absent {
					share.Absent = append(share.Absent, node.ID)
				} else {
					share.Present = append(share.Present, node.ID)
				}
				request.Assets++
				if (!waiting[node.Parent] || pending[node.Parent]) && len(request.Keys) < maxRequestKeys {
					request.Keys = append(request.Keys, key)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if request.Assets == 0 {
		return nil
	}
	request.ID = d.Next("requests")
	d.done.Request = request.ID
	if err := Requests.Put(d.Tx, request.ID.Sortable(), request); err != nil {
		return err
	}
	return requestedIDs.Put(d.Tx, request.ID.Sortable(), share)
}

// pending returns the assets that an open request still covers.
func (tx *Tx) pending(ctx context.Context) (map[model.ID]bool, error) {
	open, err := Requests.All(ctx, tx)
	pending := map[model.ID]bool{}
	for i := 0; i < len(open) && err == nil; i++ {
		_, err = tx.covered(ctx, open[i], func(_ *store.Record, n *store.Node, _ model.Key) error {
			pending[n.ID] = true
			return nil
		})
	}
	return pending, err
}

// covered calls visit with the assets of a request, and counts those that have returned since.
func (tx *Tx) covered(ctx context.Context, request model.Request, visit func(*store.Record, *store.Node, model.Key) error) (spared int, err error) {
	share, _, err := requestedIDs.Get(ctx, tx, request.ID.Sortable())
	if err != nil {
		return 0, err
	}
	slices.Sort(share.Absent)
	all := slices.Sorted(slices.Values(slices.Concat(share.Absent, share.Present)))
	err = tx.Each(ctx, recordsOf(all), func(rec *store.Record, key model.Key) error {
		for node := range rec.Nodes() {
			if _, asked := slices.BinarySearch(all, node.ID); !asked || node.Status == model.Deleted {
				continue
			}
			_, wasAbsent := slices.BinarySearch(share.Absent, node.ID)
			if absence, absent := node.Absence(); wasAbsent && (!absent || absence.Since.After(request.At)) {
				spared++
			} else if err := visit(rec, node, rec.KeyOf(node, key)); err != nil {
				return err
			}
		}
		return nil
	})
	return spared, err
}

// ApproveDeletion is Catalog.ApproveDeletion within a transaction.
func (tx *Tx) ApproveDeletion(ctx context.Context, id model.Serial) (model.Deletion, error) {
	var ids []model.ID
	request, spared, err := tx.decide(ctx, id, func(_ *store.Record, n *store.Node) { ids = append(ids, n.ID) })
	if err != nil {
		return model.Deletion{}, err
	}
	tx.Audit("deletion.approve", id.String(), fmt.Sprintf("asked for by %s; %d had returned and were spared", request.By, spared))
	done, err := tx.delete(ctx, ids, request.Reason, true)
	done.Spared = spared
	return done, err
}

// RejectDeletion is Catalog.RejectDeletion within a transaction.
func (tx *Tx) RejectDeletion(ctx context.Context, id model.Serial) error {
	request, _, err := tx.decide(ctx, id, func(rec *store.Record, n *store.Node) {
		if _, absent := n.Absence(); absent {
			addHold(n, model.HoldRejected)
			tx.Put(rec)
		}
	})
	tx.Audit("deletion.reject", id.String(), "asked for by "+string(request.By))
	return err
}

func (tx *Tx) decide(ctx context.Context, id model.Serial, visit func(*store.Record, *store.Node)) (request model.Request, spared int, err error) {
	if err := tx.RequireSomewhere(ctx, model.Approve); err != nil {
		return request, 0, err
	}
	request, found, err := Requests.Get(ctx, tx, id.Sortable())
	if err != nil {
		return request, 0, err
	}
	if !found {
		return request, 0, model.Errorf(model.ErrNotFound, "no open request to delete has the id %s", id)
	}
	spared, err = tx.covered(ctx, request, func(rec *store.Record, n *store.Node, key model.Key) error {
		visit(rec, n)
		return tx.RequireOver(ctx, key, model.Approve)
	})
	Requests.Remove(tx, id.Sortable())
	requestedIDs.Remove(tx, id.Sortable())
	return request, spared, err
}
