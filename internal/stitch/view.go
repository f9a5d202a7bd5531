package stitch

import (
	"fmt"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/lineage/sqlparse"
)

// A view is an item that is defined by a query.
type view struct {
	Statement
	owner   *store.Record
	key     model.Key
	dialect sqlparse.Dialect
	// needsSchema is set if the text alone does not say where each column comes from.
	needsSchema bool
	// tables are those that it reads in its own system.
	tables   []model.Key
	result   *derived
	warnings []string
}

// reads returns the keys of the tables in the view's own system that the query names.
func (v *view) reads() (keys []model.Key) {
	v.dialect, _ = sqlparse.ParseDialect(v.Query.Dialect) // an unknown one is read as generic SQL
	if v.ReferencesListed {
		for _, ref := range v.References {
			keys = appendOwn(keys, ref.From, v.key[0])
		}
	} else if script, err := sqlparse.Analyze(v.Query.SQL, sqlparse.Options{Dialect: v.dialect}); err == nil {
		for _, st := range script.Statements {
			v.needsSchema = v.needsSchema || needsSchema(&st)
			for _, table := range st.In {
				keys = appendOwn(keys, v.name(table), v.key[0])
			}
		}
	}
	return keys
}

func needsSchema(st *sqlparse.Statement) bool {
	return !st.Complete() || slices.ContainsFunc(st.Edges, func(e sqlparse.Edge) bool { return e.From.IsStar() }) ||
		slices.ContainsFunc(st.Uses, func(u sqlparse.Use) bool { return u.Column.Table.IsZero() })
}

// name completes the name of a table from the place of the view.
func (v *view) name(table sqlparse.Table) model.Name {
	var path []string
	for _, part := range table.Parts() {
		path = append(path, v.dialect.Fold(part))
	}
	if !table.Server.IsZero() {
		return model.Name{Connection: model.Connection{Alias: v.dialect.Fold(table.Server)}, Path: path}
	}
	place := v.key.Place()
	place = slices.Concat(place[:max(0, len(place)-len(path))], path)
	if i := slices.IndexFunc(v.Synonyms, func(s model.Synonym) bool { return slices.Equal(s.Place, place) }); i >= 0 {
		place = v.Synonyms[i].Table
	}
	return model.Name{Path: place}
}

func (v *view) analyze(find func(model.Key) *store.Record) derived {
	st := derived{references: slices.Clone(v.References), allTables: v.ReferencesListed || v.TablesListed}
	lookup := func(table sqlparse.Table) (sqlparse.TableInfo, bool) {
		if name := v.name(table); name.Connection.IsZero() {
			if rec := find(model.KeyIn(v.key[0], name.Path)); rec != nil {
				return sqlparse.TableInfo{Columns: columnsOf(rec)}, true
			}
		}
		return sqlparse.TableInfo{}, false
	}
	script, err := sqlparse.Analyze(v.Query.SQL, sqlparse.Options{Dialect: v.dialect, Lookup: lookup})
	if err != nil {
		v.warnings = append(v.warnings, fmt.Sprintf("the SQL of %s was not read: %v", v.key, err))
		return st
	}
	read := len(script.Statements) > 0
	for i := range script.Statements {
		parsed := &script.Statements[i]
		v.addReferences(&st, parsed)
		if j := slices.IndexFunc(parsed.Problems, func(p sqlparse.Problem) bool {
			return p.Kind != sqlparse.ProblemUnresolved
		}); j >= 0 {
			v.warnings = append(v.warnings, fmt.Sprintf(
				"the SQL of %s was read only in part, so none of its links was retired: %s", v.key, parsed.Problems[j]))
			read = false
		}
	}
	st.allTables = st.allTables || read
	st.allColumns = read
	// The query can give the columns again only if it alone gave them now.
	queryAlone := len(v.Synonyms) == 0 && !slices.ContainsFunc(v.References, isStated)
	if read && v.needsSchema && queryAlone {
		st.query = v.Query
	}
	return st
}

func isStated(ref model.Reference) bool { return ref.Seen.IsZero() }

func (v *view) addReferences(st *derived, parsed *sqlparse.Statement) {
	byTable := map[string]int{}
	for _, table := range parsed.In {
		ref := model.Reference{From: v.name(table), Relation: model.Flows}
		key := referenceKey(ref)
		i := slices.IndexFunc(st.references, func(r model.Reference) bool { return referenceKey(r) == key })
		if i < 0 && !v.ReferencesListed {
			i = len(st.references)
			st.references = append(st.references, ref)
		}
		if i >= 0 {
			byTable[v.dialect.Key(table)] = i
		}
	}
	add := func(from sqlparse.Column, to string, isCopy bool) {
		if i, ok := byTable[v.dialect.Key(from.Table)]; ok && !from.IsStar() {
			ref := &st.references[i]
			ref.Columns = append(ref.Columns, model.ColumnPair{From: v.dialect.Fold(from.Name), To: to, Copy: isCopy})
		}
	}
	// The source has the last word on what the view's columns are called.
	columns := columnsOf(v.owner)
	inOrder := len(columns) == len(parsed.Columns) && !slices.ContainsFunc(parsed.Columns, func(o sqlparse.Output) bool {
		return sqlparse.Column{Name: o.Name}.IsStar()
	})
	inOrder = inOrder && (!v.needsSchema || !displaced(parsed.Columns, columns))
	for _, edge := range parsed.Edges {
		switch {
		case edge.Guess:
		case inOrder && edge.Output > 0:
			add(edge.From, columns[edge.Output-1], edge.Copy)
		default:
			add(edge.From, v.dialect.Fold(edge.To.Name), edge.Copy)
		}
	}
	for _, use := range parsed.Uses {
		add(use.Column, "", false)
	}
}

// displaced reports whether a star was expanded to other columns than the view has, as when some
// are excluded or out of date. If none has the name of a column, the view has renamed them all.
func displaced(outputs []sqlparse.Output, columns []string) bool {
	named, differs := false, false
	seen := map[string]bool{} // the source renames a second column of one name
	for i, output := range outputs {
		if name := model.Fold(output.Name.Text); output.Expr == "" && !seen[name] {
			seen[name], differs = true, differs || name != model.Fold(columns[i])
		}
	}
	for _, column := range columns {
		named = named || seen[model.Fold(column)]
	}
	return named && differs
}

// columnsOf returns the columns that the source last showed, in order.
func columnsOf(rec *store.Record) (names []string) {
	_, gone := rec.Absence()
	for i := range rec.Fields {
		field := &rec.Fields[i]
		_, absent := field.Absence()
		isColumn := field.Parent == rec.ID && catalogued(field)
		if isColumn && (gone || !absent) {
			names = append(names, field.Name)
		}
	}
	return names
}
