package sqlparse

import "slices"

// returned is the rows that a routine gives a caller who passes it nothing.
type returned struct {
	by *callee
	// steps is what folding its body may take.
	steps int
}

func (r returned) run(a *analyzer) {
	a.steps = r.steps
	defer func() { a.steps = r.steps }() // for the routine's own net lineage
	out := a.follow(r.by, r.by.code.bind(nil, a.dialect), resultAsRows)
	if !out.whole {
		a.problem(issue{ProblemDynamic, a.work.pos, "the rows that this routine returns are not wholly known"})
	}
	if out.rows != nil {
		a.emit(nil, out.rows)
	}
}

// resultOf returns the rows of a routine that has just been read in the session, or nil if it can have none.
// It follows a call, since the reading took each statement alone, and a call carries rows through temporary tables.
func (a *analyzer) resultOf(routine *Object) *Statement {
	code := routine.callee.code
	passesOn := slices.ContainsFunc(routine.Body, func(s Statement) bool { return s.Calls != nil })
	selects := routine.Kind == ObjectProcedure && (a.yielded || passesOn)
	if a.dialect != TSQL || !selects && !code.returnsTable && code.returnsIn.IsZero() {
		return nil
	}
	a.session = a.parent
	a.session = a.child()
	query := &statement{kind: KindQuery, pos: code.name.pos, action: returned{routine.callee, a.steps}}
	return &a.statement(nil, query)[0]
}
