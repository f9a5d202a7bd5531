package stitch

import (
	"context"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
)

// A suffix is how the key of a table that a name could mean has to end. Looking from its first
// name down, rather than for the last name anywhere, passes over the thousand other tables
// called Date.
type suffix struct {
	names []string
	// top says that the first name is that of a top-level container.
	top bool
}

// suffixesOf returns suffixes that between them find every table which fits the name.
func suffixesOf(name model.Name, alias Alias) []suffix {
	c, path := name.Connection, name.Path
	if len(path) == 1 && c.Schema != "" {
		path = []string{c.Schema, path[0]}
	}
	direct := func(database string) suffix { return suffix{names: []string{database, name.Last()}, top: true} }
	switch {
	case len(path) > 1 && alias.Database != "":
		return []suffix{{names: path[len(path)-2:]}, direct(alias.Database)}
	case len(path) == 2 && c.Database != "":
		// Either the path starts with a schema, or its technology has none.
		return []suffix{{names: slices.Concat([]string{c.Database}, path)}, direct(path[0]), direct(c.Database)}
	}
	return []suffix{{names: path}}
}

// fetchSuffixes prepares for calls of ending, in a few queries for each level.
func (f *finder) fetchSuffixes(ctx context.Context, suffixes []suffix) error {
	var firsts []string
	for _, s := range suffixes {
		firsts = append(firsts, s.names[0])
	}
	if err := f.fetchNames(ctx, firsts); err != nil {
		return err
	}
	for depth := 1; ; depth++ {
		var wanted []store.Location
		var names []string
		for _, s := range suffixes {
			if depth < len(s.names) {
				names = append(names, s.names[depth])
				for _, parent := range f.reach(suffix{s.names[:depth], s.top}) {
					wanted = append(wanted, store.Location{Parent: parent.ID, Name: s.names[depth]})
				}
			}
		}
		if len(names) == 0 {
			return nil
		}
		if err := f.fetchHeads(ctx, wanted); err != nil {
			return err
		}
		if err := f.fetchFormers(ctx, names); err != nil {
			return err
		}
		var found []*store.Node
		for _, name := range names {
			found = append(found, f.formers[model.Fold(name)]...)
		}
		if err := f.fetchAncestors(ctx, found); err != nil {
			return err
		}
	}
}

// reach returns the records whose key may end, or once have ended, in a fetched suffix.
func (f *finder) reach(s suffix) []*store.Node {
	first := model.Fold(s.names[0])
	nodes := slices.DeleteFunc(slices.Concat(f.named[first], f.formers[first]), func(n *store.Node) bool {
		return s.top && (n.Parent == 0 || f.heads[n.Parent].Parent != 0)
	})
	for _, name := range s.names[1:] {
		parents := nodes
		name = model.Fold(name)
		nodes = slices.Clone(f.formers[name])
		for _, parent := range parents {
			nodes = append(nodes, f.inside[store.Location{Parent: parent.ID, Name: name}]...)
		}
	}
	return nodes
}

// ending returns every key, of today or of old, of the catalogued records that the suffixes reach.
func (f *finder) ending(suffixes []suffix) (all []spelling) {
	seen := map[model.ID]bool{}
	for _, s := range suffixes {
		for _, node := range f.reach(s) {
			if catalogued(node) && !seen[node.ID] {
				seen[node.ID], all = true, append(all, f.spellings(node, 0)...)
			}
		}
	}
	return all
}
