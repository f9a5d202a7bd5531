package sqlparse

// atIndex reports whether INDEX comes next, perhaps after words that say of which sort.
func (p *parser) atIndex() bool {
	n := 0
	for p.peek(n).is("unique", "clustered", "nonclustered", "columnstore", "bitmap", "fulltext", "spatial") {
		n++
	}
	return p.peek(n).is("index") && !p.peek(n+1).is("type")
}

// createIndex reads CREATE INDEX as a change to its table.
func (p *parser) createIndex() []Change {
	k := Constraint{Kind: ConstraintIndex, Index: true}
	for !p.accept("index") {
		if p.take().word == "unique" {
			k.Kind = ConstraintUnique
		}
	}
	p.accept("concurrently")
	ifMissing := p.accept("if", "not", "exists")
	var name Table
	if !p.is("on") {
		name = p.tableName().table()
	}
	p.skipTo("on")
	if !p.accept("on") {
		return nil
	}
	p.acceptAny("only", "table")
	c := Change{Op: OpAddConstraint, Kind: ObjectTable, Object: p.tableName().table(), IfMissing: ifMissing}
	if p.dialect == SQLite {
		c.Object.Schema = name.Schema
	}
	p.skipTo("(")
	if !p.is("(") {
		return nil
	}
	k.Name = name.Name
	p.indexColumns(&k)
	for !p.atEnd() && !p.is("where") && !p.atLineageVerb() && !p.is("select") && p.tok.kind != tokInvalid {
		p.advance(int(p.tok.span) + 1)
	}
	if p.accept("where") {
		k.Kind = ConstraintIndex
		for ; !p.atEnd() && !p.atLineageVerb() && p.tok.kind != tokInvalid; p.advance(1) {
			k.Mentions = p.appendName(k.Mentions, 0)
		}
	}
	c.Constraint = k
	return []Change{c}
}

// indexColumns reads what a key or an index is on. With an expression there, it makes no columns a key.
func (p *parser) indexColumns(k *Constraint) {
	var labels []Ident
	p.group(func() {
		wrapped := p.is("(") && p.tok.span == 2 && p.dialect != MySQL // (a) is a
		if wrapped {
			p.advance(1)
		}
		if p.atIndexedColumn() {
			k.Columns = append(k.Columns, p.lastName().Ident)
			labels = append(labels, last(k.Columns))
		} else {
			k.Kind, labels = ConstraintIndex, append(labels, p.indexExpression(k))
		}
		if wrapped {
			p.advance(1)
		}
		p.skipElement()
	})
	if len(labels) > len(k.Columns) {
		k.Labels = labels
	}
	if p.sees("include", "(") {
		p.advance(1)
		k.Include = publicIdents(p.names())
	}
}

// indexExpression looks through the expression that comes next for names, and returns its label.
func (p *parser) indexExpression(k *Constraint) Ident {
	for n := 0; !p.peek(n).is(",", ")", ";"); n++ {
		for end := n + int(p.peek(n).span); n < end; n++ {
			k.Mentions = p.appendName(k.Mentions, n)
		}
		k.Mentions = p.appendName(k.Mentions, n)
	}
	if p.tok.kind == tokWord && p.peek(1).is("(") {
		return Ident{Text: p.tok.word}
	}
	return Ident{Text: "expr"}
}

func (p *parser) atIndexedColumn() bool {
	next := p.peek(1)
	for n := 3; next.is("."); n += 2 {
		next = p.peek(n)
	}
	if next.is("(") {
		return p.dialect == MySQL && p.tok.isName() // the length of a prefix
	}
	return (p.tok.isName() || p.tok.kind == tokString || p.tok.kind == tokTemplate) && next.kind != tokOperator && !next.is("::")
}

// appendName appends the token n places on, if it may be the name of a column.
func (p *parser) appendName(names []Ident, n int) []Ident {
	t := p.peek(n)
	switch {
	case !t.isName() || p.peek(n+1).is("("):
		return names
	case t.kind == tokQuoted:
		text, _ := p.value(*t)
		return append(names, exact(text).Ident)
	default:
		return append(names, Ident{Text: p.src[t.pos:t.end]})
	}
}

func (p *parser) dropIndexes() (changes []Change) {
	p.accept("concurrently")
	p.accept("if", "exists")
	p.list(func() {
		if p.is("on") {
			return // a full-text index has no name
		}
		name := p.path()
		c := Change{Op: OpDropConstraint, Kind: ObjectTable, Constraint: Constraint{Name: last(name).Ident, Index: true}}
		switch {
		case p.accept("on"):
			p.accept("table")
			c.Object = p.tableName().table()
		case p.dialect == TSQL && len(name) > 1:
			c.Object = tableOf(name[:len(name)-1])
		default:
			c = Change{Op: OpDrop, Kind: ObjectIndex, Object: tableOf(name)}
		}
		changes = append(changes, c)
	})
	return changes
}
