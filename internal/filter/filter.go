package filter

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/inherit"
	"github.com/stocktake/stocktake/internal/search/index"
	"github.com/stocktake/stocktake/internal/tally"
)

// A Selection is a kind, a status and conditions, ready for use. It goes on from one view to the next.
type Selection struct {
	// Kind and Status, unless empty, are those of every asset that it keeps.
	Kind   model.Kind
	Status model.Status
	// Resolver gives the assets that were kept what they inherit.
	Resolver *inherit.Resolver
	tests    []test
	needs    inherit.Fields
	// branches, unless nil, are all that the actor may view.
	branches engine.Sight
}

// New fails with [model.ErrInvalid] if a condition names no field, or has a value that does not fit it.
func New(
	ctx context.Context, v *engine.View, kind model.Kind, status model.Status, conditions model.Filter,
) (*Selection, error) {
	if len(conditions) > model.MaxConditions {
		return nil, model.Errorf(model.ErrInvalid,
			"the filter is too long: use at most %d conditions", model.MaxConditions)
	}
	if err := cmp.Or(engine.CheckStatus(status), v.CheckKind(ctx, kind)); err != nil {
		return nil, err
	}
	resolver, err := inherit.New(ctx, v)
	if err != nil {
		return nil, err
	}
	s := &Selection{Kind: kind, Status: status, Resolver: resolver, branches: v.Branches()}
	for _, c := range conditions {
		f, err := findField(ctx, v, c.Field)
		if err != nil {
			return nil, err
		}
		t, err := newTest(ctx, v, f, c)
		if err != nil {
			return nil, err
		}
		s.tests, s.needs = append(s.tests, t), s.needs|f.needs
		switch is := t.op == model.Is && !t.not; {
		case is && f.name == "kind":
			s.Kind = cmp.Or(s.Kind, model.Kind(t.value))
		case is && f.name == "status":
			s.Status = cmp.Or(s.Status, model.Status(t.value))
		}
	}
	return s, nil
}

// Narrows reports whether it has any condition.
func (s *Selection) Narrows() bool { return len(s.tests) > 0 }

// Admits reports whether an asset passes the tests that need nothing that it inherits.
func (s *Selection) Admits(asset engine.Found) bool {
	if s.branches != nil && s.Narrows() && !s.branches.Sees(asset.Key) { // nothing is known of it to test
		return false
	}
	return engine.Listed(asset.Node, s.Kind, s.Status) && s.passes(asset, false)
}

func (s *Selection) passes(asset engine.Found, inherited bool) bool {
	for i := range s.tests {
		if t := &s.tests[i]; (t.needs != 0) == inherited && !t.passes(s.Resolver, asset) {
			return false
		}
	}
	return true
}

// Keep removes from some admitted assets those that fail the other tests.
func (s *Selection) Keep(ctx context.Context, v *engine.View, admitted []engine.Found) ([]engine.Found, error) {
	if s.needs == 0 {
		return admitted, nil
	}
	if err := s.Resolver.Load(ctx, v, admitted, s.needs); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(admitted, func(asset engine.Found) bool { return !s.passes(asset, true) }), nil
}

// A Plan has the records in which the selection may keep an asset.
type Plan struct {
	tally.Sides
	// Rough is set if a thorough plan would have fewer.
	Rough bool
}

// Plan reads the index, which keeps any error. A thorough one may take long in a large catalogue, and
// is worth it only once a rough one has let many records through.
func (s *Selection) Plan(ctx context.Context, from *tally.Index, thorough bool) Plan {
	var within tally.Tally
	if s.Status != "" && s.Status != model.Present {
		within = from.Tally(ctx, store.TermQuery{Terms: []string{index.StatusLabel(s.Status)}})
	}
	if s.Status == model.Deleted { // of which the index knows little more
		return Plan{Sides: tally.Sides{Heads: within, Fields: within}}
	}
	planner := s.Resolver.Planner(ctx, from)
	planner.Thorough = thorough
	sides := s.candidates(ctx, planner)
	if s.Status != "" && s.Status != model.Present {
		sides.Keep(tally.Sides{Heads: within, Fields: within})
	}
	if s.branches != nil {
		visible := s.visible(ctx, from)
		sides.Keep(tally.Sides{Heads: visible, Fields: visible})
	}
	for i := range s.tests {
		if t := &s.tests[i]; t.not {
			t.exclude(ctx, planner, sides)
		}
	}
	return Plan{sides, planner.Rough}
}

// candidates returns the records that the kind and the tests which are not negated all allow.
func (s *Selection) candidates(ctx context.Context, p *inherit.Planner) tally.Sides {
	var allowed []tally.Sides
	if s.Kind != "" {
		allowed = append(allowed, p.Sides(ctx, store.TermQuery{Terms: []string{index.MarkKind + string(s.Kind)}}))
	}
	for i := range s.tests {
		if t := &s.tests[i]; !t.not {
			if only, known := t.passing(ctx, p); known {
				allowed = append(allowed, only)
			}
		}
	}
	if allowed == nil {
		return p.Sides(ctx, store.TermQuery{Prefix: index.MarkKind})
	}
	var sides tally.Sides
	sides.Add(allowed[0]) // whose two sides may be one
	for _, only := range allowed[1:] {
		sides.Keep(only)
	}
	return sides
}

// visible returns the records in the actor's branches, and those that they lie in.
func (s *Selection) visible(ctx context.Context, from *tally.Index) tally.Tally {
	var tops tally.Tally
	for _, branch := range s.branches {
		if found, err := from.View.LookupAny(ctx, branch); err == nil {
			tops.Raise(found.ID, 1)
		} else if !errors.Is(err, model.ErrNotFound) {
			from.Err = cmp.Or(from.Err, err)
		}
	}
	visible := from.Within(ctx, tops).Heads
	from.AddAncestors(ctx, &tops)
	visible.Add(tops)
	return visible
}
