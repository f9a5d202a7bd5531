package sqlparse

import "slices"

// work gathers what one statement does.
type work struct {
	effect
	pos      int
	doubtful bool

	root         reader
	reader       *reader // that is being resolved
	read         orderedSet[*table]
	ctes         map[string]*cte
	server       Ident // inside OPENQUERY
	selected     []*relation
	self         *table // what REFRESH USING calls SELF
	ignoresCalls bool
	emptied      []*table
	yield        *relation // what it gives to the caller of a routine
	descent      int       // see descend

	readsVariables bool
	object         *Object
	changes        []Change
	skipped        []string
	body           []*effect // of a routine
	result         *Statement
	issues         orderedSet[issue]
	inherited      []Problem
}

// finish reports what the statement did, and lets it take effect on the tables of the script.
func (a *analyzer) finish(out *Statement) {
	w := a.work
	if w.body != nil {
		out.Lineage = a.lineage(w.body, true)
		return
	}
	a.reach(&w.root)
	if w.readsVariables {
		a.readThroughVariables()
	}
	if a.watched != nil && w.written.items != nil && !w.written.has(a.watched) {
		a.depend(a.watched) // its rows fire the trigger
	}
	a.keepResult()
	for _, rel := range w.selected {
		a.note(RoleOther, a.whole(rel))
	}
	if !a.called { // nobody sees the statements of a routine that runs for a call
		out.Columns, out.Lineage = a.outputs(), a.lineage([]*effect{&w.effect}, false)
	}
	for _, t := range w.read.items {
		if !w.in.has(t) && !w.out.has(t) {
			out.In, out.Unused = append(out.In, t.name), append(out.Unused, t.name)
		}
	}
	for _, t := range w.emptied {
		if t.isTransient() || t != nil && t.created {
			t.reset(slices.Clone(t.rel.columns))
		}
	}
	for _, t := range w.written.items {
		a.spend(len(w.feeding(t)))
		t.rows = t.cell(Ident{}, merge(merge(t.rows.inputs...), merge(w.feeding(t)...)))
	}
	for _, d := range w.deliveries {
		if d.table != nil && (d.table.created || d.table.name.Temporary) {
			a.store(d)
		}
	}
	if a.called && len(w.rows)+len(w.written.items) > 0 || !a.onlyDefines() && a.addsToNet(out) {
		a.keep(w.in.items, w.out.items)
		done := w.effect
		a.done = append(a.done, &done)
	}
}

// addsToNet reports whether a statement tells net lineage anything. Most of a dump does not: it puts
// constants into the table that the statement before it did.
func (a *analyzer) addsToNet(s *Statement) bool {
	usesTables := s.In != nil || s.Edges != nil || s.Uses != nil
	usesFiles := s.FilesIn != nil || s.FilesOut != nil
	usesRoutines := s.Functions != nil || s.Calls != nil
	if usesTables || usesFiles || usesRoutines {
		return true
	}
	written := a.work.written.items
	if written == nil || a.done == nil {
		return written != nil
	}
	before := last(a.done)
	return !slices.Equal(written, before.written.items) ||
		a.work.deliveries != nil && !slices.EqualFunc(a.work.deliveries, before.deliveries, sameConstants)
}

func sameConstants(x, y delivery) bool {
	same := func(c, d column) bool { return c.name == d.name && c.value == nil && d.value == nil }
	return x.table == y.table && x.declares == y.declares && slices.EqualFunc(x.columns, y.columns, same)
}

// reach notes the tables that a reader depends on, through the common table expressions that it names.
func (a *analyzer) reach(root *reader) {
	for queue := []*reader{root}; len(queue) > 0; queue = queue[1:] {
		if r := queue[0]; !r.reached {
			r.reached = true
			queue = append(queue, r.ctes...)
			for _, t := range r.tables {
				a.depend(t)
			}
		}
	}
}

func (a *analyzer) depend(t *table) {
	if a.work.in.add(t) {
		a.work.rows = append(a.work.rows, t.rows)
	}
}

// readThroughVariables counts as read the tables whose values a variable brought in.
func (a *analyzer) readThroughVariables() {
	for _, d := range a.work.deliveries {
		a.walk([]*node{a.whole(&relation{columns: d.columns})}, false, func(n *node, _ bool) {
			if t := n.origin.table; t != nil && !a.work.fedOnly(d.table) {
				a.depend(t)
			}
		})
	}
}

func (a *analyzer) read(t *table) {
	a.work.read.add(t)
	a.work.reader.tables = append(a.work.reader.tables, t)
}

// unread takes back one read of a table that turned out to be a target.
func (a *analyzer) unread(t *table, from int) {
	root := &a.work.root
	if i := slices.Index(root.tables[from:], t); i >= 0 {
		root.tables = slices.Delete(root.tables, from+i, from+i+1)
	}
}

func (a *analyzer) write(t *table) {
	a.work.out.add(t)
	a.work.written.add(t)
}

// move delivers all of one table to another.
func (a *analyzer) move(from, to *table) {
	if a.work.fedBy == nil {
		a.work.fedBy = make(map[*table]*node)
	}
	a.work.fedBy[to] = from.rows
	a.read(from)
	a.write(to)
	a.emit(to, from.rel)
}

// target returns the table that is written, or nil if that is a file or is not known.
func (a *analyzer) target(ref *tableRef) *table {
	if ref == nil {
		return nil
	}
	if ref.parts == nil {
		a.unload(ref.file)
		return nil
	}
	t := a.table(ref)
	a.write(t)
	return t
}

// emit delivers rows to the columns of those names in a table or, without one, to the client.
func (a *analyzer) emit(t *table, rows *relation) {
	columns := a.appendVisible(nil, rows.columns, nil)
	for i := range columns {
		c := &columns[i]
		if a.work.doubtful {
			c.value = guessed(c.value)
		}
		if t == nil || c.wild != nil {
			continue
		}
		if j := t.rel.find(a.dialect, c.name); j >= 0 {
			c.name = t.rel.columns[j].name
		}
	}
	a.work.deliveries = append(a.work.deliveries, delivery{table: t, columns: columns})
}

func (a *analyzer) note(role Role, value *node) {
	if value != nil {
		a.work.uses = append(a.work.uses, usage{role, value})
	}
}

func (a *analyzer) problem(found issue) { a.work.issues.add(found) }

func (a *analyzer) public(found issue) Problem {
	return Problem{Kind: found.kind, Pos: a.locator.at(found.pos), Message: found.message}
}

func (a *analyzer) spend(steps int) {
	a.spent += steps
	a.steps -= steps
	if a.steps < 0 {
		panic(&issue{
			ProblemLimit, a.work.pos, "the lineage of this is far larger than its text: split it into simpler statements",
		})
	}
}
