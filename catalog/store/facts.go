package store

import (
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/search/index"
	"github.com/stocktake/stocktake/internal/sets"
)

// addWritten adds the facts that renaming a tag, a term or a property must find, in what is deleted too.
func (s *termSet) addWritten(side string, n *Node) {
	for i := range n.Notes {
		note := &n.Notes[i]
		s.addFacts(side, index.FactTag, note.Tags)
		s.addFacts(side, index.FactTag, note.StoppedTags)
		s.addFacts(side, index.FactTerm, note.Terms)
		for _, name := range note.Properties.Names() {
			for _, value := range note.Properties[name].List() {
				s.addFact(side, index.Rank(value.String()), string(index.PropertyFact(name)), index.Value(value.String()))
			}
		}
	}
}

// addShown adds the other facts of an asset that is not deleted. Those that it shares with the
// attributes of the field before it are there already.
func (s *termSet) addShown(side string, n *Node, said, before model.Attributes) {
	described, owned := false, false
	for i := range n.Notes {
		described, owned = described || n.Notes[i].Description != "", owned || len(n.Notes[i].Owners) > 0
		s.addFacts(side, index.FactOwner, n.Notes[i].Owners)
	}
	if !owned {
		s.addFacts(side, index.FactOwner, index.SourceOwners(n.Kind, said))
	}
	s.addFacts(side, index.FactTag, index.SourceTags(said))
	if described || said.Get(model.AttrDescription) != "" {
		s.addFact(side, 1, string(index.FactDescribed))
	} else {
		s.addFact(side, 1, string(index.FactUndescribed))
	}
	for _, attr := range said {
		if index.Indexed(attr.Name) && !slices.Contains(before, attr) {
			value := index.AttributeValue(attr.Name, attr.Value)
			s.addFact(side, index.Rank(attr.Value), index.MarkAttribute, attr.Name, "=", value)
		}
	}
	for i := range n.Claims { // a field's source is looked for on its record
		if source := n.Claims[i].Source; source != s.source {
			s.source = source
			s.addFact("", 1, index.FactSource.Of(source))
		}
	}
}

func (s *termSet) addFacts(side string, fact index.Fact, values []string) {
	for _, value := range values {
		s.addFact(side, 1, string(fact), sets.Fold(value))
	}
}

func (s *termSet) addFact(side string, weight uint8, parts ...string) {
	s.fact = s.fact[:0]
	for _, part := range parts {
		s.fact = append(s.fact, part...)
	}
	s.add(side, s.fact, weight)
}
