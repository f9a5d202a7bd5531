package filter

import (
	"cmp"
	"context"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/inherit"
	"github.com/stocktake/stocktake/internal/search/index"
	"github.com/stocktake/stocktake/internal/tally"
)

// exclude removes the records in which the index shows that no asset passes a negated test.
func (t *test) exclude(ctx context.Context, p *inherit.Planner, sides tally.Sides) {
	switch {
	case t.name == "description" && t.op == model.Has:
		sides.Keep(p.Sides(ctx, inherit.Having(index.FactUndescribed, "")))
	case t.name == "owner":
		owned := p.Tally(ctx, inherit.Having(index.FactOwner, t.value))
		if t.op == model.Has { // beneath an owner, everything has one
			owned = p.Within(ctx, owned).Heads
			sides.Fields.Remove(owned)
		}
		sides.Heads.Remove(owned)
	case t.name == "term":
		sides.Heads.Remove(p.Tally(ctx, inherit.Having(index.FactTerm, t.value)))
	case t.name == "system" && t.op == model.Is:
		within := t.system(ctx, p)
		sides.Heads.Remove(within.Heads)
		sides.Fields.Remove(within.Fields)
	case t.fact != "" && t.op == model.Has:
		sides.Heads.Remove(p.Tally(ctx, inherit.Having(t.fact, "")))
	}
}

// passing returns the records in which some asset may pass, if the index can tell.
func (t *test) passing(ctx context.Context, p *inherit.Planner) (_ tally.Sides, known bool) {
	switch {
	case t.name == "tag":
		return p.Tagged(ctx, t.value), true
	case t.name == "owner":
		return p.Owned(ctx, t.value), true
	case t.name == "description":
		return p.Described(ctx), true
	case t.name == "term":
		return p.Sides(ctx, inherit.Having(index.FactTerm, t.value)), true
	case t.name == "source":
		claimed := p.Tally(ctx, inherit.Having(index.FactSource, t.value))
		return tally.Sides{Heads: claimed, Fields: claimed}, true
	case t.name == "system" && t.op == model.Is:
		return t.system(ctx, p), true
	case t.name == "name" && t.op == model.Is:
		return p.Sides(ctx, store.TermQuery{Terms: []string{index.NameTerm(t.value)}}), true
	case t.needs == inherit.Meta:
		return p.Defined(ctx, p.Sides(ctx, inherit.Having(index.AttributeFact(model.AttrMeta), ""))), true
	case t.fact == "" || !t.fact.Indexed():
		return tally.Sides{}, false
	case t.op == model.Is:
		return p.Sides(ctx, inherit.Having(t.fact, t.indexed(t.value))), true
	case t.op == model.Has || t.op == model.IsNot:
		return p.Sides(ctx, inherit.Having(t.fact, "")), true
	}
	return t.inReach(ctx, p), true
}

func (t *test) system(ctx context.Context, p *inherit.Planner) tally.Sides {
	var systems []*store.Record
	var ids tally.Tally
	if p.Err == nil {
		systems, p.Err = p.View.Records(ctx, store.RecordQuery{Parents: []model.ID{0}, Names: []string{model.Fold(t.value)}})
	}
	for _, system := range systems {
		ids.Raise(system.ID, 1)
	}
	return p.Within(ctx, ids)
}

// inReach plans for an ordering, by the choices that pass or by the ranks of numbers and dates.
func (t *test) inReach(ctx context.Context, p *inherit.Planner) (sides tally.Sides) {
	if t.property != nil && t.property.Type == model.TypeChoice {
		var q store.TermQuery
		for _, choice := range t.property.Choices {
			if t.inRange(choice) {
				q.Terms = append(q.Terms, t.fact.Of(t.indexed(choice)))
			}
		}
		return p.Sides(ctx, q)
	}
	_, numeric := index.Number(t.value)
	ranked, limit := numeric || index.IsDate(t.value), index.Rank(t.value)
	into := func(side *tally.Tally) func(model.ID, uint8) {
		return func(id model.ID, rank uint8) {
			if !ranked || rank == limit || t.accepts(cmp.Compare(rank, limit)) {
				side.Raise(id, 1)
			}
		}
	}
	q := inherit.Having(t.fact, "")
	p.Read(ctx, q, into(&sides.Heads))
	p.Read(ctx, tally.OfFields(q), into(&sides.Fields))
	return sides
}
