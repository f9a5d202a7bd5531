package replay

import (
	"context"
	"slices"

	"github.com/stocktake/stocktake/internal/parallel"
	"github.com/stocktake/stocktake/lineage/sqlparse"
)

// activity is what a file does to data, as against what it defines. Its maps are by the keys of names.
type activity struct {
	job   sqlparse.Lineage
	epoch int // of the schema when the file began
	// queried and written are by the file's own statements, and carried has the names that a rename or a
	// swap then gave the written.
	queried, written, carried map[string]bool
	// read and filled have what the names meant: when first read, and at the end of the file.
	read, filled map[string]binding
	// reshaped has the tables whose columns the file changed.
	reshaped map[*Object]bool
	// calls are by its own statements too.
	calls map[sqlparse.Call]bool
}

// A binding is a table, which is nil if it was not known, as it was after so many renames of its columns.
type binding struct {
	table   *Object
	renames int
}

func bind(o *Object) binding {
	if o == nil {
		return binding{}
	}
	return binding{o, len(o.renames)}
}

func newActivity(s *Schema) *activity {
	return &activity{
		epoch: s.epoch, queried: map[string]bool{}, written: map[string]bool{}, carried: map[string]bool{},
		read: map[string]binding{}, filled: map[string]binding{}, reshaped: map[*Object]bool{},
		calls: map[sqlparse.Call]bool{},
	}
}

// note takes in a statement before it is played.
func (a *activity) note(s *Schema, statement *sqlparse.Statement) {
	var written []sqlparse.Table
	switch statement.Kind {
	case sqlparse.KindQuery, sqlparse.KindCopy:
		for _, table := range statement.In {
			a.queried[s.dialect.Key(table)] = true
		}
		written = statement.Out
	case sqlparse.KindInsert, sqlparse.KindUpdate, sqlparse.KindDelete, sqlparse.KindMerge, sqlparse.KindCall:
		written = statement.Out
	case sqlparse.KindCreate:
		// CREATE TABLE LIKE reads a table too, but fills no column.
		o := statement.Object
		plainTable := o != nil && o.Kind == sqlparse.ObjectTable && o.Refresh == ""
		if plainTable && (len(statement.Edges) > 0 || o.Definition != "") {
			written = []sqlparse.Table{o.Name}
		}
	case sqlparse.KindOther:
		if statement.Calls != nil {
			written = statement.Out
		}
	default:
	}
	for _, call := range statement.Calls {
		if statement.Object == nil || written != nil {
			a.calls[call] = true
		}
	}
	for _, table := range written {
		a.written[s.dialect.Key(table)] = true
	}
	if statement.Changes == nil && (statement.Object == nil || written != nil || statement.Object.Name.Temporary) {
		for _, table := range slices.Concat(statement.In, written) {
			if key := s.dialect.Key(table); a.read[key].table == nil {
				a.read[key] = bind(s.Find(table))
			}
		}
	}
	for _, c := range statement.Changes {
		a.noteChange(s, c)
	}
}

func (a *activity) noteChange(s *Schema, c sqlparse.Change) {
	this, other := s.dialect.Key(c.Object), s.dialect.Key(c.Other)
	switch c.Op {
	case sqlparse.OpRename:
		a.carried[other] = a.carried[other] || a.writes(this)
	case sqlparse.OpSwap:
		for key, name := range map[string]sqlparse.Table{this: c.Object, other: c.Other} {
			if a.written[key] {
				a.filled[key] = bind(s.Find(name)) // its rows go with it
			}
		}
		a.carried[this], a.carried[other] = a.writes(other), a.writes(this)
	case sqlparse.OpAddColumn, sqlparse.OpDropColumn, sqlparse.OpSetType, sqlparse.OpSetNotNull, sqlparse.OpRedefineColumn:
		a.reshaped[s.Find(c.Object)] = true
	default:
	}
}

func (a *activity) writes(key string) bool { return a.written[key] || a.carried[key] }

