package stitch

import (
	"context"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
)

// A directory holds the records that names are looked up in: a view of a store, or plain values.
type directory interface {
	Records(ctx context.Context, q store.RecordQuery) ([]*store.Record, error)
	Formerly(ctx context.Context, names ...string) ([]*store.Record, error)
}

// A finder looks up the heads of records by name, many at a time, and remembers them.
// It lasts for one batch of mentions.
type finder struct {
	directory
	heads   map[model.ID]*store.Node
	inside  map[store.Location][]*store.Node // by parent and folded name
	named   map[string][]*store.Node         // anywhere, by folded name
	formers map[string][]*store.Node
	// fieldCounts has those of the records in inside.
	fieldCounts map[model.ID]int
}

func newFinder(in directory) *finder {
	return &finder{
		directory: in, heads: map[model.ID]*store.Node{}, inside: map[store.Location][]*store.Node{},
		named: map[string][]*store.Node{}, formers: map[string][]*store.Node{}, fieldCounts: map[model.ID]int{},
	}
}

func catalogued(n *store.Node) bool {
	return n.Status == model.Present || n.Status == model.Missing
}

// fetchKeys prepares for calls of at with these keys, in one query for each level.
func (f *finder) fetchKeys(ctx context.Context, keys []model.Key, ignoreCase func(system string) bool) error {
	keys = withSharded(keys)
	for depth := 0; len(keys) > 0; depth++ {
		var wanted []store.Location
		for _, key := range keys {
			for _, parent := range f.parents(key[:depth+1], ignoreCase(key[0])) {
				wanted = append(wanted, store.Location{Parent: parent, Name: key[depth]})
			}
		}
		if err := f.fetchInside(ctx, wanted); err != nil {
			return err
		}
		keys = slices.DeleteFunc(slices.Clone(keys), func(key model.Key) bool { return len(key) == depth+1 })
	}
	return nil
}

func (f *finder) fetchHeads(ctx context.Context, wanted []store.Location) error {
	var q store.RecordQuery
	asked := map[store.Location]bool{}
	for _, at := range wanted {
		at.Name = model.Fold(at.Name)
		if _, known := f.inside[at]; !known {
			f.inside[at], asked[at] = nil, true
			q.Parents, q.Names = append(q.Parents, at.Parent), append(q.Names, at.Name)
		}
	}
	if len(asked) == 0 {
		return nil
	}
	slices.Sort(q.Parents)
	q.Parents = slices.Compact(q.Parents)
	records, err := f.Records(ctx, q)
	if err != nil {
		return err
	}
	for _, rec := range records {
		if at := (store.Location{Parent: rec.Parent, Name: model.Fold(rec.Name)}); asked[at] {
			f.inside[at], f.heads[rec.ID] = append(f.inside[at], &rec.Node), &rec.Node
			f.fieldCounts[rec.ID] = rec.FieldCount
		}
	}
	return nil
}

func (f *finder) fetchInside(ctx context.Context, wanted []store.Location) error {
	if err := f.fetchHeads(ctx, wanted); err != nil {
		return err
	}
	// Old names matter only where no table has the name now; a container with the name
	// may yet lack what the old one held.
	var missed []string
	for _, at := range wanted {
		if !slices.ContainsFunc(
			f.inside[store.Location{Parent: at.Parent, Name: model.Fold(at.Name)}], func(n *store.Node) bool {
				return n.Name == at.Name && catalogued(n) && !n.Kind.Container()
			}) {
			missed = append(missed, at.Name)
		}
	}
	return f.fetchFormers(ctx, missed)
}

func (f *finder) fetchFormers(ctx context.Context, names []string) error {
	names = unfetched(f.formers, names)
	slices.Sort(names)
	records, err := f.Formerly(ctx, names...)
	for _, rec := range records {
		f.heads[rec.ID] = &rec.Node
		for _, former := range rec.Former {
			name := model.Fold(former.Name)
			if _, asked := slices.BinarySearch(names, name); asked && !slices.Contains(f.formers[name], &rec.Node) {
				f.formers[name] = append(f.formers[name], &rec.Node)
			}
		}
	}
	return err
}

// unfetched returns the folded names that are not in index yet, and puts them there.
func unfetched(index map[string][]*store.Node, names []string) (fresh []string) {
	for _, name := range names {
		name = model.Fold(name)
		if _, known := index[name]; !known {
			index[name] = nil
			fresh = append(fresh, name)
		}
	}
	return fresh
}

