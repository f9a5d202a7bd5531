package powerquery

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	plain "github.com/stocktake/stocktake/internal/texts"
)

// A SyntaxError says where a text stops being M. It never quotes the text, which may hold
// a secret.
type SyntaxError struct {
	Line, Column int
	Reason       string
	pastLimit    bool
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Reason)
}

// kindOf returns the kind of problem that an error of the parser is.
func kindOf(err error) ProblemKind {
	if syntax, ok := errors.AsType[*SyntaxError](err); ok && syntax.pastLimit {
		return ProblemLimit
	}
	return ProblemSyntax
}

// A parser stops at its first error: from then on it sees only the end of the text.
type parser struct {
	src   string
	token token
	depth int
	err   error
}

func newParser(src string) *parser {
	p := &parser{src: src}
	if len(src) > MaxBytes {
		p.fail(fmt.Sprintf("the text is longer than %d MB", MaxBytes>>20))
	}
	p.seek(0)
	return p
}

func parse(src string) (expr, error) {
	p := newParser(src)
	e := p.expression()
	if p.token.kind != tokenEnd {
		p.fail("expected the end of the expression")
	}
	return e, p.err
}

func (p *parser) fail(reason string) {
	if p.err == nil {
		before := plain.WithLineFeeds(p.src)[:p.token.start]
		line := before[strings.LastIndexByte(before, '\n')+1:]
		p.err = &SyntaxError{strings.Count(before, "\n") + 1, utf8.RuneCountInString(line) +
			1, reason, len(p.src) > MaxBytes || p.depth > maxDepth}
	}
	p.token = token{}
}

func (p *parser) seek(offset int) {
	if p.err != nil {
		return
	}
	if p.token = scan(p.src, offset); p.token.kind == tokenBad {
		p.fail(p.token.text)
	}
}

func (p *parser) next() { p.seek(p.token.end) }

func (t token) is(text string) bool {
	return t.text == text && (t.kind == tokenSymbol || t.kind == tokenWord)
}

func (p *parser) take(text string) bool {
	found := p.token.is(text)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.take(text) {
		p.fail("expected " + text)
	}
}

func (t token) isName() bool {
	switch t.text {
	case "and", "as", "each", "else", "error", "false", "if", "in", "is", "let", "meta", "not",
		"null", "or", "otherwise", "section", "shared", "then", "true", "try", "type":
		return t.kind == tokenQuoted
	}
	return t.kind == tokenWord || t.kind == tokenQuoted
}

func (p *parser) name() string {
	name := p.token.text
	if !p.token.isName() {
		p.fail("expected a name")
	}
	p.next()
	return name
}

func (p *parser) expression() expr { return p.binary(1) }

func (t token) precedence() int {
	if t.kind != tokenSymbol && t.kind != tokenWord {
		return 0
	}
	switch t.text {
	case "??":
		return 1
	case "or":
		return 2
	case "and":
		return 3
	case "is", "as":
		return 4
	case "=", "<>":
		return 5
	case "<", "<=", ">", ">=":
		return 6
	case "+", "-", "&":
		return 7
	case "*", "/":
		return 8
	case "meta":
		return 9
	}
	return 0
}

func (p *parser) binary(least int) expr {
	left := p.unary()
	for level := p.token.precedence(); level >= least; level = p.token.precedence() {
		operator := p.token.text
		p.next()
		switch operator {
		case "as":
			p.skipType()
		case "is":
			p.skipType()
			left = &operatorExpr{operator: operator, left: left}
		case "meta":
			p.unary()
		default:
			left = &operatorExpr{operator: operator, left: left, right: p.binary(level + 1)}
		}
	}
	return left
}

func (p *parser) unary() expr {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > maxDepth {
		p.fail(fmt.Sprintf("expressions are nested more than %d deep", maxDepth))
	}
	switch operator := p.token.text; {
	case p.take("not"), p.take("-"), p.take("+"):
		return &operatorExpr{operator: operator, left: p.unary()}
	case p.take("error"):
		p.expression()
		return &literalExpr{value: opaque{}}
	case p.take("type"):
		p.skipType()
		return &literalExpr{value: opaque{}}
	case p.take("each"):
		return &functionExpr{parameters: []string{"_"}, body: p.expression()}
	case p.take("let"):
		let := p.bindings(p.name)
		p.expect("in")
		let.body = p.expression()
		return let
	case p.take("if"):
		e := &ifExpr{condition: p.expression()}
		p.expect("then")
		e.then = p.expression()
		p.expect("else")
		e.otherwise = p.expression()
		return e
	case p.take("try"):
		e := &tryExpr{body: p.expression()}
		if p.take("otherwise") {
			e.fallback = p.expression()
		} else if p.take("catch") {
			e.fallback = &callExpr{function: p.expression(), arguments: []expr{&literalExpr{value: opaque{}}}}
		}
		return e
	}
	return p.postfix(p.primary())
}

func (p *parser) bindings(name func() string) *letExpr {
	let := &letExpr{exprs: map[string]expr{}}
	for more := true; more; more = p.take(",") {
		bound := name()
		if _, twice := let.exprs[bound]; twice {
			p.fail("a name is defined twice")
		}
		p.expect("=")
		let.names, let.exprs[bound] = append(let.names, bound), p.expression()
	}
	return let
}

