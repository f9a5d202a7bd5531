package lineage

import (
	"context"
	"slices"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/search/index"
)

// Resolver is the [catalog.Resolver] to give a catalogue, so that deleting and restoring
// redraw links at once.
type Resolver struct{}

var _ catalog.Resolver = Resolver{}

// Resolve resolves again the mentions of tables with these names.
func (Resolver) Resolve(ctx context.Context, tx *engine.Tx, names []string) error {
	s, err := NewStitcher(ctx, tx)
	if err != nil {
		return err
	}
	tx.Touch(names...)
	return s.Settle(ctx)
}

// A Stitcher draws and resolves links within one transaction. It is for packages that
// bring references in, such as harvest.
type Stitcher struct {
	// Warnings collects what a person should know, each once.
	Warnings []string
	// Explain has it find out what [Stitcher.Unresolved] tells.
	Explain bool

	*matcher
	tx       *engine.Tx
	automap  bool
	model    catalog.Model
	mappings map[string]catalog.Relation
	// split says of a call whether it points into several systems.
	split, surveyed map[call]bool
	warned          map[string]bool
	// reaches has the systems that each call automaps into, and misses the new names that found no table.
	reaches map[call][]string
	misses  map[miss]map[string]bool
}

// NewStitcher reads the dictionary, the aliases and the model, which must not change
// while it is in use.
func NewStitcher(ctx context.Context, tx *engine.Tx) (*Stitcher, error) {
	s := &Stitcher{tx: tx, split: map[call]bool{}, surveyed: map[call]bool{}, warned: map[string]bool{}}
	s.reaches, s.misses = map[call][]string{}, map[miss]map[string]bool{}
	settings, err := tx.Settings(ctx)
	if err != nil {
		return nil, err
	}
	s.automap = settings.Automap
	if s.model, err = tx.Model(ctx); err != nil {
		return nil, err
	}
	if s.mappings, _, err = mappings.Get(ctx, tx, "all"); err != nil {
		return nil, err
	}
	s.matcher, err = newMatcher(ctx, tx.View)
	return s, err
}

func (s *Stitcher) warn(message string) {
	if !s.warned[message] {
		s.warned[message], s.Warnings = true, append(s.Warnings, message)
	}
}

