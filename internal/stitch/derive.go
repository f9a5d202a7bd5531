package stitch

import (
	"context"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/snapshot"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/parallel"
	"github.com/stocktake/stocktake/scope"
)

// A derivation is statements whose tables have been found, and not yet loaded.
type derivation struct {
	// owners may lack their fields.
	owners  engine.Loaded
	results []derived
	views   []*view
	// named has a key for each time that a statement names a table of its own system.
	named []model.Key
}

func (s *Stitcher) prepare(ctx context.Context, statements []Statement) (_ *derivation, err error) {
	d := &derivation{results: make([]derived, len(statements))}
	owners := make([]model.ID, len(statements))
	for i, statement := range statements {
		owners[i] = statement.Owner
	}
	if d.owners, err = s.tx.Peek(ctx, owners...); err != nil {
		return nil, err
	}
	for i, statement := range statements {
		d.results[i] = derived{
			references: statement.References, allTables: statement.ReferencesListed || statement.TablesListed,
			allColumns: statement.ReferencesListed,
		}
		if d.owners[statement.Owner] == nil {
			continue
		}
		key := s.tx.RecordKey(statement.Owner)
		for _, ref := range statement.References {
			d.named = appendOwn(appendOwn(d.named, ref.From, key[0]), ref.To, key[0])
		}
		if statement.Query.SQL != "" {
			d.views = append(d.views, &view{Statement: statement, key: key, result: &d.results[i]})
		}
	}
	if err := parallel.Each(ctx, d.views, func(v *view) { v.tables = v.reads() }); err != nil {
		return nil, err
	}
	for _, v := range d.views {
		if !v.ReferencesListed {
			d.named = append(d.named, v.tables...)
		}
	}
	return d, s.fetchKeys(ctx, d.named, s.ignoresCase)
}

// appendOwn appends the key of a name, if that lies in its claimant's own system.
func appendOwn(keys []model.Key, name model.Name, system string) []model.Key {
	if name.IsZero() || !name.Connection.IsZero() {
		return keys
	}
	return append(keys, name.KeyIn(system))
}

// derive works the query of each statement into its references. The catalogue serves as the
// schema, which is why this waits until every pass is stored, and happens only for views
// that changed, or whose tables did.
func (s *Stitcher) derive(ctx context.Context, d *derivation, filter scope.Filter) ([]derived, error) {
	var ids []model.ID
	for _, v := range d.views {
		ids = append(ids, v.Owner)
		for _, key := range v.tables {
			if node := s.at(key, s.ignoresCase(key[0])); node != nil {
				ids = append(ids, node.ID)
			}
		}
	}
	tables, err := s.tx.Load(ctx, ids...)
	if err != nil {
		return nil, err
	}
	find := func(key model.Key) *store.Record {
		if node := s.at(key, s.ignoresCase(key[0])); node != nil {
			return tables[node.ID]
		}
		return nil
	}
	err = parallel.Each(ctx, d.views, func(v *view) {
		v.owner = tables[v.Owner]
		*v.result = v.analyze(find)
		v.result.references = snapshot.WithoutExcluded(v.result.references, filter)
	})
	if err != nil {
		return nil, err
	}
	for _, v := range d.views {
		for _, warning := range v.warnings {
			s.warn(warning)
		}
	}
	return d.results, nil
}

// deriveAgain returns the stored mentions, joined by the others that came of the same queries,
// and a copy of each with the columns that its query gives now.
func (s *Stitcher) deriveAgain(
	ctx context.Context, stored []*store.Mention,
) (before, after []*store.Mention, err error) {
	follows := func(m *store.Mention) bool { return m.Query.SQL != "" && !m.Retired }
	var owners []model.ID
	for _, m := range stored {
		if follows(m) {
			owners = append(owners, m.Owner)
		} else {
			again := *m
			before, after = append(before, m), append(after, &again)
		}
	}
	if len(owners) == 0 {
		return before, after, nil
	}
	owned, err := s.tx.Mentions(ctx, store.MentionQuery{Owners: slices.Compact(slices.Sorted(slices.Values(owners)))})
	if err != nil {
		return nil, nil, err
	}
	type definition struct {
		owner model.ID
		query model.Query
	}
	var statements []Statement
	index := map[definition]int{}
	owned = slices.DeleteFunc(owned, func(m *store.Mention) bool { return !follows(m) })
	for _, m := range owned {
		if _, known := index[definition{m.Owner, m.Query}]; !known {
			index[definition{m.Owner, m.Query}] = len(statements)
			statements = append(statements, Statement{Owner: m.Owner, Lineage: model.Lineage{Query: m.Query}})
		}
	}
	d, err := s.prepare(ctx, statements)
	if err != nil {
		return nil, nil, err
	}
	results, err := s.derive(ctx, d, scope.Filter{})
	if err != nil {
		return nil, nil, err
	}
	for _, m := range owned {
		again, st, key := *m, results[index[definition{m.Owner, m.Query}]], referenceKey(m.Reference)
		if i := slices.IndexFunc(st.references, func(r model.Reference) bool {
			return referenceKey(r) == key
		}); i >= 0 && st.allColumns {
			again.Reference.Columns = tidyColumns(st.references[i].Columns)
		}
		before, after = append(before, m), append(after, &again)
	}
	return before, after, nil
}
