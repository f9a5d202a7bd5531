package inherit

import (
	"context"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/search/index"
)

// Fields is a set of the things that can be inherited.
type Fields uint8

// The things that can be inherited.
const (
	Description Fields = 1 << iota
	Owners
	Tags
	Meta
	All = Description | Owners | Tags | Meta
)

// minRoom is how many assets a resolver may keep between loads, unless one load needs about as many.
const minRoom = 30_000

// A Resolver answers for the assets of its last [Resolver.Load]. It goes on from one view to the next,
// with the tags as they were defined in the first, and remembers what it read while no asset changes.
type Resolver struct {
	rules
	view     *engine.View
	revision model.Serial
	// carries has the relations along which data flows.
	carries map[model.Relation]bool
	// room is how many assets it may keep. It grows, so that a long chain is not read again for every load.
	room int
	memory
}

type memory struct {
	// defines is set if anything in the catalogue defines a table.
	defines bool
	// known has the assets that others inherit from.
	known map[model.ID]engine.Found
	// pinned counts the fields of their records, which stay in memory with them.
	pinned int
	// definitions has an entry for each record that was asked about.
	definitions map[model.ID]definitions
	fields      engine.FieldIndex
	// passedDown has the owners that what lies in a record inherits.
	passedDown map[model.ID][]model.Inherited
	// sources has the direct sources of the fields of the records in routed.
	sources map[model.ID][]source
	routed  map[model.ID]bool
	// copied has the fields whose original is known, and arrivals those whose spread tags are.
	copied   map[model.ID]bool
	arrivals map[model.ID][]arrival
	// origins has the answers of describedOriginal.
	origins map[model.ID]model.ID
}

func (m *memory) size() int {
	return m.pinned + len(m.known) + len(m.definitions) + len(m.sources) + len(m.copied) + len(m.arrivals)
}

// New returns a resolver for the tags that are defined in a view.
func New(ctx context.Context, v *engine.View) (*Resolver, error) {
	tags, err := v.DefinedTags(ctx)
	if err != nil {
		return nil, err
	}
	known, err := v.Model(ctx)
	if err != nil {
		return nil, err
	}
	r := &Resolver{carries: map[model.Relation]bool{}, room: minRoom}
	for _, relation := range known.Relations {
		r.carries[relation.Name] = relation.Lineage
	}
	if r.rules, err = newRules(tags); err != nil {
		return nil, err
	}
	return r, r.enter(ctx, v)
}

// enter forgets what may not hold in a view, or takes too much room.
func (r *Resolver) enter(ctx context.Context, v *engine.View) error {
	v = v.Whole() // a tag spreads through what the actor may not view
	full := r.size() > r.room
	if v == r.view && !full {
		return nil
	}
	revision, err := v.Revision(ctx)
	if err != nil {
		return err
	}
	current := r.view != nil && revision == r.revision
	r.view, r.revision = v, revision
	if current && !full {
		return nil
	}
	defining, err := v.Mentions(ctx, store.MentionQuery{Labels: []string{index.LabelDefining}, Limit: 1})
	r.memory = memory{
		defines: len(defining) > 0, known: map[model.ID]engine.Found{}, definitions: map[model.ID]definitions{},
		fields: engine.FieldIndex{}, passedDown: map[model.ID][]model.Inherited{}, sources: map[model.ID][]source{},
		routed: map[model.ID]bool{}, copied: map[model.ID]bool{}, arrivals: map[model.ID][]arrival{},
		origins: map[model.ID]model.ID{},
	}
	return err
}

// Load reads what it takes to answer for some fields of some assets. A record may lack its fields,
// unless the asset is one.
func (r *Resolver) Load(ctx context.Context, v *engine.View, assets []engine.Found, wanted Fields) error {
	if len(assets) == 0 || wanted == 0 {
		return nil
	}
	if err := r.enter(ctx, v); err != nil {
		return err
	}
	before := r.size()
	defer func() { r.room = max(r.room, 2*(r.size()-before)) }()
	if err := r.loadDefinitions(ctx, assets); err != nil {
		return err
	}
	if wanted&Owners != 0 {
		if err := r.loadAncestors(ctx, assets); err != nil {
			return err
		}
	}
	if wanted&Description != 0 {
		if err := r.traceCopies(ctx, assets); err != nil {
			return err
		}
	}
	if wanted&Tags != 0 && len(r.spreading) > 0 {
		return r.traceSpread(ctx, assets)
	}
	return nil
}

