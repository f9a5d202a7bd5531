package stitch

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/snapshot"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/scope"
)

// derive works the query of each statement into its references. The catalogue serves as the
// schema, which is why this waits until every pass is stored, and happens only for views
// that changed, or whose tables did.
func (s *Stitcher) derive(
	ctx context.Context, statements []Statement, owners engine.Loaded, filter scope.Filter,
) ([]derived, error) {
	results := make([]derived, len(statements))
	var views []*view
	for i, statement := range statements {
		results[i] = derived{
			references: statement.References, allTables: statement.ReferencesListed || statement.TablesListed,
			allColumns: statement.ReferencesListed,
		}
		if owner := owners[statement.Owner]; owner != nil && statement.Query.SQL != "" {
			views = append(views, &view{
				Statement: statement, owner: owner, key: s.tx.RecordKey(owner.ID), result: &results[i],
			})
		}
	}
	onEveryCore(views, func(v *view) { v.tables = v.reads() })
	var keys []model.Key
	for _, v := range views {
		keys = append(keys, v.tables...)
	}
	if err := s.fetchKeys(ctx, keys, s.ignoresCase); err != nil {
		return nil, err
	}
	var ids []model.ID
	for _, key := range keys {
		if node := s.at(key, s.ignoresCase(key[0])); node != nil {
			ids = append(ids, node.ID)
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
	onEveryCore(views, func(v *view) {
		*v.result = v.analyze(find)
		v.result.references = snapshot.WithoutExcluded(v.result.references, filter)
	})
	for _, v := range views {
		for _, warning := range v.warnings {
			s.warn(warning)
		}
	}
	return results, nil
}

func onEveryCore(views []*view, work func(*view)) {
	var workers sync.WaitGroup
	var taken atomic.Int64
	for range min(runtime.GOMAXPROCS(0), len(views)) {
		workers.Go(func() {
			for n := int(taken.Add(1)); n <= len(views); n = int(taken.Add(1)) {
				work(views[n-1])
			}
		})
	}
	workers.Wait()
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
	loaded, err := s.tx.Load(ctx, owners...)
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
	results, err := s.derive(ctx, statements, loaded, scope.Filter{})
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
