package walk

import (
	"cmp"
	"context"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/inherit"
	"github.com/stocktake/stocktake/internal/named"
	"github.com/stocktake/stocktake/lineage/sqlparse"
)

// maxPath keeps the paths along a very long chain from growing with its square.
const maxPath = 32

// An Assessor works out the impact of any number of changes in one view.
type Assessor struct {
	*routes
	// heads has the records that were met, with their fields only where those were needed.
	heads    engine.Loaded
	dialects map[string]sqlparse.Dialect // by system
	// inherited is nil until it is needed.
	inherited *inherit.Resolver
}

// NewAssessor returns an assessor that is good for as long as the view is.
func NewAssessor(ctx context.Context, v *engine.View) (*Assessor, error) {
	r, err := newRoutes(ctx, v)
	r.down = map[model.ID][]*store.Mention{} // the walks overlap
	return &Assessor{routes: r, heads: engine.Loaded{}, dialects: map[string]sqlparse.Dialect{}}, err
}

// Writers says which of the jobs that write to a table a change to it breaks. A routine that names it always does.
type Writers int

// The choices.
const (
	NoWriters     Writers = iota
	NamingWriters         // those that name the table or the column, besides its readers
	OnlyWriters           // all of them, the routines too, and none of its readers
)

// ImpactOptions adjusts one assessment. Depth and Most are no limit if zero.
type ImpactOptions struct {
	Depth, Most int
	Writers     Writers
	// Fate, if set, says what the change itself does about each use.
	Fate func(Use) Fate
	// keysOnly spares working out what the affected assets inherit.
	keysOnly bool
}

// A Fate is what becomes of a use of something that changes.
type Fate int

// The fates.
const (
	Hit     Fate = iota
	Spared       // the change mends or drops the user
	Refused      // the server will not make the change while the foreign key stands
)

// A Use is an asset that reads, writes, calls or refers to another, of which Column may name a part.
type Use struct {
	User, Used       *store.Record
	UserKey, UsedKey model.Key
	Column           string
	// Direct is set if what is used is the very thing that changes.
	Direct bool
	// Refers is set for a foreign key, and Triggers for a trigger on the table or that trigger's function.
	Refers, Triggers bool
}

// NamedIn reports whether SQL names what is used.
func (u Use) NamedIn(names named.Set) bool {
	return names.Has(u.Used.Name, u.Column) || u.Triggers && u.Column != "" && names.Has(named.Row, u.Column)
}

// An Affected is an asset that a change reaches. It converts to the public one.
type Affected struct {
	model.Asset
	Depth    int
	Effect   model.Effect
	Path     []model.Key
	Contacts []string
}

// An Impact is what a change reaches, nearest first.
type Impact struct {
	Affected []Affected
	// Breaks is set if something fails: one of Affected, or whatever fills a table straight from the thing.
	Breaks bool
	// Refusers are the tables whose foreign keys keep the server from making the change.
	Refusers  []model.Key
	Truncated bool
}

// Impact works out what becomes of other assets if start is dropped or changed.
func (a *Assessor) Impact(ctx context.Context, start engine.Found, options ImpactOptions) (Impact, error) {
	s := &spread{Assessor: a, options: options, hits: map[model.ID]*hit{}, triggers: map[[2]model.ID]bool{}}
	if err := s.run(ctx, start); err != nil {
		return Impact{}, err
	}
	if err := a.loadWithAncestors(ctx, s.hits); err != nil {
		return Impact{}, err
	}
	impact := Impact{Breaks: s.unseenFiller || s.refusers != nil, Refusers: s.refusers, Truncated: s.cut}
	for id, h := range s.hits {
		node := a.heads.Node(id)
		isStart := h.depth == 0 || id == start.Record.ID
		if isStart || node == nil || node.Status == model.Deleted {
			continue
		}
		effect := h.effect
		if whole := s.hits[id.Record()]; h.derived && whole != nil && whole.depth > 0 {
			effect = whole.effect
		}
		impact.Breaks = impact.Breaks || effect == model.Breaks && node.MissingSince().IsZero()
		impact.Affected = append(impact.Affected, Affected{
			Asset: model.Asset{ID: id, Key: a.keyOf(h)}, Depth: h.depth, Effect: effect, Path: a.pathTo(h),
		})
	}
	slices.SortFunc(impact.Affected, func(a, b Affected) int {
		return cmp.Or(a.Depth-b.Depth, slices.Compare(a.Key, b.Key), cmp.Compare(a.ID, b.ID))
	})
	if options.Most > 0 && len(impact.Affected) > options.Most {
		impact.Affected, impact.Truncated = slices.Clone(impact.Affected[:options.Most]), true
	}
	if options.keysOnly {
		return impact, nil
	}
	return impact, a.describe(ctx, impact.Affected)
}

// describe fills in the assets, of which it is given the ids and keys, and whom to tell about each.
func (a *Assessor) describe(ctx context.Context, affected []Affected) (err error) {
	if a.inherited == nil && len(affected) > 0 {
		if a.inherited, err = inherit.New(ctx, a.View); err != nil {
			return err
		}
	}
	sight, err := a.Sight(ctx)
	if err != nil {
		return err
	}
	defer conceal(affected, sight)
	for page := range slices.Chunk(affected, 10*engine.PageSize) {
		stored := make([]engine.Found, len(page))
		for i := range page {
			stored[i] = engine.Found{Node: a.heads.Node(page[i].ID), Record: a.heads[page[i].ID.Record()], Key: page[i].Key}
		}
		assets, err := a.inherited.Assets(ctx, a.View, stored)
		if err != nil {
			return err
		}
		for i, asset := range assets {
			page[i].Asset, page[i].Contacts = asset, a.contacts(stored[i].Node, asset.Shown().Owners)
		}
	}
	return nil
}

