package stitch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/search/index"
)

// mappings holds, by the id of each [Held], the relation that a person chose.
const mappings = engine.Shelf[map[string]model.Relation]("mappings/")

// Held is a sort of link that a source states, and for which the model gives no single
// relation type. Such links wait until a person chooses.
type Held struct {
	ID     string     `json:"id"`
	Source string     `json:"source"`
	Word   string     `json:"word"`
	From   model.Kind `json:"from"`
	To     model.Kind `json:"to"`
	// Choices are the relation types that could hold them.
	Choices []model.Relation `json:"choices"`
	Count   int              `json:"count"`
}

func heldOf(m *store.Mention, from, to model.Kind, metamodel model.Model) Held {
	h := Held{Source: m.Claimant, Word: cmp.Or(string(m.Reference.Relation), m.Reference.Word), From: from, To: to}
	h.ID = "l" + strconv.FormatUint(xxh3.HashString(fmt.Sprintf("%q %q %q %q", h.Source, h.Word, from, to))>>24, 36)
	for _, fitting := range metamodel.Fitting(from, to) {
		h.Choices = append(h.Choices, fitting.Name)
	}
	return h
}

func (h Held) choices() string {
	names := make([]string, len(h.Choices))
	for i, choice := range h.Choices {
		names[i] = string(choice)
	}
	return strings.Join(names, ", ")
}

// relation returns the type of a link, or "" if it has to wait.
func (s *Stitcher) relation(m *store.Mention, from, to model.Kind) model.Relation {
	if stated, known := s.model.Relation(m.Reference.Relation); known {
		return stated.Name
	}
	if stated := m.Reference.Relation; stated == model.Calls || stated == model.Joins {
		return stated
	}
	held := heldOf(m, from, to, s.model)
	if chosen, decided := s.mappings[held.ID]; decided {
		return chosen
	}
	called := slices.DeleteFunc(slices.Clone(s.model.Relations), func(r model.RelationType) bool {
		return !r.Joins(from, to) || !r.Called(held.Word)
	})
	link := fmt.Sprintf("a %q link from a %s to a %s", held.Word, from, to)
	switch {
	case len(called) == 1 && len(held.Choices) > 1:
		s.warn(fmt.Sprintf("%s could be any of %s, and was read as %s for its word", link, held.choices(), called[0].Name))
		return called[0].Name
	case len(called) == 1:
		return called[0].Name
	case len(held.Choices) == 1 && m.Reference.Relation == "":
		return held.Choices[0]
	}
	s.warn(fmt.Sprintf("%s could be any of %s; such links wait in the inbox", link, held.choices()))
	return ""
}

// HeldLinks returns the sorts of link that wait for a person to choose their relation.
func HeldLinks(ctx context.Context, v *engine.View) ([]Held, error) {
	metamodel, err := v.Model(ctx)
	if err != nil {
		return nil, err
	}
	decided, _, err := mappings.Get(ctx, v, "all")
	if err != nil {
		return nil, err
	}
	sorts := map[string]Held{}
	err = v.MentionPages(ctx, store.MentionQuery{Labels: []string{index.LabelWaiting}}, func(page []*store.Mention) error {
		var ends []model.ID
		for _, m := range page {
			ends = append(ends, m.From.Asset, m.To.Asset)
		}
		loaded, err := v.Peek(ctx, ends...)
		for _, m := range page {
			if from, to := loaded[m.From.Asset], loaded[m.To.Asset]; from != nil && to != nil && !m.Retired {
				held := heldOf(m, from.Kind, to.Kind, metamodel)
				if _, rejected := decided[held.ID]; !rejected {
					held.Count = sorts[held.ID].Count + 1
					sorts[held.ID] = held
				}
			}
		}
		return err
	})
	return slices.SortedFunc(maps.Values(sorts), func(a, b Held) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Word, b.Word), cmp.Compare(a.ID, b.ID))
	}), err
}

// Decide maps a sort of held link to one of its choices, for the links that wait and those to
// come. With no relation it leaves them undrawn, and takes them out of the inbox.
func Decide(ctx context.Context, tx *engine.Tx, id string, relation *model.Relation) error {
	all, err := HeldLinks(ctx, tx.View)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(all, func(h Held) bool { return h.ID == id })
	if i < 0 {
		return model.Errorf(model.ErrNotFound, "no held links have the id %s: the inbox has the ids of those that wait", id)
	}
	decided := map[string]model.Relation{id: ""}
	if relation != nil {
		if decided[id] = *relation; !slices.Contains(all[i].Choices, *relation) {
			return model.Errorf(model.ErrInvalid, "choose a relation for these links: one of %s", all[i].choices())
		}
	}
	earlier, _, err := mappings.Get(ctx, tx, "all")
	if err != nil {
		return err
	}
	tx.Audit("links.map", all[i].Source, fmt.Sprintf("%q links are %s", all[i].Word, cmp.Or(decided[id], "ignored")))
	maps.Copy(decided, earlier)
	if err := mappings.Put(tx, "all", decided); err != nil {
		return err
	}
	return resolveLabelled(ctx, tx, index.LabelWaiting)
}

func resolveLabelled(ctx context.Context, tx *engine.Tx, label string) error {
	if err := tx.TouchMentions(ctx, label); err != nil {
		return err
	}
	return Resolver{}.Resolve(ctx, tx, nil)
}
