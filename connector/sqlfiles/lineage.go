package sqlfiles

import (
	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector/internal/flows"
	"github.com/stocktake/stocktake/internal/replay"
	"github.com/stocktake/stocktake/lineage/sqlparse"
)

// An end is a table that SQL names, and the object that it is if the folder defines it.
type end struct {
	catalog.Name
	object *replay.Object
}

// ends returns a function that finds each table once.
func (w *writer) ends() func(sqlparse.Table) end {
	found := map[sqlparse.Table]end{}
	return func(table sqlparse.Table) end {
		if _, known := found[table]; !known {
			found[table] = w.end(table)
		}
		return found[table]
	}
}

func (w *writer) end(table sqlparse.Table) end {
	if o := w.Whole(w.Find(table)); o != nil {
		return end{catalog.Name{Path: w.Place(o)}, o}
	}
	return end{Name: flows.Stored(w.dialect, w.server, w.Spell(table))}
}

// column spells a column of o, which may be nil, as it is stored.
func (w *writer) column(o *replay.Object, written sqlparse.Ident) string {
	if o != nil {
		if column := w.Column(o, written); column != nil {
			written = column.Name
		}
	}
	return w.dialect.Fold(written)
}

func (w *writer) columns(o *replay.Object, written []sqlparse.Ident) []string {
	names := make([]string, len(written))
	for i, name := range written {
		names[i] = w.column(o, name)
	}
	return names
}

func (w *writer) foreignKeys(o *replay.Object) (references []catalog.Reference) {
	for _, key := range o.Constraints {
		if key.Kind != sqlparse.ConstraintForeignKey || key.References.IsZero() || w.Gone(key.References) {
			continue
		}
		parent := w.end(key.References)
		from, to := w.columns(o, key.Columns), w.columns(parent.object, key.ReferencedColumns)
		if len(to) == 0 && parent.object != nil {
			to = w.columns(parent.object, parent.object.PrimaryKey())
		}
		reference := catalog.Reference{To: parent.Name, Relation: catalog.References}
		for i := 0; i < len(from) && len(from) == len(to); i++ {
			reference.Columns = append(reference.Columns, catalog.ColumnPair{From: from[i], To: to[i]})
		}
		references = append(references, reference)
	}
	return references
}

func (w *writer) viewFlows(o *replay.Object) []catalog.Reference {
	var set flows.Set
	endOf := w.ends()
	add := func(table sqlparse.Table, column sqlparse.Ident, to string) {
		switch from := endOf(table); {
		case from.object == o || table.Temporary:
		case column.IsZero():
			set.Add(from.Name, catalog.Name{})
		default:
			set.Add(from.Name, catalog.Name{}, catalog.ColumnPair{From: w.column(from.object, column), To: to})
		}
	}
	reads := w.Reads(o)
	w.addFunctions(&set, reads.Functions)
	for _, table := range reads.In {
		add(table, sqlparse.Ident{}, "")
	}
	for _, edge := range reads.Edges {
		if flows.Proven(edge) {
			add(edge.From.Table, edge.From.Name, w.column(o, edge.To.Name))
		}
	}
	for _, use := range reads.Uses {
		if flows.Named(use.Column) {
			add(use.Column.Table, use.Column.Name, "")
		}
	}
	return set.References()
}

// addFunctions draws the table functions that the folder defines into what selects from them.
// Of overloads it is not known which is meant.
func (w *writer) addFunctions(set *flows.Set, names []sqlparse.Table) {
	for _, name := range names {
		if found := w.Routines(name); len(found) == 1 {
			set.Add(catalog.Name{Path: w.Place(found[0])}, catalog.Name{})
		}
	}
}

// jobFlows draws a script or a routine between its inputs and its outputs, and the columns
// straight from the one to the other.
func (w *writer) jobFlows(net sqlparse.Lineage) []catalog.Reference {
	var set flows.Set
	var job catalog.Name
	endOf := w.ends()
	w.addFunctions(&set, net.Functions)
	for _, table := range net.In {
		set.Add(endOf(table).Name, job)
	}
	for _, table := range net.Out {
		set.Add(job, endOf(table).Name)
	}
	feeds := map[sqlparse.Table][]catalog.Name{}
	for _, flow := range net.Flows {
		set.Add(endOf(flow.From).Name, endOf(flow.To).Name)
		feeds[flow.From] = append(feeds[flow.From], endOf(flow.To).Name)
	}
	for _, edge := range net.Edges {
		if flows.Proven(edge) && !edge.To.Table.IsZero() {
			from, to := endOf(edge.From.Table), endOf(edge.To.Table)
			set.Add(from.Name, to.Name, catalog.ColumnPair{From: w.column(from.object, edge.From.Name), To: w.column(to.object, edge.To.Name)})
		}
	}
	for _, use := range net.Uses {
		fed := feeds[use.Column.Table]
		if !flows.Named(use.Column) || len(fed) == 0 {
			continue
		}
		// Of several outputs it is not known which the column shapes.
		from, to := endOf(use.Column.Table), job
		if len(fed) == 1 {
			to = fed[0]
		}
		set.Add(from.Name, to, catalog.ColumnPair{From: w.column(from.object, use.Column.Name)})
	}
	return set.References()
}
