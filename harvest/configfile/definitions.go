package configfile

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
)

// A declaration gathers the fields that a file gives of one definition.
type declaration[T catalog.Property | catalog.GlossaryTerm | catalog.Tag] struct {
	name  string
	edits []func(*T)
}

// field returns a reader that sets a field of the definition to what read makes of a value.
func field[T catalog.Property | catalog.GlossaryTerm | catalog.Tag, F any](
	d *declaration[T], read func(value) F, at func(*T) *F,
) func(value) {
	return func(v value) {
		given := read(v)
		d.edits = append(d.edits, func(into *T) { *at(into) = given })
	}
}

func (d *declaration[T]) definition() harvest.Definition[T] {
	return harvest.Definition[T]{Name: d.name, Edit: func(into *T) {
		for _, edit := range d.edits {
			edit(into)
		}
	}}
}

func (r *reader) property(v value) string {
	type property = catalog.Property
	d := new(declaration[property])
	typeOf := func(v value) catalog.PropertyType { return catalog.PropertyType(strings.ToLower(r.text(v))) }
	r.object(v, fields{
		"name":        word(r, &d.name),
		"type":        field(d, typeOf, func(p *property) *catalog.PropertyType { return &p.Type }),
		"description": field(d, r.prose, func(p *property) *string { return &p.Description }),
		"choices":     field(d, r.words, func(p *property) *[]string { return &p.Choices }),
		"many":        field(d, r.boolean, func(p *property) *bool { return &p.Many }),
		"kinds":       field(d, r.kinds, func(p *property) *[]catalog.Kind { return &p.Kinds }),
	}, "name", "type")
	r.config.Properties = append(r.config.Properties, d.definition())
	return catalog.Fold(d.name)
}

func (r *reader) term(v value) string {
	type term = catalog.GlossaryTerm
	d := new(declaration[term])
	r.object(v, fields{
		"name":       word(r, &d.name),
		"definition": field(d, r.prose, func(t *term) *string { return &t.Definition }),
		"synonyms":   field(d, r.words, func(t *term) *[]string { return &t.Synonyms }),
		"parent":     field(d, r.text, func(t *term) *string { return &t.Parent }),
		"owners":     field(d, r.words, func(t *term) *[]string { return &t.Owners }),
	}, "name")
	r.config.Terms = append(r.config.Terms, d.definition())
	return catalog.Fold(d.name)
}

func (r *reader) tag(v value) string {
	type tag = catalog.Tag
	d := new(declaration[tag])
	r.object(v, fields{
		"name":        word(r, &d.name),
		"description": field(d, r.prose, func(t *tag) *string { return &t.Description }),
		"synonyms":    field(d, r.words, func(t *tag) *[]string { return &t.Synonyms }),
		"match":       field(d, r.patterns, func(t *tag) *[]string { return &t.Match }),
		"kinds":       field(d, r.kinds, func(t *tag) *[]catalog.Kind { return &t.Kinds }),
		"spread":      field(d, r.boolean, func(t *tag) *bool { return &t.Spread }),
	}, "name")
	r.config.Tags = append(r.config.Tags, d.definition())
	return catalog.Fold(d.name)
}

// prose leaves out the line break that ends a block of text.
func (r *reader) prose(v value) string { return strings.TrimRight(r.text(v), "\n") }

func (r *reader) words(v value) (list []string) {
	r.list(&list)(v)
	return list
}

func (r *reader) kinds(v value) (kinds []catalog.Kind) {
	for _, kind := range r.words(v) {
		kinds = append(kinds, catalog.Kind(kind))
	}
	return kinds
}

// values reads those of properties as text, which each property then reads as its type.
func (r *reader) values(v value) catalog.Properties {
	values := catalog.Properties{}
	r.entries(v, func(key *yaml.Node, entry value) {
		if entry.Kind != yaml.SequenceNode {
			values[key.Value] = catalog.TextValue(r.prose(entry))
			return
		}
		var list []catalog.Value
		for _, text := range r.words(entry) {
			list = append(list, catalog.TextValue(text))
		}
		values[key.Value] = catalog.ListValue(list...)
	})
	return values
}
