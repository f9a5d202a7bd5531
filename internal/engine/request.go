package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
)

const maxReason = 500

// RequestDeletion is Catalog.RequestDeletion within a transaction.
func (tx *Tx) RequestDeletion(ctx context.Context, key model.Key, reason string) (model.Request, error) {
	top, err := tx.LookupFor(ctx, key, model.Curate)
	if err != nil {
		return model.Request{}, err
	}
	if !utf8.ValidString(reason) || strings.ContainsRune(reason, 0) || utf8.RuneCountInString(reason) > maxReason {
		return model.Request{}, model.Errorf(model.ErrInvalid, "the reason is text of up to %d characters", maxReason)
	}
	covered, err := tx.requestsIn(ctx, top.Record)
	if err = cmp.Or(err, CheckDeletable(top)); err != nil {
		return model.Request{}, err
	}
	if earlier := covered[top.ID]; earlier != nil {
		return model.Request{}, model.Errorf(model.ErrConflict,
			"%s has asked already to delete %s, in request %s", earlier.By, top.Key, earlier.ID)
	}
	request := model.Request{
		By: tx.Actor, At: tx.Now, Asked: true, Keys: []model.Key{top.Key},
		Reason: cmp.Or(strings.Join(strings.Fields(reason), " "), "no reason given"),
	}
	var share requested
	err = tx.Within(ctx, top, func(n *store.Node) bool {
		if n.Status != model.Deleted && n.Status != model.Referenced {
			share.add(n)
			request.Assets++
		}
		return false
	})
	if err == nil {
		request, err = tx.raise(request, share)
	}
	if err != nil {
		return model.Request{}, err
	}
	tx.Audit("deletion.request", top.Key.String(), fmt.Sprintf("request %s: %s", request.ID, request.Reason))
	return request, tx.offer(ctx, &request)
}

// CheckDeletable fails for an asset that no person can delete.
func CheckDeletable(asset Found) error {
	if asset.Status == model.Referenced {
		return model.Errorf(model.ErrConflict, "%s is a placeholder: it goes by itself once no link names it", asset.Key)
	}
	return nil
}

// requestsIn returns the oldest open request that covers each asset of a record, where one does.
func (v *View) requestsIn(ctx context.Context, rec *store.Record) (map[model.ID]*model.Request, error) {
	open, err := Requests.All(ctx, v)
	if err != nil {
		return nil, err
	}
	covered := map[model.ID]*model.Request{}
	for _, request := range slices.Backward(open) {
		share, _, err := requestedIDs.Get(ctx, v, request.ID.Sortable())
		if err != nil {
			return nil, err
		}
		asked := map[model.ID]bool{} // and whether it was there then
		for i, id := range slices.Concat(share.Present, share.Absent) {
			if id.Record() == rec.ID {
				asked[id] = i < len(share.Present)
			}
		}
		for n := range rec.Nodes() {
			if present, named := asked[n.ID]; present || named && !returned(n, request) {
				covered[n.ID] = &request
			}
		}
	}
	return covered, nil
}

// DeletionStatus is Catalog.DeletionStatus within a transaction.
func (v *View) DeletionStatus(ctx context.Context, key model.Key) (status model.DeletionStatus, err error) {
	found, err := v.LookupAny(ctx, key)
	if err != nil || found.Status == model.Deleted || found.Status == model.Referenced {
		return status, err
	}
	rights, err := v.Rights(ctx)
	if err != nil {
		return status, err
	}
	covered, err := v.Whole().requestsIn(ctx, found.Record)
	if status.Request = covered[found.ID]; status.Request != nil {
		err = v.Whole().offer(ctx, status.Request)
		v.concealRequest(status.Request)
	} else {
		status.Fields = coveredFields(found, covered)
	}
	status.MayDelete = lacking(rights, found.Key, ToDelete(found.Node)) == ""
	status.MayAsk = status.Request == nil && rights.Allows(model.Curate, found.Key)
	return status, err
}