func (f *finder) parents(key model.Key, ignoreCase bool) []model.ID {
	if len(key) == 1 {
		return []model.ID{0}
	}
	var ids []model.ID
	for _, parent := range f.all(key[:len(key)-1], ignoreCase) {
		ids = append(ids, parent.ID)
	}
	return ids
}

// all returns the catalogued records that a fetched key may mean, best first.
func (f *finder) all(key model.Key, ignoreCase bool) (found []*store.Node) {
	name := key[len(key)-1]
	folded := model.Fold(name)
	for _, parent := range f.parents(key, ignoreCase) {
		near := slices.Concat(f.inside[store.Location{Parent: parent, Name: folded}], f.formers[folded])
		near = slices.DeleteFunc(near, func(n *store.Node) bool { return !catalogued(n) })
		found = append(found, engine.Candidates(near, store.Location{Parent: parent, Name: name}, ignoreCase)...)
	}
	return found
}

// at returns the catalogued record at a fetched key, or nil.
func (f *finder) at(key model.Key, ignoreCase bool) *store.Node {
	if found := f.all(key, ignoreCase); len(found) > 0 {
		return found[0]
	}
	if whole, ok := sharded(key); ok {
		return f.at(whole, ignoreCase)
	}
	return nil
}

// fetchNames reads the records that have, or had, these names anywhere, and all above them.
func (f *finder) fetchNames(ctx context.Context, names []string) error {
	names = unfetched(f.named, names)
	if len(names) == 0 {
		return nil
	}
	records, err := f.Records(ctx, store.RecordQuery{Names: names})
	if err == nil {
		err = f.fetchFormers(ctx, names)
	}
	if err != nil {
		return err
	}
	var nodes []*store.Node
	for _, rec := range records {
		name := model.Fold(rec.Name)
		f.named[name] = append(f.named[name], &rec.Node)
		f.heads[rec.ID] = &rec.Node
		nodes = append(nodes, &rec.Node)
	}
	for _, name := range names {
		nodes = append(nodes, f.formers[name]...)
	}
	return f.fetchAncestors(ctx, nodes)
}

// fetchAncestors reads what lies, or once lay, above the nodes.
func (f *finder) fetchAncestors(ctx context.Context, nodes []*store.Node) error {
	for seen := map[model.ID]bool{0: true}; len(nodes) > 0; {
		var next []*store.Node
		var wanted []model.ID
		for _, node := range nodes {
			for _, at := range locations(node) {
				if head := f.heads[at.Parent]; !seen[at.Parent] && head != nil {
					next = append(next, head)
				} else if !seen[at.Parent] {
					wanted = append(wanted, at.Parent)
				}
				seen[at.Parent] = true
			}
		}
		if len(wanted) > 0 {
			records, err := f.Records(ctx, store.RecordQuery{IDs: wanted})
			if err != nil {
				return err
			}
			for _, rec := range records {
				f.heads[rec.ID] = &rec.Node
				next = append(next, &rec.Node)
			}
		}
		nodes = next
	}
	return nil
}

// locations returns where a node is, and then where it was.
func locations(n *store.Node) []store.Location {
	return append([]store.Location{{Parent: n.Parent, Name: n.Name}}, n.Former...)
}

// A spelling is one key by which a record is or was known.
type spelling struct {
	node   *store.Node
	key    model.Key
	former bool
}

// maxSpellings bounds the keys of a record whose containers were all renamed many times.
const maxSpellings = 256

func (f *finder) spellings(node *store.Node, depth int) (all []spelling) {
	if node.Parent == 0 {
		return []spelling{{node: node, key: model.Key{node.Name}}}
	}
	for i, at := range locations(node) {
		parent := f.heads[at.Parent]
		if parent == nil || depth > model.MaxDepth || len(all) > maxSpellings {
			continue
		}
		for _, above := range f.spellings(parent, depth+1) {
			all = append(all, spelling{node: node, key: above.key.Child(at.Name), former: above.former || i > 0})
		}
	}
	return all
}

// key returns the present key of a record that ending gave.
func (f *finder) key(node *store.Node) model.Key {
	if node.Parent == 0 {
		return model.Key{node.Name}
	}
	return f.key(f.heads[node.Parent]).Child(node.Name)
}