// finish takes out of a script's net lineage what merely comes of its definitions.
func (a *activity) finish(s *Schema, f *File, net sqlparse.Lineage) {
	unwritten := func(from, to sqlparse.Table) bool {
		_, isRead := a.read[s.dialect.Key(from)]
		return !a.writes(s.dialect.Key(to)) || !isRead && !from.IsZero()
	}
	a.job = net
	if len(a.written)+len(a.queried)+len(a.calls) == 0 {
		f.activity = nil
		return
	}
	job := &a.job
	job.Functions = nil
	job.Calls = slices.DeleteFunc(job.Calls, func(call sqlparse.Call) bool { return !a.calls[call] })
	job.Loads = slices.DeleteFunc(job.Loads, func(load sqlparse.Transfer) bool {
		return unwritten(sqlparse.Table{}, load.Table)
	})
	job.Flows = slices.DeleteFunc(job.Flows, func(flow sqlparse.Flow) bool { return unwritten(flow.From, flow.To) })
	for _, flow := range job.Flows {
		a.queried[s.dialect.Key(flow.From)] = true
	}
	job.In = slices.DeleteFunc(job.In, func(t sqlparse.Table) bool { return !a.queried[s.dialect.Key(t)] })
	job.Out = slices.DeleteFunc(job.Out, func(t sqlparse.Table) bool { return unwritten(sqlparse.Table{}, t) })
	job.Edges = slices.DeleteFunc(job.Edges, func(e sqlparse.Edge) bool { return unwritten(e.From.Table, e.To.Table) })
	for _, table := range job.Out {
		if key := s.dialect.Key(table); a.filled[key].table == nil {
			a.filled[key] = bind(s.findRenamed(table))
		}
	}
}

func (s *Schema) settleJobs(ctx context.Context, files []*File) error {
	var newest *File
	var stale []*File
	for _, f := range files {
		if f.Migration {
			newest = f
		}
		if f.activity != nil && len(f.activity.job.In)+len(f.activity.job.Calls) > 0 && f.activity.isStale(s, f) {
			stale = append(stale, f)
		}
	}
	if err := parallel.Each(ctx, stale, s.readJob); err != nil {
		return err
	}
	for _, f := range files {
		if f.Migration && f != newest {
			f.Partial = false
		}
		switch {
		case f.activity == nil:
		case f.Migration:
			f.activity.job = s.lasting(f, f == newest)
		default:
			f.activity.job = s.current(f.activity.job, s.asNamed, s.asNamed)
		}
	}
	return nil
}

// isStale reports whether a file is to be read again. A migration only is if it ran before its tables were made.
func (a *activity) isStale(s *Schema, f *File) bool {
	if !f.Migration {
		return a.epoch != s.epoch
	}
	return slices.ContainsFunc(slices.Concat(f.activity.job.In, f.activity.job.Out), func(name sqlparse.Table) bool {
		o := s.Find(name)
		key := s.dialect.Key(name)
		return o != nil && o.File != f && a.read[key].table == nil && a.filled[key].table == nil
	})
}

func (s *Schema) readJob(f *File) {
	script, err := s.analyze(f.Text, lookupBy(s.findRenamed), nil)
	if err != nil {
		return // it would have failed the first time
	}
	f.activity = newActivity(s)
	again := &File{}
	for i := range script.Statements {
		f.activity.note(s, &script.Statements[i])
		new(reading).note(again, &script.Statements[i])
	}
	f.Problems, f.Partial = again.Problems, again.Partial // what it calls may have been defined since
	f.activity.finish(s, f, script.Net)
}

