package tenant

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/texts"
)

// A daxToken is a word, 'table', [field], "text" or one other character. Its kind is the
// character that it starts with, or 0 for a word.
type daxToken struct {
	kind byte
	text string // folded, since DAX ignores case
}

func scanDAX(src string) (tokens []daxToken) {
	src = texts.WithLineFeeds(src)
	inWord := func(r rune) bool { return r == '_' || texts.InWord(r) }
	for {
		src = strings.TrimSpace(src)
		r, size := utf8.DecodeRuneInString(src)
		switch {
		case src == "":
			return tokens
		case strings.HasPrefix(src, "//") || strings.HasPrefix(src, "--"):
			_, src, _ = strings.Cut(src, "\n")
		case strings.HasPrefix(src, "/*"):
			_, src, _ = strings.Cut(src[2:], "*/")
		case r == '\'' || r == '"' || r == '[':
			text, rest, closed := texts.CutQuoted(src, src[:1], strings.Replace(src[:1], "[", "]", 1))
			if !closed {
				text, rest = src[1:], ""
			}
			tokens, src = append(tokens, daxToken{src[0], catalog.Fold(text)}), rest
		case inWord(r):
			rest := strings.TrimLeftFunc(src, inWord)
			tokens, src = append(tokens, daxToken{0, catalog.Fold(src[:len(src)-len(rest)])}), rest
		default:
			tokens, src = append(tokens, daxToken{kind: max(src[0], 1)}), src[size:]
		}
	}
}

// A daxUse is a field of a table or, without one, the table's rows.
type daxUse struct {
	table *Table
	field string
}

// daxNames holds what the expressions of a model can refer to, by folded name.
type daxNames struct {
	tables   map[string]*Table
	measures map[string]daxUse
	columns  map[daxUse]string
}

func newDAXNames(tables []Table) daxNames {
	n := daxNames{map[string]*Table{}, map[string]daxUse{}, map[daxUse]string{}}
	for i := range tables {
		table := &tables[i]
		n.tables[catalog.Fold(table.Name)] = table
		for _, field := range table.Fields {
			if field.Measure {
				n.measures[catalog.Fold(field.Name)] = daxUse{table, field.Name}
			} else {
				n.columns[daxUse{table, catalog.Fold(field.Name)}] = field.Name
			}
		}
	}
	return n
}

// references returns what an expression that belongs to home refers to.
func (n daxNames) references(dax string, home *Table) (uses []daxUse) {
	tokens := scanDAX(dax)
	at := func(i int) daxToken {
		if i < 0 || i >= len(tokens) {
			return daxToken{kind: ' '}
		}
		return tokens[i]
	}
	local := map[daxToken]bool{} // variables, and texts, which may name columns that it makes
	for i, t := range tokens {
		if t.kind == '"' || t.kind == 0 && at(i-1) == (daxToken{0, catalog.Fold("var")}) {
			local[t] = true
		}
	}
	inScope := []*Table{home}
	var bare []string
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		table := n.tables[t.text]
		switch named := t.kind == '\'' || t.kind == 0 && table != nil && !local[t] && at(i+1).kind != '('; {
		case at(i-1).kind == '.': // a level of a date hierarchy, or the rest of a function's name
		case named && at(i+1).kind == '[':
			i++
			if column, ok := n.columns[daxUse{table, tokens[i].text}]; ok {
				uses = append(uses, daxUse{table, column})
			} else if measure, ok := n.measures[tokens[i].text]; ok && table != nil {
				uses = append(uses, measure)
			}
		case named && table != nil && !isDAXKeyword(t):
			uses = append(uses, daxUse{table: table})
			if !slices.Contains(inScope, table) {
				inScope = append(inScope, table)
			}
		case t.kind == '[':
			bare = append(bare, t.text)
		}
	}
	for _, name := range bare {
		if use, ok := n.bare(name, inScope, local[daxToken{'"', name}]); ok {
			uses = append(uses, use)
		}
	}
	return uses
}

// bare resolves [name]: a measure, or a column of exactly one of the tables in scope.
func (n daxNames) bare(name string, inScope []*Table, madeHere bool) (use daxUse, ok bool) {
	if use, ok = n.measures[name]; ok || madeHere {
		return use, ok
	}
	for _, table := range inScope {
		if column, has := n.columns[daxUse{table, name}]; has {
			if ok {
				return daxUse{}, false
			}
			use, ok = daxUse{table, column}, true
		}
	}
	return use, ok
}

// isDAXKeyword knows the bare words that are no tables, even if a table has their name.
func isDAXKeyword(t daxToken) bool {
	return t.kind == 0 && slices.Contains([]string{
		"var", "return", "in", "not", "true", "false", "asc", "desc", "both", "none",
		"second", "minute", "hour", "day", "week", "month", "quarter", "year",
	}, strings.ToLower(t.text))
}
