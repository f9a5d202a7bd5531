package joins

import (
	"context"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/stitch"
	"github.com/stocktake/stocktake/lineage/sqlparse"
)

// isInput reports whether a mention says that its owner reads a table.
func isInput(m *store.Mention) bool {
	return m.Relation == model.Flows && m.Owner != 0 && m.To.Asset == m.Owner && m.From.Asset != 0 && !m.Retired
}

// An input is a table that a view reads, and the place that the view's source gave for it.
type input struct {
	*table
	written []string
}

// readViews adds the joins in the SQL of those readers that have some, and have not been read.
func (g *graph) readViews(ctx context.Context, readers []model.ID) error {
	views := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(readers))), func(id model.ID) bool {
		return g.tables[id] == nil || g.tables[id].definition == ""
	})
	if len(views) == 0 {
		return nil
	}
	mentions, err := g.view.Mentions(ctx, store.MentionQuery{Owners: views})
	if err != nil {
		return err
	}
	mentions = slices.DeleteFunc(mentions, func(m *store.Mention) bool { return !isInput(m) })
	read := make([]model.ID, len(mentions))
	for i, m := range mentions {
		read[i] = m.From.Asset
	}
	if err := g.load(ctx, read); err != nil {
		return err
	}
	inputs := map[model.ID][]input{}
	for _, m := range mentions {
		if t := g.tables[m.From.Asset]; t != nil {
			inputs[m.Owner] = append(inputs[m.Owner], input{t, m.Reference.From.Path})
		}
	}
	for _, id := range views {
		dialect, err := g.dialect(ctx, g.tables[id].key[0])
		if err != nil {
			return err
		}
		g.readView(g.tables[id], dialect, inputs[id])
	}
	return nil
}

func (g *graph) dialect(ctx context.Context, system string) (dialect sqlparse.Dialect, err error) {
	dialect, known := g.dialects[system]
	if known {
		return dialect, ctx.Err()
	}
	dialect, err = stitch.DialectOf(ctx, g.view, system)
	g.dialects[system] = dialect
	return dialect, err
}

func (g *graph) readView(view *table, dialect sqlparse.Dialect, inputs []input) {
	sql := view.definition
	view.definition = ""
	byName := map[string][]input{}
	for _, in := range inputs {
		for _, names := range [][]string{in.written, in.key} {
			if len(names) > 0 {
				last := model.Fold(names[len(names)-1])
				byName[last] = append(byName[last], in)
			}
		}
	}
	find := func(name sqlparse.Table) *table {
		return meant(name, dialect, view, byName[model.Fold(dialect.Fold(name.Name))])
	}
	lookup := func(name sqlparse.Table) (sqlparse.TableInfo, bool) {
		if t := find(name); t != nil {
			return sqlparse.TableInfo{Columns: t.columns}, true
		}
		return sqlparse.TableInfo{}, false
	}
	script, err := sqlparse.Analyze(sql, sqlparse.Options{Dialect: dialect, Joins: true, Lookup: lookup})
	if err != nil || script.Partial() { // the sync has warned of it
		return
	}
	for i := range script.Statements {
		for _, join := range script.Statements[i].Joins {
			left, right := find(join.Left), find(join.Right)
			if left == nil || right == nil {
				continue
			}
			columns := make([]model.ColumnPair, len(join.On))
			for j, on := range join.On {
				columns[j] = model.ColumnPair{From: left.named(dialect.Fold(on[0])), To: right.named(dialect.Fold(on[1]))}
			}
			// Views are read one by one, so if this one is listed already it is the last.
			if e, _ := g.edge(left, right, columns); e != nil &&
				(e.views == nil || !slices.Equal(e.views[len(e.views)-1], view.key)) {
				e.views = append(e.views, view.key)
			}
		}
	}
}

// meant returns the input that a name in a view's SQL stands for, or nil. Of several that end in
// the name, it takes the one beside the view or none.
func meant(name sqlparse.Table, dialect sqlparse.Dialect, view *table, inputs []input) *table {
	var path []string
	for _, part := range name.Parts() {
		path = append(path, dialect.Fold(part))
	}
	place := view.key.Place()
	beside := slices.Concat([]string(place[:max(0, len(place)-len(path))]), path)
	exactly := func(a, b string) bool { return a == b }
	for _, same := range []func(a, b string) bool{exactly, strings.EqualFold} {
		for _, end := range [][]string{beside, path} {
			var found []*table
			for _, in := range inputs {
				if (endsIn(in.written, end, same) || endsIn(in.key, end, same)) && !slices.Contains(found, in.table) {
					found = append(found, in.table)
				}
			}
			if len(found) == 1 {
				return found[0]
			}
		}
	}
	return nil
}

func endsIn(names, end []string, same func(a, b string) bool) bool {
	return len(names) >= len(end) && slices.EqualFunc(names[len(names)-len(end):], end, same)
}
