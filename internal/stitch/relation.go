package stitch

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/texts"
)

// A LinkSort is all the links that a source calls by one word, between two kinds of asset.
type LinkSort struct {
	Source string     `json:"source"`
	Word   string     `json:"word"`
	From   model.Kind `json:"from"`
	To     model.Kind `json:"to"`
}

func sortOf(m *store.Mention, from, to model.Kind) LinkSort {
	word := cmp.Or(string(m.Reference.Relation), m.Reference.Word)
	return LinkSort{Source: m.Claimant, Word: word, From: from, To: to}
}

// ID returns what the sort is known by, in the inbox too.
func (s LinkSort) ID() string {
	return "l" + strconv.FormatUint(xxh3.HashString(fmt.Sprintf("%q %q %q %q", s.Source, s.Word, s.From, s.To))>>24, 36)
}

// called returns the relation types that join the two kinds and have the word.
func (s LinkSort) called(metamodel model.Model) (names []model.Relation) {
	for _, r := range metamodel.Relations {
		if r.Joins(s.From, s.To) && r.Called(s.Word) {
			names = append(names, r.Name)
		}
	}
	return names
}

// fitting returns the relation types that could hold such links, whatever their word.
func (s LinkSort) fitting(metamodel model.Model) (names []model.Relation) {
	for _, r := range metamodel.Fitting(s.From, s.To) {
		names = append(names, r.Name)
	}
	return names
}

// namesType reports whether a source's name for a link is that of a relation type, and so needs no mapping.
func namesType(relation model.Relation, metamodel model.Model) bool {
	_, known := metamodel.Relation(relation)
	return known || relation == model.Calls || relation == model.Joins
}

// relation returns the type of a link, or "" if it has to wait.
func (s *Stitcher) relation(m *store.Mention, from, to model.Kind) model.Relation {
	if namesType(m.Reference.Relation, s.model) {
		return m.Reference.Relation
	}
	sort := sortOf(m, from, to)
	if chosen, decided := s.mappings[sort.ID()]; decided {
		return chosen
	}
	switch called, fitting := sort.called(s.model), sort.fitting(s.model); {
	case len(called) == 1 && len(fitting) > 1:
		s.doubt(m, sort, called[0])
		return called[0]
	case len(called) == 1:
		return called[0]
	case len(fitting) == 1 && m.Reference.Relation == "":
		return fitting[0]
	}
	s.doubt(m, sort, "")
	return ""
}

// doubt warns of a link that several types could hold. Any sync resolves again the links of other sources
// that name its tables, so one that is not being stated is news only if its type changes.
func (s *Stitcher) doubt(m *store.Mention, sort LinkSort, taken model.Relation) {
	if m.Claimant != s.stating && taken == m.Relation {
		return
	}
	link := fmt.Sprintf("a %q link from a %s to a %s", sort.Word, sort.From, sort.To)
	if m.Claimant != s.tx.Source {
		link += ", of source " + m.Claimant + ","
	}
	outcome := "; such links wait in the inbox"
	if taken != "" {
		outcome = fmt.Sprintf(", and was read as %s for its word; the source's mapping can name another", taken)
	}
	s.warn(link + " could be any of " + texts.List(sort.fitting(s.model)) + outcome)
}
