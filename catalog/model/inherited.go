package model

import "slices"

// The fields of what people write, as history, inheritance and audits name them.
const (
	FieldDescription = "description"
	FieldTags        = "tags"
	FieldOwners      = "owners"
	FieldTerms       = "terms"
	FieldStoppedTags = "stopped_tags"
	// FieldProperty is followed by the name of the property.
	FieldProperty = "properties."
	// FieldMeta is followed by a key of the attribute meta.
	FieldMeta = "meta."
)

// An Inherited is a description, an owner or a tag that an asset has although nobody wrote it there. It
// is worked out when the asset is read, so it goes when its cause does.
type Inherited struct {
	// Field is description, owners, tags, or meta.KEY for what a definition has in its meta.
	Field string `json:"field"`
	Value string `json:"value"`
	// From is the asset that it was written on, or that a source or a pattern gave it to. That may be
	// the asset itself.
	From Key         `json:"from"`
	Via  Inheritance `json:"via"`
	// Path leads along lineage from From to the asset, and has both. One of more than 128 keys is cut to the
	// first and the last 127.
	Path []Key `json:"path,omitempty"`
}

// An Inheritance says why an asset inherits something.
type Inheritance string

// The reasons.
const (
	ViaSource     Inheritance = "source"     // its own source says so, as in a comment
	ViaDefinition Inheritance = "definition" // what defines its table does, as a dbt model or source
	ViaParent     Inheritance = "parent"     // what holds it has that owner
	ViaCopy       Inheritance = "copy"       // it is a plain copy of a column with that description
	ViaPattern    Inheritance = "pattern"    // the tag matches its name
	ViaLineage    Inheritance = "lineage"    // the tag has spread from a column that it is derived from
)

// Shown returns what people wrote on the asset, followed by what it inherits. Filters go by this.
func (a Asset) Shown() Curation {
	shown := a.Curation
	shown.Tags, shown.Owners = slices.Clip(shown.Tags), slices.Clip(shown.Owners)
	for _, inherited := range a.Inherited {
		switch inherited.Field {
		case FieldDescription:
			shown.Description = inherited.Value
		case FieldTags:
			shown.Tags = append(shown.Tags, inherited.Value)
		case FieldOwners:
			shown.Owners = append(shown.Owners, inherited.Value)
		}
	}
	return shown
}

// A WordMatch says why a search found an asset, for one word of the search.
type WordMatch struct {
	// Word is as it was searched for, and Found as the asset has it, both in lower case.
	Word  string `json:"word"`
	Found string `json:"found"`
	// Field is name, description, tags, owners, terms, properties, comment or source_tags, or
	// parent for the name of something above the asset.
	Field string `json:"field"`
	// As is word, prefix, stem, typo or synonym.
	As string `json:"as"`
}

// Origin says where it came from, as in "spread from shop.shop.sales.customers.email".
func (i Inherited) Origin() string {
	switch i.Via {
	case ViaSource:
		return "from the source"
	case ViaPattern:
		return "by its name"
	case ViaDefinition:
		return "from its definition " + i.From.String()
	case ViaCopy:
		return "as a copy of " + i.From.String()
	case ViaLineage:
		return "spread from " + i.From.String()
	}
	return "from " + i.From.String()
}

// String says how a word was found, as in "customers: customer in name (stem)".
func (m WordMatch) String() string {
	if m.As == "word" {
		return m.Word + " in " + m.Field
	}
	return m.Word + ": " + m.Found + " in " + m.Field + " (" + m.As + ")"
}