// lasting returns what is left of a migration's job. It ran once, so that is only where a table came from
// that it built whole: from a query, or aside and then put in place. The newest migration also shows what else
// it copies, unless that is to fill in a table that it changes.
func (s *Schema) lasting(f *File, newest bool) sqlparse.Lineage {
	a := f.activity
	source := func(name sqlparse.Table) (binding, bool) {
		b := a.read[s.dialect.Key(name)]
		if b.table == nil {
			return s.asNamed(name)
		}
		return b, !b.table.dropped
	}
	target := func(name sqlparse.Table) (binding, bool) {
		b := a.filled[s.dialect.Key(name)]
		if b.table == nil {
			return b, newest && !s.Gone(name) && !s.isSystem(name)
		}
		built := b.table.File == f && (b.table.Definition != "" || b.table.renamed)
		return b, !b.table.dropped && (built || newest && (b.table.File == f || !a.reshaped[b.table]))
	}
	job := s.current(f.activity.job, source, target)
	job.Calls = nil
	if !newest {
		job.Unloads = nil
	}
	job.Flows = slices.DeleteFunc(job.Flows, func(flow sqlparse.Flow) bool { return flow.From == flow.To })
	job.Edges = slices.DeleteFunc(job.Edges, func(edge sqlparse.Edge) bool {
		return edge.From.Table == edge.To.Table && (!newest || s.dialect.Equal(edge.From.Name, edge.To.Name))
	})
	fed := map[sqlparse.Table]bool{}
	feeds := map[sqlparse.Table]bool{}
	for _, flow := range job.Flows {
		feeds[flow.From], fed[flow.To] = true, true
	}
	for _, edge := range job.Edges {
		fed[edge.To.Table] = true
	}
	for _, load := range job.Loads {
		fed[load.Table] = true
	}
	for _, unload := range job.Unloads {
		feeds[unload.Table] = true
	}
	job.In = slices.DeleteFunc(job.In, func(t sqlparse.Table) bool { return !feeds[t] })
	job.Out = slices.DeleteFunc(job.Out, func(t sqlparse.Table) bool {
		return !fed[t] && (!newest || len(job.FilesIn) == 0)
	})
	return job
}

// A binder says which table a name means, and whether that is still there to be linked.
type binder func(sqlparse.Table) (binding, bool)

// asNamed binds a name in a script or a routine, which runs against the finished schema.
func (s *Schema) asNamed(name sqlparse.Table) (binding, bool) {
	o := s.findRenamed(name)
	return binding{o, -1}, o != nil || !s.Gone(name) && !s.isSystem(name)
}

// current rewrites lineage, in place, to the names that things have now, and takes out what has gone.
func (s *Schema) current(l sqlparse.Lineage, source, target binder) sqlparse.Lineage {
	from, to := s.rewriter(source), s.rewriter(target)
	table := func(rewrite func(*sqlparse.Column) bool, name *sqlparse.Table) bool {
		whole := sqlparse.Column{Table: *name}
		kept := rewrite(&whole)
		*name = whole.Table
		return kept
	}
	l.In = rewritten(l.In, func(t *sqlparse.Table) bool { return table(from, t) })
	l.Out = rewritten(l.Out, func(t *sqlparse.Table) bool { return table(to, t) })
	l.Flows = rewritten(l.Flows, func(f *sqlparse.Flow) bool { return table(from, &f.From) && table(to, &f.To) })
	l.Edges = rewritten(l.Edges, func(e *sqlparse.Edge) bool { return from(&e.From) && to(&e.To) })
	l.Loads = rewritten(l.Loads, func(t *sqlparse.Transfer) bool { return table(to, &t.Table) })
	l.Unloads = rewritten(l.Unloads, func(t *sqlparse.Transfer) bool { return table(from, &t.Table) })
	l.Uses = rewritten(l.Uses, func(u *sqlparse.Use) bool { return from(&u.Column) })
	return l
}

func rewritten[T any](items []T, rewrite func(*T) bool) []T {
	kept := items[:0]
	for i := range items {
		if rewrite(&items[i]) {
			kept = append(kept, items[i])
		}
	}
	return kept
}

// rewriter returns a function that brings the name of a column up to date, and reports whether it is still there.
func (s *Schema) rewriter(bind binder) func(*sqlparse.Column) bool {
	type answer struct {
		binding
		kept bool
	}
	answers := map[sqlparse.Table]answer{{}: {kept: true}}
	return func(c *sqlparse.Column) bool {
		found, known := answers[c.Table]
		if !known {
			found.binding, found.kept = bind(c.Table)
			answers[c.Table] = found
		}
		if found.table == nil || !found.kept {
			return found.kept
		}
		c.Table = found.table.Name
		if c.Name.IsZero() || len(found.table.renames) == 0 || found.renames < 0 && s.Column(found.table, c.Name) != nil {
			return true
		}
		for _, r := range found.table.renames[max(0, found.renames):] {
			if s.dialect.Equal(r.from, c.Name) {
				c.Name = r.to
			}
		}
		return !c.Name.IsZero()
	}
}
