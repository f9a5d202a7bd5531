package sqlparse

import (
	"slices"
	"strconv"
	"strings"
)

// variable is a variable, a parameter, a record or a cursor.
type variable struct {
	value *node
	row   *relation
	read  bool
}

// result is rows that a routine gives back.
type result struct {
	rel  *relation
	rows *node
}

func (r *routine) run(a *analyzer) {
	object := r.object
	object.Name = a.qualify(r.name.table())
	object.SearchPath = a.searchPath()
	object.callee = &callee{code: r, name: object.Name, database: a.database, schemas: a.schemas, within: a.within}
	if r.searchPath != nil {
		object.callee.schemas = r.searchPath
	}
	if a.called {
		return // its own analysis has seen to it
	}
	a.work.object = &object
	if a.parent == nil && !object.Name.IsZero() {
		a.remember(object.callee)
	}

	// The body does not run now, so nothing that it does may reach the rest of the script.
	outer, work := a.session, a.work
	a.session = a.child()
	a.calling = append(a.calling, r)
	body := a.session
	body.inFunction = object.Kind == ObjectFunction
	body.schemas = object.callee.schemas
	body.within = object.callee
	defer func() { a.session, a.work, a.calling = outer, work, a.calling[:len(a.calling)-1] }()
	for i, p := range r.parameters {
		body.declare(a.dialect, i, p, &variable{})
	}
	if !object.Parent.IsZero() {
		a.watched, a.watchedAs = a.tableNamed(object.Parent), newNameSet(r.tableAliases)
		object.Parent = a.watched.name
		if len(r.name.parts) == 1 && a.dialect != Oracle { // it lives where its table does
			object.Name.Database, object.Name.Schema = object.Parent.Database, object.Parent.Schema
		}
		for _, name := range r.rowAliases {
			a.variables[name.key] = &variable{row: a.watched.rel}
		}
	} else if a.dialect == PostgreSQL {
		a.variables["new"], a.variables["old"] = &variable{}, &variable{}
	}
	if r.returnsLike != nil {
		a.tableNamed(r.returnsLike.table()) // so that the Lookup learns of every table that a call will need
	}
	spent := a.spent
	for _, s := range r.body {
		object.Body = a.statement(object.Body, s)
	}
	a.work, a.steps = work, baseSteps+refolding*(a.spent-spent)
	for _, s := range object.Body {
		work.inherited = append(work.inherited, s.Problems...)
	}
	work.body = body.done
	if outer.parent != nil {
		outer.done = append(outer.done, body.done...) // a package does what its routines do
	}
	work.result = a.resultOf(&object)
}

// declare makes the nth parameter known, by its name and, in PostgreSQL, by its number.
func (s *session) declare(d Dialect, n int, p parameter, v *variable) {
	s.variables[p.name.key] = v
	if d == PostgreSQL || d == Redshift {
		s.variables["$"+strconv.Itoa(n+1)] = &variable{value: v.value}
	}
}

// run runs the function of a PostgreSQL trigger as if it were the trigger's own body.
func (f *firing) run(a *analyzer) {
	to, _ := a.callee(f.function.table(), nil, true)
	if to == nil {
		a.work.calls.add(Call{Routine: a.qualify(f.function.table())})
		return
	}
	a.work.calls.add(to.call())
	if slices.Contains(a.calling, to.code) || len(a.calling) >= maxCallDepth {
		return // a function that makes triggers
	}
	a.database, a.schemas, a.inFunction = to.database, to.schemas, true
	if !a.runBody(to, a.session) && (to.code.unread || to.code.body != nil) {
		a.problem(issue{ProblemDynamic, f.function.pos, "what the function of this trigger does is not wholly known"})
	}
}

func (r *returnValue) run(a *analyzer) {
	switch value := a.value(r.value, &scope{}); {
	case r.value.text == "": // RETURN NEXT
		if a.givesRows {
			a.work.yield = last(a.calling).outputs(a.session)
		}
	case !a.inFunction && a.dialect != Snowflake: // a status
	case r.isVague:
		a.work.yield = opaque(guessed(value))
	case value != nil && value.record && !value.keyed:
		a.work.yield = &relation{columns: a.spread(value)}
	default:
		a.work.yield = &relation{columns: []column{{name: r.value.name, value: value}}}
	}
}