// Settle resolves again the mentions of every name that the transaction has touched.
func (s *Stitcher) Settle(ctx context.Context) error {
	for names := s.tx.TakeTouched(); len(names) > 0; names = s.tx.TakeTouched() {
		for page := range slices.Chunk(names, 2*engine.PageSize) {
			labels := make([]string, len(page))
			for i, name := range page {
				labels[i] = index.NameLabel(name)
			}
			err := s.tx.MentionPages(ctx, catalog.MentionQuery{Labels: labels}, func(stored []*catalog.Mention) error {
				s.finder = newFinder(s.tx.View)
				before, after, err := s.deriveAgain(ctx, stored)
				if err != nil {
					return err
				}
				return s.resolve(ctx, before, after)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// A side is one end of a mention that is being resolved.
type side struct {
	m    *catalog.Mention
	name catalog.Name
	was  store.End
	end  *store.End
}

func (s side) needsPlaceholder() bool { return s.end.How == catalog.Unresolved && !s.m.Retired }

// resolve finds the ends of the mentions in after, and stores them in place of before.
// A mention that was stored already still holds the ends that it had.
func (s *Stitcher) resolve(ctx context.Context, before, after []*catalog.Mention) error {
	if err := s.fetch(ctx, after); err != nil {
		return err
	}
	if err := s.weighCalls(ctx, before, after); err != nil {
		return err
	}
	var sides []side
	var unresolved []catalog.Key
	for _, m := range after {
		for _, side := range []side{{m: m, name: m.Reference.From, end: &m.From}, {m: m, name: m.Reference.To, end: &m.To}} {
			side.was, *side.end = *side.end, s.end(m, side.name)
			sides = append(sides, side)
			if side.needsPlaceholder() {
				unresolved = append(unresolved, s.written(m, side.name))
				if s.Explain && side.was.Asset == 0 && !side.name.Connection.IsZero() {
					s.missed(m, side.name)
				}
			}
		}
	}
	if _, err := s.findPlaceholders(ctx, unresolved); err != nil {
		return err
	}
	var shifts []shift
	var ends, left []catalog.ID
	for _, side := range sides {
		if side.needsPlaceholder() {
			side.end.Asset = s.placeholder(s.written(side.m, side.name))
		}
		if side.was.Asset != 0 && side.end.Asset != 0 && side.was.Asset != side.end.Asset {
			shifts = append(shifts, shift{name: side.name, was: side.was, now: *side.end})
		}
		if side.was.How == catalog.Unresolved && side.was != *side.end {
			left = append(left, side.was.Asset)
		}
		ends = append(ends, side.end.Asset)
	}
	if err := s.dropHearsay(ctx, left); err != nil {
		return err
	}
	if err := s.refine(ctx, after, ends); err != nil {
		return err
	}
	if err := s.tx.Relink(ctx, before, after); err != nil {
		return err
	}
	for _, moved := range shifts {
		if err := s.follow(ctx, moved); err != nil {
			return err
		}
	}
	return s.sweepPlaceholders(ctx, before, ends)
}

// fetch reads the owners, and the tables that mentions name in their own systems.
func (s *Stitcher) fetch(ctx context.Context, mentions []*catalog.Mention) error {
	owners := make([]catalog.ID, len(mentions))
	for i, m := range mentions {
		owners[i] = m.Owner
	}
	if _, err := s.tx.Peek(ctx, owners...); err != nil {
		return err
	}
	var keys []catalog.Key
	for _, m := range mentions {
		for _, name := range []catalog.Name{m.Reference.From, m.Reference.To} {
			if !name.IsZero() && name.Connection.IsZero() {
				keys = append(keys, s.written(m, name))
			}
		}
	}
	return s.fetchKeys(ctx, keys, s.ignoresCase)
}

// written returns the key that a name spells, which is also that of its placeholder.
func (s *Stitcher) written(m *catalog.Mention, name catalog.Name) catalog.Key {
	if name.Connection.IsZero() {
		return catalog.KeyIn(s.tx.RecordKey(m.Owner)[0], name.Path)
	}
	return placeholderKey(name)
}

// end resolves a name. If it is unresolved, it has no asset yet.
func (s *Stitcher) end(m *catalog.Mention, name catalog.Name) store.End {
	if name.IsZero() && m.Reference.Word == WordNames {
		return store.End{How: catalog.Native}
	} else if name.IsZero() {
		return store.End{Asset: m.Owner, How: catalog.Native}
	}
	if name.Connection.IsZero() {
		key := s.written(m, name)
		if node := s.at(key, s.ignoresCase(key[0])); node != nil {
			return store.End{Asset: node.ID, How: catalog.Native}
		}
	} else {
		found := s.match(m.Claimant, m.Owner, name)
		allowed := found.how != catalog.Automap || s.automap && !s.split[callOf(m.Claimant, name.Connection)]
		if node := found.only(); node != nil && allowed {
			return store.End{Asset: node.ID, How: found.how}
		}
	}
	return store.End{How: catalog.Unresolved}
}

// refine gives resolved mentions their relations and their pairs of columns.
func (s *Stitcher) refine(ctx context.Context, mentions []*catalog.Mention, ends []catalog.ID) error {
	loaded, err := s.tx.Load(ctx, ends...)
	if err != nil {
		return err
	}
	for _, m := range mentions {
		m.Pairs = nil
		from, to := loaded[m.From.Asset], loaded[m.To.Asset]
		if from == nil || to == nil {
			continue
		}
		m.Relation = s.relation(m, from.Kind, to.Kind)
		for _, columns := range m.Reference.Columns {
			pair := store.Pair{From: s.column(m, from, columns.From)}
			if columns.To != "" {
				pair.To = s.column(m, to, columns.To)
			}
			if pair.From != 0 && (pair.To != 0 || columns.To == "") {
				m.Pairs = append(m.Pairs, pair)
			}
		}
	}
	return nil
}

// column returns the id of the named column, or zero. A placeholder gains the columns
// that are mentioned; a real table is never changed by a mention.
func (s *Stitcher) column(m *catalog.Mention, rec *catalog.Record, name string) catalog.ID {
	if rec.Status == catalog.Referenced {
		return s.placeholderField(rec, rec.ID, name).ID
	}
	_, gone := rec.Absence()
	current := func(n *store.Node) bool {
		_, absent := n.Absence()
		// A link may outlive a query that cannot be read, but not the owner's column.
		return n.Status != catalog.Deleted && (!absent || rec.ID != m.Owner || gone)
	}
	for i := range rec.Fields {
		if field := &rec.Fields[i]; field.Name == name && field.Parent == rec.ID && current(field) {
			return field.ID
		}
	}
	if field := engine.FieldAt(rec, &rec.Node, []string{name}, true, current); field != nil {
		return field.ID
	}
	return 0
}