// Assets returns stored assets as callers read them, with all that they inherit. Where that comes from is
// hidden from an actor who may not view it.
func (r *Resolver) Assets(ctx context.Context, v *engine.View, stored []engine.Found) ([]model.Asset, error) {
	if err := r.Load(ctx, v, stored, All); err != nil {
		return nil, err
	}
	sight, err := v.Sight(ctx)
	if err != nil {
		return nil, err
	}
	assets := make([]model.Asset, len(stored))
	for i, found := range stored {
		assets[i] = found.Asset(found.Key)
		if !sight.Sees(found.Key) {
			continue
		}
		inherited := assets[i].Inherited
		if description, inherits := r.Description(found); inherits {
			inherited = append(inherited, description)
		}
		inherited = append(inherited, r.Owners(found)...)
		inherited = append(inherited, r.Tags(found)...)
		inherited = append(inherited, r.meta(found)...)
		for j := 0; j < len(inherited) && !sight.Sees(nil); j++ {
			inherited[j].From, inherited[j].Path = sight.Conceal(inherited[j].From), sight.ConcealAll(inherited[j].Path)
		}
		assets[i].Inherited = inherited
	}
	return assets, nil
}

// Asset is [Resolver.Assets] for one, as the actor of ctx may see it even if the view is whole.
func Asset(ctx context.Context, v *engine.View, found engine.Found) (model.Asset, error) {
	found, err := v.AsShown(ctx, found)
	if err != nil {
		return model.Asset{}, err
	}
	r, err := New(ctx, v)
	if err != nil {
		return model.Asset{}, err
	}
	assets, err := r.Assets(ctx, v, []engine.Found{found})
	if err != nil {
		return model.Asset{}, err
	}
	return assets[0], nil
}

// learn makes assets known, with their whole records, and returns those that exist and are not deleted.
func (r *Resolver) learn(ctx context.Context, ids []model.ID) (assets []engine.Found, _ error) {
	unknown := slices.DeleteFunc(slices.Clone(ids), func(id model.ID) bool { return r.known[id].Node != nil })
	loaded, err := r.view.Load(ctx, unknown...)
	if err != nil {
		return nil, err
	}
	for _, rec := range loaded {
		r.pinned += len(rec.Fields)
	}
	for _, id := range unknown {
		if node := loaded.Node(id); node != nil && node.Status != model.Deleted {
			r.known[id] = engine.Found{Node: node, Record: loaded[id.Record()], Key: r.view.Key(loaded, id)}
		}
	}
	for _, id := range ids {
		if found, exists := r.known[id]; exists {
			assets = append(assets, found)
		}
	}
	return assets, nil
}

// maxPath keeps the paths along a very long chain from growing with its square.
const maxPath = 128

// pathOf returns the keys from a known asset to another, given the one before each. Of a longer path it
// keeps the first and the last ones.
func (r *Resolver) pathOf(origin model.ID, to engine.Found, before func(model.ID) model.ID) []model.Key {
	path := []model.Key{to.Key}
	for at := before(to.ID); at != origin && len(path) < maxPath-1; at = before(at) {
		path = append(path, r.known[at].Key)
	}
	path = append(path, r.known[origin].Key)
	slices.Reverse(path)
	return path
}

// recordsOf returns the ids of the records of some assets, each once, for which fresh reports true.
func recordsOf(assets []engine.Found, fresh func(model.ID) bool) (ids []model.ID) {
	for _, found := range assets {
		if id := found.Record.ID; (len(ids) == 0 || ids[len(ids)-1] != id) && fresh(id) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func isField(found engine.Found) bool { return found.ID != found.Record.ID }

// written is the node's curation, without the cost of making one where there is none.
func written(n *store.Node) model.Curation {
	switch len(n.Notes) {
	case 0:
		return model.Curation{}
	case 1:
		return n.Notes[0].Curation
	}
	return n.Curation()
}
