package catalog

import (
	"cmp"
	"iter"
	"slices"

	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/sets"
)

// Counts says how some assets divide up. Each list has the commonest first. Tags and owners are as
// shown, so those that are inherited count.
type Counts struct {
	Total   int     `json:"total"`
	Kinds   []Tally `json:"kinds"`
	Systems []Tally `json:"systems"`
	Tags    []Tally `json:"tags"`
	Owners  []Tally `json:"owners"`
	Terms   []Tally `json:"terms"`
}

// A Tally is how many assets have one value.
type Tally struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

// Count counts what [Catalog.List] or [Catalog.Search] yields.
func Count(assets iter.Seq2[Asset, error]) (Counts, error) {
	total := 0
	kinds, systems, tags, owners, terms := tallies{}, tallies{}, tallies{}, tallies{}, tallies{}
	for asset, err := range assets {
		if err != nil {
			return Counts{}, err
		}
		total++
		shown := asset.Shown()
		kinds.add(total, string(asset.Kind))
		systems.add(total, asset.Key[0])
		tags.add(total, shown.Tags...)
		owners.add(total, shown.Owners...)
		terms.add(total, shown.Terms...)
	}
	return Counts{total, kinds.sorted(), systems.sorted(), tags.sorted(), owners.sorted(), terms.sorted()}, nil
}

// tallies are by folded name.
type tallies map[string]*counted

type counted struct {
	Tally
	// last is the number of the asset that counted last, which may have a name in two letter cases.
	last int
}

func (t tallies) add(asset int, names ...string) {
	for _, name := range names {
		folded := sets.Fold(name)
		if t[folded] == nil {
			t[folded] = &counted{Tally: Tally{Name: name}}
		}
		if c := t[folded]; c.last != asset {
			c.Count, c.last = c.Count+1, asset
		}
	}
}

func (t tallies) sorted() []Tally {
	list := make([]Tally, 0, len(t))
	for _, c := range t {
		list = append(list, c.Tally)
	}
	slices.SortFunc(list, func(a, b Tally) int { return cmp.Or(b.Count-a.Count, engine.CompareFolded(a.Name, b.Name)) })
	return list
}