// conceal leaves of the assets that may not be viewed only what becomes of them, and takes out the code
// of the others, which may name them.
func conceal(affected []Affected, sight engine.Sight) {
	if sight.Sees(nil) {
		return
	}
	// The order among the hidden would say something of their names.
	slices.SortStableFunc(affected, func(a, b Affected) int {
		order := func(of *Affected) model.ID {
			if sight.Sees(of.Key) {
				return 0
			}
			return of.ID
		}
		return cmp.Or(a.Depth-b.Depth, cmp.Compare(order(&a), order(&b)))
	})
	hidden := 0
	for i := range affected {
		one := &affected[i]
		one.Path = sight.ConcealAll(one.Path)
		one.Attributes = engine.WithoutCode(one.Attributes)
		if !sight.Sees(one.Key) {
			hidden++
			key := model.HiddenKey(hidden)
			one.Asset = (&store.Node{ID: one.ID, Name: key[0], Status: model.Present}).Asset(key)
			one.Contacts = []string{}
		}
	}
}

// AddImpact gives each breaking change the keys of the nearest assets, at most limit, that it reaches.
func AddImpact(ctx context.Context, v *engine.View, changes []model.Change, limit int) error {
	a, err := NewAssessor(ctx, v)
	if err != nil {
		return err
	}
	for i := range changes {
		line := &changes[i].Line
		if !line.Breaking || line.BreaksWriters != "" {
			continue
		}
		start, found, err := a.Start(ctx, line.Asset)
		if err != nil {
			return err
		} else if !found {
			continue
		}
		impact, err := a.Impact(ctx, start, ImpactOptions{Most: limit, keysOnly: true})
		if err != nil {
			return err
		}
		for _, affected := range impact.Affected {
			line.Impact = append(line.Impact, affected.Key)
		}
	}
	return nil
}

// Start returns the asset with an id, unless the view has none.
func (a *Assessor) Start(ctx context.Context, id model.ID) (start engine.Found, found bool, err error) {
	if err := a.load(ctx, id); err != nil || a.heads.Node(id) == nil {
		return start, false, err
	}
	return engine.Found{Node: a.heads.Node(id), Record: a.heads[id.Record()], Key: a.Key(a.heads, id)}, true, nil
}

// Contacts says whom to tell about an asset.
func (a *Assessor) Contacts(ctx context.Context, id model.ID) ([]string, error) {
	if err := a.loadWithAncestors(ctx, map[model.ID]*hit{id: nil}); err != nil {
		return nil, err
	}
	one := []Affected{{Asset: model.Asset{ID: id, Key: a.Key(a.heads, id)}}}
	if one[0].Key == nil {
		return []string{}, nil
	}
	err := a.describe(ctx, one)
	return one[0].Contacts, err
}

// load makes assets known, as far as they exist.
func (a *Assessor) load(ctx context.Context, ids ...model.ID) error {
	ids = slices.DeleteFunc(ids, func(id model.ID) bool { return id == 0 || a.heads.Node(id) != nil })
	slices.Sort(ids)
	for page := range slices.Chunk(slices.Compact(ids), 10*engine.PageSize) {
		loaded, err := a.Peek(ctx, page...)
		if err != nil {
			return err
		}
		for id, rec := range loaded {
			if a.heads[id] == nil || rec.Fields != nil {
				a.heads[id] = rec
			}
		}
	}
	return nil
}

func (a *Assessor) loadWithAncestors(ctx context.Context, hits map[model.ID]*hit) error {
	ids := make([]model.ID, 0, len(hits))
	for id := range hits {
		ids = append(ids, id)
	}
	for seen := map[model.ID]bool{}; len(ids) > 0; {
		if err := a.load(ctx, slices.Clone(ids)...); err != nil {
			return err
		}
		var parents []model.ID
		for _, id := range ids {
			if rec := a.heads[id.Record()]; rec != nil && rec.Parent != 0 && !seen[rec.Parent] {
				seen[rec.Parent] = true
				parents = append(parents, rec.Parent)
			}
		}
		ids = parents
	}
	return nil
}

func (a *Assessor) keyOf(h *hit) model.Key {
	if h.key == nil {
		h.key = a.Key(a.heads, h.id)
	}
	return h.key
}

// pathTo returns the keys from the start to h. Of a longer path it keeps the first and the last ones.
func (a *Assessor) pathTo(h *hit) []model.Key {
	path := make([]model.Key, 0, min(h.depth+1, maxPath))
	at := h
	for ; at.via != nil && len(path) < maxPath-1; at = at.via {
		path = append(path, a.keyOf(at))
	}
	path = append(path, a.keyOf(h.start))
	slices.Reverse(path)
	return path
}

// contacts returns the owners that people gave the asset or the nearest thing that holds it; failing
// those, the others that it inherits; and failing those, the role that owns it in its database.
func (a *Assessor) contacts(asset *store.Node, shown []string) []string {
	role := []string{}
	for node := asset; node != nil; node = a.heads.Node(node.Parent) {
		if len(node.Notes) > 0 && len(node.Curation().Owners) > 0 {
			return node.Curation().Owners
		}
		if owner := node.Attributes().Get(model.AttrOwner); owner != "" && len(role) == 0 {
			role = []string{owner}
		}
	}
	if len(shown) > 0 {
		return shown
	}
	return role
}
