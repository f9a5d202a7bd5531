package sqlparse

// crosstab is PostgreSQL's pivot of a query. That ends in a category and a value, which make up the columns
// after those that it passes on.
type crosstab struct{ query *query }

// crosstab reads the call, if its query is given as a known string.
func (p *parser) crosstab(fn string) *crosstab {
	if fn != "crosstab" {
		return nil
	}
	text, end := p.spell(1)
	if len(text) != 1 || !p.peek(end).is(",", ")") {
		return nil
	}
	c, sub := &crosstab{}, p.assembled(text[0], p.dialect)
	if attempt(func() { c.query = sub.wholeQuery() }) != nil {
		return nil
	}
	p.advance(int(p.tok.span) + 1)
	return c
}

func (c *crosstab) addTo(a *analyzer, sc *scope, item *fromItem) {
	ctes := a.work.ctes
	a.work.ctes = make(map[string]*cte)
	rows := c.query.rows(a, nil)
	a.work.ctes = ctes
	passed := len(rows.columns) - 2
	if rows.isOpen() || passed < 1 || len(item.columns) < passed {
		a.add(sc, item, opaque(guessed(a.whole(rows))), ident{})
		return
	}
	pivoted := &relation{columns: rows.columns[:passed:passed]}
	cell := altered(a.whole(&relation{columns: rows.columns[passed:]}))
	for range item.columns[passed:] {
		pivoted.columns = append(pivoted.columns, column{value: cell})
	}
	a.add(sc, item, pivoted, ident{})
}
