package stitch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/search/index"
	"github.com/stocktake/stocktake/internal/texts"
)

const (
	// mappings holds, by the id of each [LinkSort], the relation that a person chose: "" to leave it undrawn.
	mappings = engine.Shelf[map[string]model.Relation]("mappings/")
	// mappedSorts says what those ids stand for, so that a choice shows while no link has it.
	mappedSorts = engine.Shelf[LinkSort]("mapped-sorts/")
)

// A Mapping says what the links of one sort are drawn as.
type Mapping struct {
	LinkSort
	// Relation is empty if they are not drawn.
	Relation model.Relation
	// Stated is set if the word is the name of a relation type, and the sort then has no kinds. Decided is
	// set if a person chose, and ByWord if the relation has the word.
	Stated, Decided, ByWord bool
	// Choices are the relation types that could hold them.
	Choices []model.Relation
	Count   int
}

func (s LinkSort) choices(metamodel model.Model) []model.Relation {
	choices := s.fitting(metamodel)
	for _, called := range s.called(metamodel) {
		if !slices.Contains(choices, called) {
			choices = append(choices, called)
		}
	}
	return choices
}

// eachSorted visits the mentions that q selects, of one source or with no code of all, each with its sort.
func eachSorted(
	ctx context.Context, v *engine.View, metamodel model.Model, q store.MentionQuery, source string,
	visit func(*store.Mention, LinkSort),
) error {
	return v.MentionPages(ctx, q, func(page []*store.Mention) error {
		var worded []*store.Mention
		var ends []model.ID
		for _, m := range page {
			switch {
			case m.Owner == 0 || m.Reference.Word == WordNames || source != "" && m.Claimant != source:
			case namesType(m.Reference.Relation, metamodel) && m.Relation == m.Reference.Relation:
				visit(m, sortOf(m, "", ""))
			default:
				worded, ends = append(worded, m), append(ends, m.From.Asset, m.To.Asset)
			}
		}
		loaded, err := v.Peek(ctx, ends...)
		for _, m := range worded {
			if from, to := loaded[m.From.Asset], loaded[m.To.Asset]; from != nil && to != nil {
				visit(m, sortOf(m, from.Kind, to.Kind))
			}
		}
		return err
	})
}

// Mappings returns every sort of link that a source states or that a person has mapped for it. With no
// code it takes all sources. It reads every mention.
func Mappings(ctx context.Context, v *engine.View, source string) ([]Mapping, error) {
	unused, err := mappedSorts.All(ctx, v)
	if err != nil {
		return nil, err
	}
	unused = slices.DeleteFunc(unused, func(s LinkSort) bool { return source != "" && s.Source != source })
	return survey(ctx, v, store.MentionQuery{}, source, unused)
}

// HeldLinks returns the sorts of link that wait for a person to choose their relation.
func HeldLinks(ctx context.Context, v *engine.View) ([]Mapping, error) {
	waiting, err := survey(ctx, v, store.MentionQuery{Labels: []string{index.LabelWaiting}}, "", nil)
	return slices.DeleteFunc(waiting, func(m Mapping) bool { return m.Decided }), err
}

// survey returns the mappings of the current links that q selects, and those of some more sorts.
func survey(
	ctx context.Context, v *engine.View, q store.MentionQuery, source string, more []LinkSort,
) ([]Mapping, error) {
	metamodel, modelErr := v.Model(ctx)
	decided, _, err := mappings.Get(ctx, v, "all")
	if err = cmp.Or(modelErr, err); err != nil {
		return nil, err
	}
	found := map[LinkSort]Mapping{}
	for _, sort := range more {
		found[sort] = Mapping{LinkSort: sort}
	}
	err = eachSorted(ctx, v, metamodel, q, source, func(m *store.Mention, sort LinkSort) {
		if !m.Retired {
			found[sort] = Mapping{LinkSort: sort, Relation: m.Relation, Count: found[sort].Count + 1}
		}
	})
	all := slices.SortedFunc(maps.Values(found), func(a, b Mapping) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Word, b.Word), cmp.Compare(a.ID(), b.ID()))
	})
	for i := range all {
		m := &all[i]
		if m.Stated = m.From == ""; m.Stated {
			continue
		}
		m.Choices, m.ByWord = m.choices(metamodel), slices.Contains(m.called(metamodel), m.Relation)
		if chosen, isDecided := decided[m.ID()]; isDecided {
			m.Relation, m.Decided = chosen, true
		}
	}
	return all, err
}