// coveredFields returns the keys of the topmost fields inside an asset that are covered.
func coveredFields(asset Found, covered map[model.ID]*model.Request) (keys []model.Key) {
	inside := map[model.ID]model.Key{asset.ID: asset.Key} // and not covered
	for n := range asset.Record.Nodes() {
		switch parent := inside[n.Parent]; {
		case parent == nil || n.Status == model.Deleted:
		case covered[n.ID] != nil:
			keys = append(keys, parent.Child(n.Name))
		default:
			inside[n.ID] = parent.Child(n.Name)
		}
	}
	return keys
}

// OpenRequests is Catalog.Requests within a transaction.
func (v *View) OpenRequests(ctx context.Context) ([]model.Request, error) {
	open, err := Requests.All(ctx, v)
	for i := 0; i < len(open) && err == nil; i++ {
		err = v.Whole().offer(ctx, &open[i])
		v.concealRequest(&open[i])
	}
	return slices.DeleteFunc(open, func(r model.Request) bool { return len(r.Keys) == 0 && v.Branches() != nil }), err
}

// concealRequest leaves a request only the keys that the view has.
func (v *View) concealRequest(r *model.Request) {
	if branches := v.Branches(); branches != nil {
		r.Keys = slices.DeleteFunc(r.Keys, func(key model.Key) bool { return !branches.Knows(key) })
	}
}

// ApproveDeletion is Catalog.ApproveDeletion within a transaction.
func (tx *Tx) ApproveDeletion(ctx context.Context, id model.Serial) (model.Deletion, error) {
	if err := tx.RequireSomewhere(ctx, model.Approve); err != nil {
		return model.Deletion{}, err
	}
	var ids []model.ID
	request, spared, err := tx.decide(ctx, id, tx.checkApproval, func(_ *store.Record, n *store.Node) {
		ids = append(ids, n.ID)
	})
	if err != nil {
		return model.Deletion{}, err
	}
	detail := describeRequest(request)
	if spared > 0 {
		detail += fmt.Sprintf("; %d had returned and were spared", spared)
	}
	tx.Audit("deletion.approve", nameSome(request.Keys), detail)
	done, err := tx.delete(ctx, ids, request.Reason, true)
	done.Spared = spared
	return done, err
}

// RejectDeletion is Catalog.RejectDeletion within a transaction.
func (tx *Tx) RejectDeletion(ctx context.Context, id model.Serial) error {
	// Whoever can ask may be taking back a request of their own.
	if tx.RequireSomewhere(ctx, model.Curate) != nil {
		if err := tx.RequireSomewhere(ctx, model.Approve); err != nil {
			return err
		}
	}
	var absent []Found
	request, _, err := tx.decide(ctx, id, tx.checkRejection, func(rec *store.Record, n *store.Node) {
		if _, is := n.Absence(); is {
			absent = append(absent, Found{Node: n, Record: rec})
		}
	})
	if err != nil {
		return err
	}
	if askedBy(request, tx.Actor) {
		tx.Audit("deletion.withdraw", nameSome(request.Keys), describeRequest(request))
		return nil
	}
	for _, asset := range absent {
		addHold(asset.Node, model.HoldRejected)
		tx.Put(asset.Record)
	}
	tx.Audit("deletion.reject", nameSome(request.Keys), describeRequest(request))
	return nil
}

// decide closes a request that passes a check, and visits what it covers.
func (tx *Tx) decide(
	ctx context.Context, id model.Serial,
	check func(context.Context, model.Request) error, visit func(*store.Record, *store.Node),
) (request model.Request, spared int, err error) {
	request, found, err := Requests.Get(ctx, tx, id.Sortable())
	if err == nil && !found {
		err = model.Errorf(model.ErrNotFound, "no open request to delete has the id %s", id)
	}
	if err == nil {
		err = check(ctx, request)
	}
	if err != nil {
		return request, 0, err
	}
	spared, err = tx.covered(ctx, request, func(rec *store.Record, n *store.Node, _ model.Key) error {
		visit(rec, n)
		return nil
	})
	tx.closeRequest(id)
	return request, spared, err
}

func describeRequest(r model.Request) string {
	return fmt.Sprintf("request %s, asked for by %s", r.ID, r.By)
}
