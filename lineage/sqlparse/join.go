package sqlparse

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// condition reads an expression that decides which rows are kept and, if joins are asked for, notes which
// columns it requires to be equal.
func (p *parser) condition() expr {
	from := p.i
	e := p.expr()
	if p.findsJoins && from < p.i {
		e.refs = p.equalities(e.refs, p.toks[from:p.i])
	}
	return e
}

// equalities appends the terms of a conjunction that are of the form column = column. It leaves out those
// between two tables that another term also compares, as by a range of dates: they are only part of a join.
func (p *parser) equalities(refs []ref, toks []token) []ref {
	var equal [][2][]ident
	compared := map[string][]int{} // for each qualifier, the other terms that have it
	for n, term := range conjuncts(nil, toks) {
		if i := slices.IndexFunc(term, func(t token) bool { return t.is("=") }); i > 0 {
			if left, right := p.plainColumn(term[:i]), p.plainColumn(term[i+1:]); left != nil && right != nil {
				equal = append(equal, [2][]ident{left, right})
				continue
			}
		}
		for i := 0; i+2 < len(term); i++ {
			if term[i+1].is(".") && (i+3 == len(term) || !term[i+3].is(".")) {
				name := qualifier(p.plainColumn(term[i : i+3]))
				compared[name] = append(compared[name], n)
			}
		}
	}
	partial := map[[2]string]bool{}
	for _, sides := range equal {
		left, right := qualifier(sides[0]), qualifier(sides[1])
		isPartial, known := partial[[2]string{left, right}]
		if !known && left != "" && right != "" {
			isPartial = slices.ContainsFunc(compared[left], func(n int) bool {
				_, both := slices.BinarySearch(compared[right], n)
				return both
			})
			partial[[2]string{left, right}] = isPartial
		}
		if !isPartial {
			refs = append(refs, ref{pos: p.offset(), parts: sides[0]}, ref{pos: p.offset(), parts: sides[1]},
				ref{kind: refEqual, span: 2})
		}
	}
	return refs
}

// qualifier returns the name before that of a column, in lower case, or "".
func qualifier(column []ident) string {
	if len(column) < 2 {
		return ""
	}
	return strings.ToLower(column[len(column)-2].Text)
}

// conjuncts appends the terms that a condition joins with AND, however they are bracketed.
func conjuncts(all [][]token, toks []token) [][]token {
	var terms [][]token
	start, cases, between := 0, 0, false
	for i := 0; i < len(toks); i += int(toks[i].span) + 1 {
		switch t := &toks[i]; {
		case t.is("case"):
			cases++
		case t.is("end") && cases > 0:
			cases--
		case cases > 0:
		case t.is("or", "xor"):
			return append(all, toks)
		case t.is("between"):
			between = true
		case t.is("and") && between:
			between = false
		case t.is("and"):
			terms, start = append(terms, toks[start:i]), i+1
		}
	}
	for _, term := range append(terms, toks[min(start, len(toks)):]) {
		if len(term) > 2 && term[0].is("(") && int(term[0].span) == len(term)-1 && !term[1].is("select", "with") {
			all = conjuncts(all, term[1:len(term)-1])
		} else {
			all = append(all, term)
		}
	}
	return all
}

// plainColumn returns the name that the tokens spell, perhaps in parentheses or with a cast, or else nil.
func (p *parser) plainColumn(toks []token) (parts []ident) {
	if n := len(toks); n > 2 && toks[n-2].is("::") {
		toks = toks[:n-2]
	}
	if n := len(toks); n > 3 && toks[n-3].is("(") && toks[n-2].is("+") { // Oracle's outer join
		toks = toks[:n-3]
	}
	if n := len(toks); n > 2 && toks[0].is("(") && toks[n-1].is(")") {
		toks = toks[1 : n-1]
	}
	for i, t := range toks {
		switch {
		case i%2 == 1 && t.is(".") && i < len(toks)-1:
		case i%2 == 0 && t.kind == tokWord && (len(toks) > 1 || !t.has(constant)):
			parts = append(parts, ident{Ident{Text: p.src[t.pos:t.end]}, t.word})
		case i%2 == 0 && t.kind == tokQuoted:
			text, _ := p.value(t)
			parts = append(parts, exact(text))
		default:
			return nil
		}
	}
	return parts
}

// equality is two columns that are required to be equal.
type equality struct {
	left, right *origin
	sides       sides
}

// sides tells one pair of sources from another, so that two joins to one table stay apart.
type sides struct {
	scope       *scope // of USING
	left, right *source
}

// sourceOf returns the source that a column is taken from, or nil if that cannot be told.
func (a *analyzer) sourceOf(r ref, sc *scope) *source {
	if len(r.parts) > 1 {
		return a.findSource(r.parts[:len(r.parts)-1], sc)
	}
	for ; sc != nil; sc = sc.outer {
		a.spend(len(sc.sources))
		for _, s := range sc.sources {
			if !s.offside && s.rel.find(a.dialect, r.parts[0]) >= 0 {
				return s
			}
		}
	}
	return nil
}

func (a *analyzer) equate(left, right *node, of sides) {
	isColumn := func(v *node) bool {
		return v != nil && !v.guess && v.origin != nil && v.origin.table != nil &&
			v.origin.path == nil && !v.origin.table.name.Temporary
	}
	if !a.findsJoins || !isColumn(left) || !isColumn(right) {
		return
	}
	e := equality{left.origin, right.origin, of}
	if e.left.table == e.right.table && (of.left == of.right || of.left == nil || of.right == nil) {
		return // two columns of one row
	}
	order := cmp.Compare(a.dialect.Key(e.left.table.name), a.dialect.Key(e.right.table.name))
	if order > 0 || e.left.table == e.right.table && of.left.alias.key > of.right.alias.key {
		e = equality{e.right, e.left, sides{of.scope, of.right, of.left}}
	}
	a.work.equalities = append(a.work.equalities, e)
}

func (r *report) addJoins(equalities []equality) {
	if equalities == nil {
		return
	}
	type pair struct {
		sides
		left, right *table
	}
	var joins []Join
	places := map[pair]int{}
	for _, e := range equalities {
		r.spend(stepsPerResult)
		key := pair{e.sides, e.left.table, e.right.table}
		if _, known := places[key]; !known {
			places[key] = len(joins)
			joins = append(joins, Join{Left: key.left.name, Right: key.right.name})
		}
		joins[places[key]].On = append(joins[places[key]].On, [2]Ident{e.left.name, e.right.name})
	}
	if r.joins == nil {
		r.joins = map[string]bool{}
	}
	for _, j := range joins {
		slices.SortFunc(j.On, func(a, b [2]Ident) int {
			return cmp.Or(cmp.Compare(a[0].Text, b[0].Text), cmp.Compare(a[1].Text, b[1].Text))
		})
		j.On = slices.Compact(j.On)
		if key := fmt.Sprintf("%q %q %q", j.Left, j.Right, j.On); !r.joins[key] {
			r.joins[key], r.Joins = true, append(r.Joins, j)
		}
	}
}