func (p *parser) primary() expr {
	switch t := p.token; {
	case t.kind == tokenText:
		p.next()
		return &literalExpr{value: text(t.text)}
	case t.kind == tokenNumber:
		p.next()
		if n, err := strconv.ParseFloat(t.text, 64); err == nil {
			return &literalExpr{value: number(n)}
		}
		return &literalExpr{value: opaque{}}
	case p.take("true"), p.take("false"):
		return &literalExpr{value: logical(t.text == "true")}
	case p.take("null"):
		return &literalExpr{value: null{}}
	case p.take("..."):
		return &literalExpr{value: opaque{}}
	case p.take("@"):
		return &nameExpr{name: p.name(), inclusive: true}
	case t.isName():
		p.next()
		if p.take("!") { // Section1!Orders
			return &nameExpr{name: p.name()}
		}
		return &nameExpr{name: t.text}
	case p.take("{"):
		return &listExpr{items: p.expressions("}")}
	case p.take("["):
		return p.bracket()
	case p.take("("):
		if parameters, ok := p.parameters(); ok {
			return &functionExpr{parameters: parameters, body: p.expression()}
		}
		e := p.expression()
		p.expect(")")
		return e
	}
	p.fail("expected an expression")
	return nil
}

// bracket reads what follows a [ at the start of an expression: a record, or a field of _.
func (p *parser) bracket() expr {
	if p.take("]") {
		return &letExpr{}
	}
	start := p.token.start
	if !p.token.is("[") {
		p.fieldName()
		isRecord := p.token.is("=")
		p.seek(start)
		if isRecord {
			record := p.bindings(p.fieldName)
			p.expect("]")
			return record
		}
	}
	return p.access(&nameExpr{name: "_"})
}

// fieldName reads a name that, without quotes, may hold spaces and keywords.
func (p *parser) fieldName() string {
	if p.token.kind == tokenQuoted {
		return p.name()
	}
	if p.token.kind != tokenWord && p.token.kind != tokenNumber {
		p.fail("expected the name of a field")
		return ""
	}
	start := p.token.start
	rest := strings.TrimLeftFunc(p.src[start:], func(r rune) bool { return isWordPart(r) || r == '.' || r == ' ' })
	end := len(p.src) - len(rest)
	p.seek(end)
	return strings.TrimRightFunc(p.src[start:end], unicode.IsSpace)
}

func (p *parser) access(target expr) expr {
	defer p.take("?")
	defer p.expect("]")
	if !p.token.is("[") {
		return &fieldExpr{target: target, name: p.fieldName()}
	}
	projection := &projectExpr{target: target}
	for more := true; more; more = p.take(",") {
		p.expect("[")
		projection.names = append(projection.names, p.fieldName())
		p.expect("]")
	}
	return projection
}

func (p *parser) postfix(e expr) expr {
	for {
		switch {
		case p.take("("):
			e = &callExpr{function: e, arguments: p.expressions(")")}
		case p.take("["):
			e = p.access(e)
		case p.take("{"):
			e = &itemExpr{target: e, selector: p.expression()}
			p.expect("}")
			p.take("?")
		default:
			return e
		}
	}
}

func (p *parser) expressions(closer string) (items []expr) {
	for more := !p.token.is(closer); more; more = p.take(",") {
		item := p.expression()
		if p.take("..") {
			item = &operatorExpr{operator: "..", left: item, right: p.expression()}
		}
		items = append(items, item)
	}
	p.expect(closer)
	return items
}

// parameters reads the head of a function after its (, or reads nothing and reports false.
func (p *parser) parameters() (names []string, ok bool) {
	t := p.token
	step := func() { t = scan(p.src, t.end) }
	assertion := func() {
		if t.is("as") {
			step()
			if t.is("nullable") {
				step()
			}
			step()
		}
	}
	for t.isName() {
		name := t
		step()
		if name.is("optional") && t.isName() {
			name = t
			step()
		}
		names = append(names, name.text)
		assertion()
		if !t.is(",") {
			break
		}
		step()
	}
	if !t.is(")") {
		return nil, false
	}
	step()
	assertion()
	if !t.is("=>") {
		return nil, false
	}
	p.seek(t.end)
	return names, true
}

// skipType passes over a type, which says nothing of where data comes from.
func (p *parser) skipType() {
	for {
		switch {
		case p.take("nullable"):
		case p.take("function"):
			p.skipBrackets()
			if !p.take("as") {
				return
			}
		case p.take("table"):
			if p.token.isName() {
				p.next()
			}
			p.skipBrackets()
			return
		case p.token.kind == tokenWord || p.token.kind == tokenQuoted:
			p.next()
			return
		default:
			if !p.skipBrackets() {
				p.fail("expected a type")
			}
			return
		}
	}
}

func (p *parser) skipBrackets() (skipped bool) {
	for open := 0; ; skipped = true {
		switch t := p.token; {
		case t.is("(") || t.is("[") || t.is("{"):
			open++
		case open == 0:
			return skipped
		case t.kind == tokenEnd:
			p.fail("a bracket is not closed")
			return skipped
		case t.is(")") || t.is("]") || t.is("}"):
			open--
		}
		p.next()
		if open == 0 {
			return true
		}
	}
}

// ParseSection splits a section document, as a dataflow holds one, into its queries by
// name. It fails with a [*SyntaxError].
func ParseSection(document string) (map[string]string, error) {
	p := newParser(document)
	p.skipBrackets() // attributes
	p.expect("section")
	if p.token.isName() {
		p.next()
	}
	p.expect(";")
	queries := map[string]string{}
	for p.token.kind != tokenEnd {
		p.skipBrackets()
		p.take("shared")
		name := p.name()
		p.expect("=")
		// Only a member's end is looked for, so that one bad query does not spoil the others.
		start := p.token.start
		for p.token.kind != tokenEnd && !p.token.is(";") {
			p.token = scan(document, p.token.end)
		}
		end := p.token.start
		p.expect(";")
		if p.err == nil {
			queries[name] = document[start:end]
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	return queries, nil
}
