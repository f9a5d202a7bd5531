package stitch

import (
	"context"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/search/index"
)

// Resolver redraws the links that a deletion or a restore disturbs.
type Resolver struct{}

var _ engine.Resolver = Resolver{}

// Resolve resolves again the mentions of tables with these names.
func (Resolver) Resolve(ctx context.Context, tx *engine.Tx, names []string) error {
	s, err := NewStitcher(ctx, tx)
	if err != nil {
		return err
	}
	tx.Touch(names...)
	return s.Settle(ctx)
}

// A Stitcher draws and resolves links within one transaction.
type Stitcher struct {
	// Warnings collects what a person should know, each once.
	Warnings []string
	// Explain has it find out what [Stitcher.Unresolved] tells.
	Explain bool

	chooser
	tx       *engine.Tx
	model    model.Model
	mappings map[string]model.Relation
	surveyed map[call]bool
	warned   map[string]bool
	// stating is the source whose statements are being drawn, if any.
	stating string
	// misses has the new names that found no table.
	misses map[miss]map[string]bool
}

// NewStitcher reads the dictionary, the aliases and the model, which must not change
// while it is in use.
func NewStitcher(ctx context.Context, tx *engine.Tx) (*Stitcher, error) {
	s := &Stitcher{tx: tx, surveyed: map[call]bool{}, warned: map[string]bool{}}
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
			err := s.tx.MentionPages(ctx, store.MentionQuery{Labels: labels}, func(stored []*store.Mention) error {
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
	m    *store.Mention
	name model.Name
	was  store.End
	end  *store.End
}

func (s side) needsPlaceholder() bool { return s.end.How == model.Unresolved && !s.m.Retired }

// resolve finds the ends of the mentions in after, and stores them in place of before.
// A mention that was stored already still holds the ends that it had.
func (s *Stitcher) resolve(ctx context.Context, before, after []*store.Mention) error {
	if err := s.fetch(ctx, after); err != nil {
		return err
	}
	if err := s.weighCalls(ctx, before, after); err != nil {
		return err
	}
	var sides []side
	var unresolved []model.Key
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
	if err := s.writeThrough(ctx, after); err != nil {
		return err
	}
	if _, err := s.findPlaceholders(ctx, unresolved); err != nil {
		return err
	}
	var shifts []shift
	var ends, left []model.ID
	for _, side := range sides {
		if side.needsPlaceholder() {
			*side.end = s.standIn(s.written(side.m, side.name))
		}
		if side.was.Asset != 0 && side.end.Asset != 0 && side.was.Asset != side.end.Asset {
			shifts = append(shifts, shift{name: side.name, was: side.was, now: *side.end})
		}
		if side.was.How == model.Unresolved && side.was != *side.end {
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
	if err := s.touchSynonyms(ctx, before, after); err != nil {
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
func (s *Stitcher) fetch(ctx context.Context, mentions []*store.Mention) error {
	owners := make([]model.ID, len(mentions))
	for i, m := range mentions {
		owners[i] = m.Owner
	}
	if err := s.tx.KnowKeys(ctx, owners...); err != nil {
		return err
	}
	var keys []model.Key
	for _, m := range mentions {
		for _, name := range []model.Name{m.Reference.From, m.Reference.To} {
			if !name.IsZero() && name.Connection.IsZero() {
				keys = append(keys, s.written(m, name))
			}
		}
	}
	return s.fetchKeys(ctx, keys, s.ignoresCase)
}

// written returns the key that a name spells, which is also that of its placeholder.
func (s *Stitcher) written(m *store.Mention, name model.Name) model.Key {
	if name.Connection.IsZero() {
		return name.KeyIn(s.tx.RecordKey(m.Owner)[0])
	}
	return placeholderKey(name)
}

// end resolves a name. If it is unresolved, it has no asset yet.
func (s *Stitcher) end(m *store.Mention, name model.Name) store.End {
	if name.IsZero() && m.Reference.Word == WordNames {
		return store.End{How: model.Native}
	} else if name.IsZero() {
		return store.End{Asset: m.Owner, How: model.Native}
	}
	if node, how := s.choose(s.callerOf(m), name); node != nil {
		return store.End{Asset: node.ID, How: how}
	}
	return store.End{How: model.Unresolved}
}

func (s *Stitcher) callerOf(m *store.Mention) caller {
	return caller{claimant: m.Claimant, owner: m.Owner, system: func() string { return s.tx.RecordKey(m.Owner)[0] }}
}

// refine gives resolved mentions their relations and their pairs of columns.
func (s *Stitcher) refine(ctx context.Context, mentions []*store.Mention, ends []model.ID) error {
	loaded, err := s.tx.Load(ctx, ends...)
	if err != nil {
		return err
	}
	fields := newFieldFinder()
	for _, m := range mentions {
		m.Pairs = nil
		from, to := loaded[m.From.Asset], loaded[m.To.Asset]
		if from == nil || to == nil {
			continue
		}
		m.Relation = s.relation(m, from.Kind, to.Kind)
		for _, columns := range m.Reference.Columns {
			pair := store.Pair{From: fields.column(m, from, columns.From)}
			if columns.To != "" {
				pair.To, pair.Copy = fields.column(m, to, columns.To), columns.Copy
			}
			if pair.From != 0 && (pair.To != 0 || columns.To == "") {
				m.Pairs = append(m.Pairs, pair)
			}
		}
		agreeOnCopies(m.Pairs)
	}
	fields.putGrown(s.tx)
	return nil
}

func resolveLabelled(ctx context.Context, tx *engine.Tx, label string) error {
	if err := tx.TouchMentions(ctx, label); err != nil {
		return err
	}
	return Resolver{}.Resolve(ctx, tx, nil)
}
