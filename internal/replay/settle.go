package replay

import (
	"context"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/internal/parallel"
	"github.com/stocktake/stocktake/lineage/sqlparse"
)

// settling is how far an object is through the last reading.
type settling uint8

const (
	unsettled settling = iota
	underWay
	settled
)

// settle reads again, against the finished schema, what is bound to that and not to the schema of its moment.
func (s *Schema) settle(ctx context.Context, files []*File) error {
	var routines []*Object
	for o := range s.Objects() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if !o.isRoutine() {
			s.settleTable(o)
		} else if o.text != "" {
			routines = append(routines, o)
		}
	}
	if err := parallel.Each(ctx, routines, s.readRoutine); err != nil {
		return err
	}
	s.followCalls(routines)
	for _, o := range routines {
		if !o.Doubtful && o.problem.Kind != "" { // what it calls has been defined since
			o.File.Problems = slices.DeleteFunc(o.File.Problems, func(p sqlparse.Problem) bool { return p == o.problem })
		}
		o.Made.Lineage = s.current(o.Made.Lineage, s.asNamed, s.asNamed)
		if result := o.Made.Result; result != nil {
			result.Lineage = s.current(result.Lineage, s.asNamed, s.asNamed)
		}
		o.Doubtful = o.Doubtful || s.AnyDoubtful(o.Made.In) || s.AnyDoubtful(o.Made.Out)
	}
	return s.settleJobs(ctx, files)
}

// AnyDoubtful reports whether one of the tables is.
func (s *Schema) AnyDoubtful(tables []sqlparse.Table) bool {
	return slices.ContainsFunc(tables, func(name sqlparse.Table) bool {
		o := s.Find(name)
		return o != nil && o.Doubtful
	})
}

// reread reads the statement of an object again, and returns nil if that no longer defines anything.
func (s *Schema) reread(o *Object, lookup sqlparse.Lookup, followsCalls bool) *sqlparse.Statement {
	script, err := s.analyze(o.text, lookup, func(options *sqlparse.Options) {
		options.SearchPath = o.SearchPath
		if !followsCalls {
			options.Routines = nil
		}
	})
	if err != nil || len(script.Statements) == 0 || script.Statements[0].Object == nil {
		return nil
	}
	return &script.Statements[0]
}

func (s *Schema) readRoutine(o *Object) {
	o.Made = s.reread(o, lookupBy(s.findRenamed), true)
	if o.Made == nil {
		o.Made, o.Doubtful = &sqlparse.Statement{}, true
		return
	}
	o.Made.Object = nil
	o.Doubtful = o.Made.Partial()
}

// settleTable settles what a table or a view is made from, and then that.
func (s *Schema) settleTable(o *Object) {
	if o.settled != unsettled {
		return
	}
	o.settled = underWay
	defer func() { o.settled = settled }()
	if o.query == nil {
		return
	}
	stale := o.query.doubts || s.repointed && o.IsDerived()
	doubtful := false
	for _, from := range o.query.sources {
		name := s.behind(from.name)
		stale = stale || name != from.name || s.Shards(name) != nil
		if table := s.Find(name); table != nil {
			s.settleTable(table)
			stale, doubtful = stale || !from.known, doubtful || table.Doubtful
		} else if s.Gone(name) && !s.repointed {
			return // it was read when it could be
		}
	}
	if stale && o.text != "" {
		s.redefine(o)
	}
	o.Doubtful = o.Doubtful || doubtful
}

// expandStars brings up to date the views that select * from o, since SQLite expands that whenever one is read.
func (s *Schema) expandStars(o *Object) {
	if !s.is(sqlparse.SQLite) || o.passing {
		return
	}
	file := s.file
	s.file, o.passing = nil, true // no statement made these changes
	defer func() { s.file, o.passing = file, false }()
	for _, view := range s.dependentsOf(o.Name) {
		if view.Kind != sqlparse.ObjectView || view.passing || view.text == "" || !strings.Contains(view.Definition, "*") {
			continue
		}
		before := view.Columns
		s.redefine(view)
		if !slices.Equal(before, view.Columns) {
			s.expandStars(view)
		}
	}
}

// redefine reads a table or a view again, with its sources under the names that its text has for them.
func (s *Schema) redefine(o *Object) {
	if o.query == nil {
		return
	}
	sources := o.query.sources
	written := make(map[string]int, len(sources))
	for i, from := range slices.Backward(sources) { // so that the first of a name stays
		written[s.dialect.Key(from.written)] = i
	}
	statement := s.reread(o, lookupBy(func(name sqlparse.Table) *Object {
		if at, known := written[s.dialect.Key(name)]; known {
			return s.asWritten(sources[at])
		}
		return s.Find(name)
	}), !o.IsDerived())
	if statement == nil {
		return
	}
	made := statement.Object
	for i := range made.Columns {
		if old := s.Column(o, made.Columns[i].Name); old != nil {
			made.Columns[i].Comment = old.Comment
		}
	}
	waited := o.waits
	o.Columns, o.Constraints = made.Columns, made.Constraints
	s.define(o, statement)
	o.waits = waited
	for i := range o.query.sources {
		if at, known := written[s.dialect.Key(o.query.sources[i].written)]; known {
			o.query.sources[i].name, o.query.sources[i].known = sources[at].name, sources[at].known
		}
	}
	// What depends on o has heard of these changes already.
	key := s.dialect.Key(o.Name)
	dependents := s.dependents[key]
	delete(s.dependents, key)
	for _, from := range sources {
		if len(from.renames) == 0 {
			continue
		}
		for _, r := range from.renames {
			s.renameRead(o, from.name, r.from, r.to)
			s.renameRead(o, from.name, setAside(r.from), r.from)
		}
		if at := o.query.source(s, from.name); at >= 0 {
			o.query.sources[at].renames = from.renames
		}
	}
	for _, c := range o.changes {
		s.alter(o, Change{Change: c})
	}
	s.dependents[key] = dependents
}

// asWritten returns a source with its columns under the names that they had.
func (s *Schema) asWritten(from source) *Object {
	table := s.Find(from.name)
	if table == nil || len(from.renames) == 0 {
		return table
	}
	old := &Object{Object: sqlparse.Object{Columns: slices.Clone(table.Columns)}}
	for i := len(from.renames) - 1; i >= 0; i-- {
		r := from.renames[i]
		if later := s.Column(old, r.from); later != nil {
			later.Name = setAside(later.Name) // it has taken the name since
		}
		if column := s.Column(old, r.to); column != nil {
			column.Name = r.from
		}
	}
	return old
}

// setAside returns a name that nothing has, to be held for a moment.
func setAside(name sqlparse.Ident) sqlparse.Ident { return exact("\x00" + name.Text) }