// keepResult notes the rows that a statement of a routine gives to its caller.
func (a *analyzer) keepResult() {
	a.yielded = a.yielded || a.work.yield != nil
	if w := a.work; w.yield != nil && a.givesRows {
		if last(a.calling).returnsLast {
			a.results = nil
		}
		a.results = append(a.results, result{w.yield, merge(w.rows...)})
	}
}

func (as *assign) run(a *analyzer) {
	var value *node
	if as.query == nil {
		value = a.value(as.value, &scope{})
	}
	if as.declares {
		for _, name := range as.variables {
			a.variables[name.key] = &variable{}
		}
	}
	switch cursor := a.findVariable(as.cursor.key); {
	case as.query != nil:
		a.setAll(as.variables, as.query.rows(a, nil))
	case cursor != nil && cursor.row != nil:
		a.setAll(as.variables, cursor.row)
	default:
		if len(as.variables) > 1 && !as.declares && value != nil && value.record {
			a.setAll(as.variables, &relation{columns: a.spread(value)})
			return
		}
		for _, name := range as.variables {
			a.set(name, value, nil)
		}
	}
}

// setAll gives several variables a column each, or one variable the whole row.
func (a *analyzer) setAll(names []ident, row *relation) {
	if len(names) == 1 {
		value := a.whole(row)
		if len(row.columns) > 1 || row.isOpen() {
			value = a.row(row)
		}
		a.set(names[0], value, row)
		return
	}
	for i, v := range a.align(row, len(names)) {
		a.set(names[i], v, nil)
	}
}

// set gives a variable a value. Assignments with no read between them are taken for the branches of a
// condition, and add up; one that follows a read starts afresh.
func (a *analyzer) set(name ident, value *node, row *relation) {
	if old := a.variables[name.key]; old != nil && !old.read {
		value = merge(old.value, value)
	}
	value = altered(value)
	// What a trigger puts in the new row goes into its table.
	if record, _, isField := strings.Cut(name.key, "."); isField && record == "new" && a.watched != nil {
		_, field, _ := strings.Cut(name.Text, ".")
		a.write(a.watched)
		a.emit(a.watched, &relation{columns: []column{{name: a.watched.columnLike(field), value: value}}})
	}
	a.variables[name.key] = &variable{value: value, row: row}
}

func (a *analyzer) findVariable(key string) *variable {
	for s := a.session; s != nil; s = s.parent {
		if v := s.variables[key]; v != nil {
			return v
		}
		// A routine sees none of its caller's variables, but for those of MySQL's session.
		if s.called && (a.dialect != MySQL || !strings.HasPrefix(key, "@")) {
			break
		}
	}
	return nil
}

// variable resolves a reference to a variable, or to a field of one. That is no copy, since a branch may have
// given it something else.
func (a *analyzer) variable(r ref) (*node, bool) {
	if len(a.variables) == 0 && a.parent == nil {
		return nil, false
	}
	parts := r.parts
	if len(parts) > 1 && len(a.calling) > 0 && last(a.calling).isCalled(parts[0]) {
		parts = parts[1:] // a parameter, under the name of its routine
	}
	v := a.findVariable(parts[0].key)
	if len(parts) > 1 {
		if assigned := a.findVariable(parts[0].key + "." + parts[1].key); assigned != nil {
			v, parts = assigned, parts[1:]
		}
	}
	if v == nil {
		return nil, false
	}
	v.read, a.work.readsVariables = true, true
	if len(parts) > 1 && v.row != nil {
		value, _ := a.columnOf(v.row, parts[1], r.pos)
		return altered(value), true
	}
	if v.value == nil && v.row != nil {
		return a.row(v.row), true
	}
	return altered(a.field(v.value, parts[1:], r.pos)), true
}
