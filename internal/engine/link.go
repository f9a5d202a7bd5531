package engine

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
)

// Links returns the wanted edges of mentions whose ends are not deleted, ordered by key.
func (v *View) Links(ctx context.Context, mentions []*store.Mention, wanted func(Edge) bool) ([]model.Link, error) {
	var set LinkSet
	for _, m := range mentions {
		for edge := range Edges(m) {
			if wanted(edge) {
				set.Add(m, edge)
			}
		}
	}
	links, _, err := set.Links(ctx, v)
	links = slices.DeleteFunc(links, func(l model.Link) bool { return l.From == nil || l.To == nil })
	slices.SortStableFunc(links, func(a, b model.Link) int {
		if order := slices.Compare(a.From, b.From); order != 0 {
			return order
		}
		return slices.Compare(a.To, b.To)
	})
	return links, err
}

// LinkParts sorts mentions and yields them in parts of about so many edges. Those between the same
// two records stay together, since they may state the same link.
func LinkParts(mentions []*store.Mention, edges int) iter.Seq[[]*store.Mention] {
	byEnds := func(a, b *store.Mention) int {
		return cmp.Or(
			cmp.Compare(a.From.Asset.Record(), b.From.Asset.Record()),
			cmp.Compare(a.To.Asset.Record(), b.To.Asset.Record()),
		)
	}
	return func(yield func([]*store.Mention) bool) {
		slices.SortStableFunc(mentions, byEnds)
		start, size := 0, 0
		for i, m := range mentions {
			size += 1 + len(m.Pairs)
			if i+1 == len(mentions) || size >= edges && byEnds(m, mentions[i+1]) != 0 {
				if !yield(mentions[start : i+1]) {
					return
				}
				start, size = i+1, 0
			}
		}
	}
}

// A LinkSet makes one link of an edge, however many mentions state it. It is for the engine.
type LinkSet struct {
	links []model.Link
	index map[Edge]int
}

// Add takes in an edge of m, and returns the index of its link.
func (s *LinkSet) Add(m *store.Mention, edge Edge) int {
	i, known := s.index[edge]
	if !known {
		if s.index == nil {
			s.index = map[Edge]int{}
		}
		if len(s.links) == cap(s.links) {
			s.links = slices.Grow(s.links, len(s.links)) // append would copy these large values five times over
		}
		i, s.index[edge] = len(s.links), len(s.links)
		s.links = append(s.links, model.Link{FromID: edge.From, ToID: edge.To, Relation: edge.Relation, Indirect: edge.Indirect})
	}
	link := &s.links[i]
	if how := howOf(m); !known || doubt(how) < doubt(link.How) {
		link.How, link.Alias = how, aliasOf(m)
	}
	if at, claims := slices.BinarySearch(link.Claimants, m.Claimant); !claims {
		link.Claimants = slices.Insert(link.Claimants, at, m.Claimant)
	}
	return i
}

// Links returns the links and the records at their ends. The key of a deleted end is nil.
func (s *LinkSet) Links(ctx context.Context, v *View) ([]model.Link, Loaded, error) {
	keys := make(map[model.ID]model.Key, len(s.links)/2)
	for i := range s.links {
		keys[s.links[i].FromID], keys[s.links[i].ToID] = nil, nil
	}
	ends := slices.AppendSeq(make([]model.ID, 0, len(keys)), maps.Keys(keys))
	loaded, err := v.Peek(ctx, ends...)
	if err != nil {
		return nil, nil, err
	}
	for _, id := range ends {
		if node := loaded.Node(id); node != nil && node.Status != model.Deleted {
			keys[id] = slices.Clip(v.Key(loaded, id))
		}
	}
	for i := range s.links {
		s.links[i].From, s.links[i].To = keys[s.links[i].FromID], keys[s.links[i].ToID]
	}
	return s.links, loaded, nil
}

// howOf returns the less sure of the means by which the two ends were resolved.
func howOf(m *store.Mention) model.How {
	if m.From.How != m.To.How && doubt(m.From.How) > doubt(m.To.How) {
		return m.From.How
	}
	return m.To.How
}

func doubt(h model.How) int {
	return slices.Index([]model.How{model.Native, model.Manual, model.ByAlias, model.Dictionary, model.Automap, model.Unresolved}, h)
}

// aliasOf returns the connection that the mention goes through, or "".
func aliasOf(m *store.Mention) string {
	if m.From.How == model.Native && m.To.How == model.Native {
		return ""
	}
	return cmp.Or(m.Reference.From.Connection.String(), m.Reference.To.Connection.String())
}
