package powerquery

import "slices"

// A table is known by where its columns come from. The names of a source's columns are
// not known, so a table is asked about a column rather than listing them.
type table struct {
	// trace holds the sources of the rows, and origins if the table was made from a value.
	trace
	// names are the columns that the query itself spells out.
	names  []string
	lookUp func(name string) cell
	cells  map[string]cell
}

// presence says whether a table has a column.
type presence uint8

const (
	absent   presence = iota
	possible          // it passes through from a source, if the source has it
	certain
)

// A cell is what is known of one column.
type cell struct {
	trace
	presence presence
	// plain is set if nothing was done to the values of its origins.
	plain bool
	// nested is set for a column of tables, as a join makes.
	nested *table
}

func (e *evaluator) column(t *table, name string) cell {
	c, ok := t.cells[name]
	if ok || !e.enter() {
		return c
	}
	defer e.leave()
	if t.cells == nil {
		t.cells = map[string]cell{}
	}
	c = t.lookUp(name)
	t.cells[name] = c
	return c
}

// unknownTable has columns of which nothing is known.
func unknownTable(from trace) *table {
	return &table{trace: from, lookUp: func(string) cell { return cell{presence: possible} }}
}

// sourceTable passes on every column of a source.
func sourceTable(id sourceID) *table {
	return &table{trace: trace{reads: []sourceID{id}}, lookUp: func(name string) cell {
		return cell{trace: trace{origins: []origin{{id, name}}}, presence: possible, plain: true}
	}}
}

// tableOf takes a value for a table.
func (e *evaluator) tableOf(v value) *table {
	switch v := v.(type) {
	case *table:
		return v
	case cursor:
		return e.read(v)
	}
	return unknownTable(e.traceOf(v))
}

// A change gives a column a new cell. The zero cell removes it.
type change struct {
	name string
	cell cell
}

// with returns t after the changes, of which the last for a name holds.
func (e *evaluator) with(t *table, changes ...change) *table {
	e.spend(len(changes) + len(t.names)/16)
	changed := make(map[string]cell, len(changes))
	next := &table{trace: t.trace}
	for _, c := range changes {
		changed[c.name] = c.cell
		next.reads = union(e, next.reads, c.cell.reads)
	}
	next.names = slices.DeleteFunc(slices.Clone(t.names), func(name string) bool { _, ok := changed[name]; return ok })
	for _, c := range changes {
		if changed[c.name].presence != absent {
			next.names = append(next.names, c.name)
		}
	}
	next.lookUp = func(name string) cell {
		if c, ok := changed[name]; ok {
			return c
		}
		return e.column(t, name)
	}
	return next
}

// withoutColumns has the rows of t and no column.
func withoutColumns(t *table) *table {
	return &table{trace: t.trace, lookUp: func(string) cell { return cell{} }}
}

// named returns a column that the query names, and so takes to exist.
func (e *evaluator) named(t *table, name string) cell {
	c := e.column(t, name)
	c.presence = certain
	return c
}

func (c cell) altered() cell {
	c.plain = false
	return c
}

// altering returns t with other values in the named columns, or in any of them if they are not known.
func (e *evaluator) altering(t *table, names []string, known bool) *table {
	e.spend(len(names))
	altered := make(map[string]bool, len(names))
	for _, name := range names {
		altered[name] = true
	}
	return &table{trace: t.trace, names: t.names, lookUp: func(name string) cell {
		c := e.column(t, name)
		c.plain = c.plain && known && !altered[name]
		return c
	}}
}

func (e *evaluator) keep(t *table, names []string) *table {
	changes := make([]change, len(names))
	for i, name := range names {
		changes[i] = change{name, e.named(t, name)}
	}
	return e.with(withoutColumns(t), changes...)
}

// computed returns the cell of a column that holds the values.
func (e *evaluator) computed(values ...value) cell {
	c := cell{trace: e.traceOf(values...), presence: certain}
	if len(values) == 1 && isTabular(values[0]) {
		c.nested = e.tableOf(values[0])
	}
	return c
}

// alsoReading returns t with its rows decided by something more.
func (e *evaluator) alsoReading(t *table, by trace) *table {
	e.spend(len(by.origins))
	e.uses = append(e.uses, by.origins...)
	return &table{
		trace: e.merge(t.trace, trace{reads: by.reads}), names: t.names,
		lookUp: func(name string) cell { return e.column(t, name) },
	}
}

// columnsTrace returns what the named columns come from.
func (e *evaluator) columnsTrace(t *table, names []string) (all trace) {
	for _, name := range names {
		all = e.merge(all, e.column(t, name).trace)
	}
	return all
}

// combine puts the rows of tables one after the other, matching columns by name.
func (e *evaluator) combine(tables ...*table) *table {
	all := &table{}
	for _, t := range tables {
		all.trace, all.names = e.merge(all.trace, t.trace), union(e, all.names, t.names)
	}
	all.lookUp = func(name string) (c cell) {
		var nested []*table
		c.plain = true
		for _, t := range tables {
			part := e.column(t, name)
			c.trace, c.presence = e.merge(c.trace, part.trace), max(c.presence, part.presence)
			c.plain = c.plain && part.plain
			if part.nested != nil {
				nested = append(nested, part.nested)
			}
		}
		if nested != nil {
			c.nested = e.combine(nested...)
		}
		return c
	}
	return all
}

// beside puts the columns of two tables side by side. A column that either might have is
// given to neither.
func (e *evaluator) beside(left, right *table) *table {
	both := e.combine(left, right)
	combined := both.lookUp
	both.lookUp = func(name string) cell {
		switch a, b := e.column(left, name), e.column(right, name); {
		case a.presence > b.presence:
			return a
		case b.presence > a.presence:
			return b
		case a.presence == possible:
			e.report(ProblemColumns, "column %q could come from either side of a join", name)
			return cell{presence: possible}
		}
		return combined(name)
	}
	return both
}
