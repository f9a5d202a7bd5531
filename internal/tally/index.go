package tally

import (
	"context"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/search/index"
)

// An Index reads tallies in one view. After an error, which it keeps, its reads find nothing.
type Index struct {
	View *engine.View
	Err  error
	// holders is nil until findHolders is called.
	holders Tally
}

// Read calls found with each posting.
func (x *Index) Read(ctx context.Context, q store.TermQuery, found func(model.ID, uint8)) {
	if x.Err == nil && (len(q.Terms) > 0 || q.Prefix != "") {
		x.Err = x.View.Postings(ctx, q, found)
	}
}

// Tally returns the greatest weight that each record has among the postings, and nil if there are none.
func (x *Index) Tally(ctx context.Context, q store.TermQuery) (t Tally) {
	x.Read(ctx, q, t.Raise)
	return t
}

// Sides is Tally for records themselves, and again for their fields.
func (x *Index) Sides(ctx context.Context, q store.TermQuery) Sides {
	return Sides{x.Tally(ctx, q), x.Tally(ctx, OfFields(q))}
}

// OfFields turns a query of records' own terms into one of their fields' terms.
func OfFields(q store.TermQuery) store.TermQuery {
	q.Terms = slices.Clone(q.Terms)
	for i, term := range q.Terms {
		q.Terms[i] = index.MarkField + term
	}
	if q.Prefix != "" {
		q.Prefix = index.MarkField + q.Prefix
	}
	return q
}

// All returns the records that are not deleted.
func (x *Index) All(ctx context.Context) Tally {
	return x.Tally(ctx, store.TermQuery{Prefix: index.MarkKind})
}

// fewParents is how many records are simply asked what they hold.
const fewParents = 32

// Beneath returns all that lies beneath the given records.
func (x *Index) Beneath(ctx context.Context, parents []model.ID) (inside Tally) {
	for len(parents) > 0 {
		if len(parents) > fewParents {
			holders := x.findHolders(ctx)
			parents = slices.DeleteFunc(parents, func(id model.ID) bool { return !holders.Has(id) })
		}
		q, holders := ChildrenOf(parents...), x.holders
		parents = nil
		x.Read(ctx, q, func(child model.ID, _ uint8) {
			if !inside.Has(child) {
				inside.Raise(child, 1)
				if holders == nil || holders.Has(child) {
					parents = append(parents, child)
				}
			}
		})
	}
	return inside
}

// Within returns the sides of all that is, or lies in, the given records.
func (x *Index) Within(ctx context.Context, records Tally) Sides {
	all := x.Beneath(ctx, records.IDs())
	all.Add(records)
	return Sides{all, slices.Clone(all)}
}

// ChildrenOf selects the records in some others, but for those that are deleted.
func ChildrenOf(parents ...model.ID) store.TermQuery {
	terms := make([]string, len(parents))
	for i, parent := range parents {
		terms[i] = index.ParentTerm(parent)
	}
	return store.TermQuery{Terms: terms}
}

// findHolders returns the records that may hold others, which saves asking every
// table: the containers, and the parents of the few records that lie in none.
func (x *Index) findHolders(ctx context.Context) Tally {
	if x.holders != nil {
		return x.holders
	}
	x.holders = Tally{}
	all, containers := x.All(ctx), []model.ID{0}
	for ordinal, weight := range all {
		if weight == index.WeightContainer {
			containers = append(containers, model.RecordID(int64(ordinal)))
			x.holders.Raise(model.RecordID(int64(ordinal)), 1)
		}
	}
	x.Read(ctx, ChildrenOf(containers...), func(child model.ID, _ uint8) { all[child.Ordinal()] = 0 })
	for parent := range x.Parents(ctx, all) {
		x.holders.Raise(parent, 1)
	}
	return x.holders
}

// firstSample is how many records Parents reads at first.
const firstSample = 128

// Parents returns the parents of some records, each with those of its children among them that had to
// be read. The index does not say what a record lies in, but it does say what else lies there, so a
// record stands for all its siblings. Deleted records are all read, since the index has them under no parent.
func (x *Index) Parents(ctx context.Context, records Tally) map[model.ID][]model.ID {
	parents, left := map[model.ID][]model.ID{}, slices.Clone(records)
	for ids, size := left.IDs(), firstSample; len(ids) > 0 && x.Err == nil; {
		var heads []*store.Record
		var met []model.ID
		sample := engine.Sample(ids, size)
		heads, x.Err = x.View.Records(ctx, store.RecordQuery{IDs: sample})
		for _, head := range heads {
			if parents[head.Parent] == nil {
				met = append(met, head.Parent)
			}
			parents[head.Parent] = append(parents[head.Parent], head.ID)
		}
		if len(sample) == len(ids) {
			break
		}
		settle := func(id model.ID, _ uint8) {
			if left.Has(id) {
				left[id.Ordinal()] = 0
			}
		}
		for _, id := range sample {
			settle(id, 0)
		}
		x.Read(ctx, ChildrenOf(met...), settle)
		before := len(ids)
		ids = slices.DeleteFunc(ids, func(id model.ID) bool { return !left.Has(id) })
		// The rest are likely to have as many siblings each as those just settled.
		likely := len(sample) * len(ids) / (before - len(ids))
		size = min(likely+firstSample/4, 10*engine.PageSize)
	}
	return parents
}

// AddAncestors adds all that some records lie in, and returns it as [Index.Parents] does.
func (x *Index) AddAncestors(ctx context.Context, records *Tally) map[model.ID][]model.ID {
	ancestors := map[model.ID][]model.ID{}
	for level := *records; level != nil; {
		parents := x.Parents(ctx, level)
		level = nil
		for parent, children := range parents {
			ancestors[parent] = append(ancestors[parent], children...)
			if parent != 0 && !records.Has(parent) {
				records.Raise(parent, 1)
				level.Raise(parent, 1)
			}
		}
	}
	return ancestors
}