// FindMapping returns the mapping of the sort with an id.
func FindMapping(ctx context.Context, v *engine.View, id string) (Mapping, error) {
	all, err := Mappings(ctx, v, "")
	if err != nil {
		return Mapping{}, err
	}
	if i := slices.IndexFunc(all, func(m Mapping) bool { return m.ID() == id }); i >= 0 {
		return all[i], nil
	}
	return Mapping{}, model.Errorf(model.ErrNotFound,
		"no links have the id %q: a source's mapping and the inbox have the ids", id)
}

// Decide maps a sort of link to one of its choices, for the links there are and those to come. With no
// relation it leaves them undrawn. It returns what was decided before, if anything was.
func Decide(
	ctx context.Context, tx *engine.Tx, sort LinkSort, relation model.Relation,
) (was *model.Relation, err error) {
	metamodel, err := tx.Model(ctx)
	if err != nil {
		return nil, err
	}
	switch choices := sort.choices(metamodel); {
	case sort.From == "" && sort.To == "":
		return nil, model.Errorf(model.ErrInvalid,
			"source %s states these links as %s itself, so they take no mapping", sort.Source, sort.Word)
	case relation != "" && !slices.Contains(choices, relation):
		return nil, model.Errorf(model.ErrInvalid, "%s cannot hold a link from a %s to a %s: choose one of %s",
			relation, sort.From, sort.To, texts.List(choices))
	}
	decided, _, err := mappings.Get(ctx, tx, "all")
	if err != nil {
		return nil, err
	}
	if before, isDecided := decided[sort.ID()]; isDecided && before == relation {
		return &before, nil
	} else if isDecided {
		was = &before
	}
	if decided == nil {
		decided = map[string]model.Relation{}
	}
	decided[sort.ID()] = relation
	tx.Audit("links.map", sort.Source, fmt.Sprintf("%s are %s", sort.links(), cmp.Or(relation, "ignored")))
	if err := cmp.Or(mappings.Put(tx, "all", decided), mappedSorts.Put(tx, sort.ID(), sort)); err != nil {
		return nil, err
	}
	return was, redraw(ctx, tx, metamodel, sort)
}

// Undecide leaves a sort of link to the model again, or to the inbox.
func Undecide(ctx context.Context, tx *engine.Tx, sort LinkSort) error {
	metamodel, modelErr := tx.Model(ctx)
	decided, _, err := mappings.Get(ctx, tx, "all")
	if err = cmp.Or(modelErr, err); err != nil {
		return err
	}
	if _, isDecided := decided[sort.ID()]; !isDecided {
		return model.Errorf(model.ErrConflict,
			"nobody has chosen a relation for the links %s, so there is nothing to take back", sort.ID())
	}
	delete(decided, sort.ID())
	mappedSorts.Remove(tx, sort.ID())
	tx.Audit("links.unmap", sort.Source, sort.links())
	if err := mappings.Put(tx, "all", decided); err != nil {
		return err
	}
	return redraw(ctx, tx, metamodel, sort)
}

func (s LinkSort) links() string {
	return fmt.Sprintf("%q links from a %s to a %s", s.Word, s.From, s.To)
}

func redraw(ctx context.Context, tx *engine.Tx, metamodel model.Model, sort LinkSort) error {
	var names []string
	err := eachSorted(ctx, tx.View, metamodel, store.MentionQuery{}, sort.Source, func(m *store.Mention, its LinkSort) {
		for _, name := range []model.Name{m.Reference.From, m.Reference.To} {
			if its == sort && !name.IsZero() {
				names = append(names, name.Last())
			}
		}
	})
	if err != nil {
		return err
	}
	return Resolver{}.Resolve(ctx, tx, names)
}
