package replay

import (
	"regexp"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/lineage/sqlparse"
)

// Types, sequences and functions are named in text that is kept as written: a column's type or default, the
// query of a view.

const namePattern = `(?:"(?:[^"]|"")+"|` + "`[^`]+`" + `|[\pL_][\pL\d_$]*)`

var (
	// nameInText matches a name, or else a string or a comment so as to pass over it.
	nameInText = regexp.MustCompile(`'[^']*'|--.*|(` + namePattern + `)(\s*\()?`)
	typeName   = regexp.MustCompile(`^(?:(` + namePattern + `)\.)?(` + namePattern + `)`)
	plainName  = regexp.MustCompile(`^[a-z_][a-z\d_]*$`)
	nextValue  = regexp.MustCompile(`(?i)nextval\s*\(\s*'([^']+)'`)
)

func identOf(text string) sqlparse.Ident {
	if text != "" && (text[0] == '"' || text[0] == '`') {
		return exact(strings.ReplaceAll(text[1:len(text)-1], `""`, `"`))
	}
	return sqlparse.Ident{Text: text}
}

func (s *Schema) quoted(name sqlparse.Ident) string {
	switch {
	case !name.Quoted || plainName.MatchString(name.Text):
		return name.Text
	case s.is(sqlparse.MySQL):
		return "`" + name.Text + "`"
	}
	return `"` + strings.ReplaceAll(name.Text, `"`, `""`) + `"`
}

// occurrences returns where text has a name: as that of a function that is called, or else of anything else.
func (s *Schema) occurrences(text string, name sqlparse.Ident, called bool) (spans [][2]int) {
	if text == "" || !strings.Contains(strings.ToLower(text), strings.ToLower(name.Text)) {
		return nil
	}
	for _, at := range nameInText.FindAllStringSubmatchIndex(text, -1) {
		if at[2] >= 0 && (at[4] >= 0) == called && s.dialect.Equal(identOf(text[at[2]:at[3]]), name) {
			spans = append(spans, [2]int{at[2], at[3]})
		}
	}
	return spans
}

func (s *Schema) mentions(text string, name sqlparse.Ident) bool {
	return s.occurrences(text, name, false) != nil
}

// replaceColumn renames a column, and leaves a type of its name alone.
func (s *Schema) replaceColumn(text string, from, to sqlparse.Ident) string {
	spans := slices.DeleteFunc(s.occurrences(text, from, false), func(at [2]int) bool { return isCast(text, at[0]) })
	return s.replaceAt(text, spans, to)
}

func (s *Schema) replaceName(text string, from, to sqlparse.Ident) string {
	return s.replaceAt(text, s.occurrences(text, from, false), to)
}

func (s *Schema) replaceAt(text string, spans [][2]int, to sqlparse.Ident) string {
	for _, at := range slices.Backward(spans) {
		text = text[:at[0]] + s.quoted(to) + text[at[1]:]
	}
	return text
}

// namesType reports whether text starts with a name, whose schema it may leave out, and returns the rest.
func (s *Schema) namesType(text string, name sqlparse.Table) (rest string, qualified, ok bool) {
	if len(text) < len(name.Name.Text) || !strings.Contains(strings.ToLower(text), strings.ToLower(name.Name.Text)) {
		return "", false, false
	}
	parts := typeName.FindStringSubmatch(text)
	if parts == nil || !s.dialect.Equal(identOf(parts[2]), name.Name) {
		return "", false, false
	}
	return text[len(parts[0]):], parts[1] != "", parts[1] == "" || s.dialect.Equal(identOf(parts[1]), name.Schema)
}

// isOfType reports whether a column of o has a type. A bare name means the type beside o, if there is one.
func (s *Schema) isOfType(o *Object, column sqlparse.ColumnDef, name sqlparse.Table) bool {
	_, qualified, ok := s.namesType(column.Type, name)
	if !ok || qualified {
		return ok
	}
	beside := o.Name
	beside.Name = name.Name
	return s.Find(beside) == nil
}

func (s *Schema) createType(c sqlparse.Change, old *Object) {
	if old != nil {
		return
	}
	o := &Object{Object: sqlparse.Object{Kind: sqlparse.ObjectType, Name: c.Object}, File: s.file, values: c.Values}
	s.hasEnums = s.hasEnums || c.Values != nil
	s.objects = append(s.objects, o)
	s.enter(o)
	s.report(o, Change{Change: sqlparse.Change{Op: sqlparse.OpCreate}})
}

func (s *Schema) renameType(from, to sqlparse.Table) {
	for o := range s.Objects() {
		for i := range o.Columns {
			column := &o.Columns[i]
			if !s.isOfType(o, *column, from) {
				continue
			}
			rest, qualified, _ := s.namesType(column.Type, from)
			column.Type = s.quoted(to.Name) + rest
			if qualified || !s.dialect.Equal(from.Schema, to.Schema) {
				column.Type = s.quoted(to.Schema) + "." + column.Type
			}
			column.Default = s.replaceName(column.Default, from.Name, to.Name)
		}
	}
}

func (s *Schema) dropColumnsOfType(dropped *Object) {
	for o := range s.Objects() {
		s.dropColumns(o, func(column sqlparse.ColumnDef) bool { return s.isOfType(o, column, dropped.Name) })
		if s.cascadesTo(o) && s.castsTo(o.Definition, dropped.Name.Name) {
			s.drop(o, true, true)
		}
	}
}

var castBefore = regexp.MustCompile(`::\s*(?:` + namePattern + `\.)?$`)

func (s *Schema) castsTo(text string, name sqlparse.Ident) bool {
	return slices.ContainsFunc(s.occurrences(text, name, false), func(at [2]int) bool { return isCast(text, at[0]) })
}

// isCast reports whether the name at an offset is that of a type, after ::.
func isCast(text string, at int) bool {
	return at > 0 && strings.ContainsRune(":. \t\n", rune(text[at-1])) &&
		castBefore.MatchString(text[max(0, at-2*postgresNameBytes):at])
}

// dropDefaults drops those that a cascade takes.
func (s *Schema) dropDefaults(o *Object, taken func(text string) bool) {
	for _, column := range o.Columns {
		if column.Default != "" && taken(column.Default) {
			drop := sqlparse.Change{Op: sqlparse.OpSetDefault, Column: sqlparse.ColumnDef{Name: column.Name}, Only: true}
			s.alter(o, Change{Change: drop, Implied: true})
		}
	}
}

func (s *Schema) dropSequence(c sqlparse.Change) {
	if !c.Cascade {
		return
	}
	for o := range s.Objects() {
		s.dropDefaults(o, func(text string) bool {
			argument := nextValue.FindStringSubmatch(text)
			if argument == nil {
				return false
			}
			_, _, ok := s.namesType(argument[1], c.Object)
			return ok
		})
	}
}
