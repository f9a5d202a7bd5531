package tableau

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// A selection is a field of a query or, if it has a type, an inline fragment.
type selection struct {
	name, on  string
	arguments map[string]any
	inner     []selection
}

// A parser reads the part of GraphQL that has no named fragments, aliases or directives.
type parser struct {
	tokens    []string
	variables map[string]any
	declared  map[string]bool
	err       error
}

var token = regexp.MustCompile(`\.\.\.|"(?:[^"\\]|\\.)*"|\$?\w+|[^\s,]`)

// parse returns the selections of a query, checked against the schema.
func parse(query string, variables map[string]any) ([]selection, error) {
	p := &parser{tokens: token.FindAllString(query, -1), variables: variables, declared: map[string]bool{}}
	for len(p.tokens) > 0 && p.tokens[0] != "{" {
		p.declared[p.next()] = true
	}
	selections := p.selections("Query")
	if len(p.tokens) > 0 {
		p.fail("InvalidSyntax: %s follows the query", p.tokens[0])
	}
	return selections, p.err
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.tokens = nil
}

func (p *parser) next() (next string) {
	if len(p.tokens) == 0 {
		p.fail("InvalidSyntax: the query ends early")
		return ""
	}
	next, p.tokens = p.tokens[0], p.tokens[1:]
	return next
}

func (p *parser) accept(want string) bool {
	return len(p.tokens) > 0 && p.tokens[0] == want && p.next() == want
}

func (p *parser) expect(want string) {
	if !p.accept(want) {
		p.fail("InvalidSyntax: %s was expected", want)
	}
}

func (p *parser) selections(of string) (all []selection) {
	for p.expect("{"); p.err == nil && !p.accept("}"); {
		if p.accept("...") {
			p.expect("on")
			on := p.next()
			all = append(all, selection{on: on, inner: p.selections(on)})
			continue
		}
		s := selection{name: p.next()}
		typeName, known := fieldType(of, s.name)
		if !known {
			p.fail("FieldUndefined: Field '%s' in type '%s' is undefined", s.name, of)
		}
		if p.accept("(") {
			s.arguments = p.pairs(")")
			p.checkArguments(s, typeName)
		}
		if typeName != "" {
			s.inner = p.selections(typeName)
		}
		all = append(all, s)
	}
	return all
}

func (p *parser) checkArguments(s selection, typeName string) {
	element, isConnection := strings.CutSuffix(typeName, "Connection")
	for name := range s.arguments {
		if !isConnection || name != "first" && name != "after" && name != "filter" {
			p.fail("UnknownArgument: %s of %s", name, s.name)
		}
	}
	filter, _ := s.arguments["filter"].(map[string]any)
	for name := range filter {
		field, within := strings.CutSuffix(name, "Within")
		if _, known := fieldType(element, field); !known || !within {
			p.fail("WrongType: %s is no filter of %s", name, s.name)
		}
	}
}

func (p *parser) pairs(end string) map[string]any {
	pairs := map[string]any{}
	for p.err == nil && !p.accept(end) {
		name := p.next()
		p.expect(":")
		pairs[name] = p.value()
	}
	return pairs
}

func (p *parser) value() (value any) {
	switch text := p.next(); {
	case text == "{":
		return p.pairs("}")
	case p.declared[text] && text[0] == '$':
		return p.variables[text[1:]]
	case json.Unmarshal([]byte(text), &value) != nil:
		p.fail("UndefinedVariable: %s", text)
	}
	return value
}
