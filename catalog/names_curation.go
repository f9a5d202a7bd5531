package catalog

import (
	"time"

	"github.com/stocktake/stocktake/catalog/model"
)

// What people define, and ask by, from package [model].
type (
	// A Property is a typed field that people may fill in on assets.
	Property = model.Property
	// A PropertyType says what values a [Property] takes.
	PropertyType = model.PropertyType
	// Properties holds the values that people gave an asset, by name.
	Properties = model.Properties
	// A Value is what a property holds.
	Value = model.Value
	// A GlossaryTerm is an entry of the glossary.
	GlossaryTerm = model.GlossaryTerm
	// A Tag is a label that assets are filtered by, and that may follow names and lineage.
	Tag = model.Tag
	// An Inherited is a description, an owner or a tag that an asset has although nobody wrote it there.
	Inherited = model.Inherited
	// An Inheritance says why an asset inherits something.
	Inheritance = model.Inheritance
	// A WordMatch says why a search found an asset.
	WordMatch = model.WordMatch
	// A Filter keeps the assets that meet all its conditions.
	Filter = model.Filter
	// A Condition tests one field of an asset.
	Condition = model.Condition
	// A Comparison is the test of a [Condition].
	Comparison = model.Comparison
	// An Audit says how well some assets are documented.
	Audit = model.Audit
	// Coverage is how much of what an [Audit] requires the assets in one place have.
	Coverage = model.Coverage
	// A Share is how many assets have a field, of those that could.
	Share = model.Share
	// Lacking is an asset, and the required fields that it lacks.
	Lacking = model.Lacking
)

// The types of property.
const (
	TypeText    = model.TypeText
	TypeNumber  = model.TypeNumber
	TypeBoolean = model.TypeBoolean
	TypeDate    = model.TypeDate
	TypeChoice  = model.TypeChoice
)

// The reasons for inheriting.
const (
	ViaSource     = model.ViaSource
	ViaDefinition = model.ViaDefinition
	ViaParent     = model.ViaParent
	ViaCopy       = model.ViaCopy
	ViaPattern    = model.ViaPattern
	ViaLineage    = model.ViaLineage
)

// The comparisons.
const (
	Is      = model.Is
	IsNot   = model.IsNot
	Below   = model.Below
	AtMost  = model.AtMost
	Above   = model.Above
	AtLeast = model.AtLeast
	Has     = model.Has
)

// TextValue returns the value of a text or a choice.
func TextValue(text string) Value { return model.TextValue(text) }

// NumberValue returns the value of a number.
func NumberValue(number float64) Value { return model.NumberValue(number) }

// BoolValue returns the value of a boolean.
func BoolValue(b bool) Value { return model.BoolValue(b) }

// DateValue returns the value of the day that t is in.
func DateValue(t time.Time) Value { return model.DateValue(t) }

// ListValue returns several values as one.
func ListValue(values ...Value) Value { return model.ListValue(values...) }

// ParseFilter reads conditions with spaces between them, such as `tag:pii -has:owner tier>1`.
func ParseFilter(text string) (Filter, error) { return model.ParseFilter(text) }
