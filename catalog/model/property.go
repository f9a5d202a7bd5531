package model

import (
	"fmt"
	"slices"
	"strings"
)

// A Property is a typed field that people may fill in on assets. Its values are in [Curation.Properties].
type Property struct {
	// Name has letters, digits, _ and -, and starts with a letter. Letter case does not make another.
	Name        string       `json:"name"`
	Type        PropertyType `json:"type"`
	Description string       `json:"description,omitempty"`
	// Choices are the values that a choice may have, in the order in which they compare.
	Choices []string `json:"choices,omitempty"`
	// Many lets an asset have several values.
	Many bool `json:"many,omitempty"`
	// Kinds are the kinds of asset that may have it. Empty means all.
	Kinds []Kind `json:"kinds,omitempty"`
}

// A PropertyType says what values a [Property] takes.
type PropertyType string

// The types of property.
const (
	TypeText    PropertyType = "text"
	TypeNumber  PropertyType = "number"
	TypeBoolean PropertyType = "boolean"
	TypeDate    PropertyType = "date"
	TypeChoice  PropertyType = "choice"
)

// PropertyTypes returns them all.
func PropertyTypes() []PropertyType {
	return []PropertyType{TypeText, TypeNumber, TypeBoolean, TypeDate, TypeChoice}
}

// Version returns the version of the definition.
func (p Property) Version() Version { return VersionOf(p) }

// For reports whether assets of a kind may have the property.
func (p Property) For(kind Kind) bool { return len(p.Kinds) == 0 || slices.Contains(p.Kinds, kind) }

// Parse reads a value as [Value.String] writes it, or as people type it. Blank text is the zero Value.
func (p Property) Parse(text string) (Value, error) {
	if !p.Many {
		return p.Check(TextValue(text))
	}
	var values []Value
	for _, label := range SplitLabels(text) {
		values = append(values, TextValue(label))
	}
	return p.Check(ListValue(values...))
}

// Check returns a value as the property stores it: of its type, and a list without repeats if it takes
// many. It fails with [ErrInvalid] if the value does not fit.
func (p Property) Check(value Value) (Value, error) {
	given := value.List()
	if len(given) > MaxLabels {
		return Value{}, Errorf(ErrInvalid, "the property %s takes at most %d values", p.Name, MaxLabels)
	}
	var values []Value
	for _, one := range given {
		text := one.String()
		if strings.TrimSpace(text) == "" {
			continue
		}
		typed, err := p.read(text)
		if err != nil {
			return Value{}, Errorf(ErrInvalid, "the property %s cannot be %.60q: %w", p.Name, text, err)
		}
		if !slices.Contains(values, typed) {
			values = append(values, typed)
		}
	}
	switch {
	case p.Many || len(values) == 0:
		return ListValue(values...), nil
	case len(values) > 1:
		return Value{}, Errorf(ErrInvalid, "the property %s takes one value, not %d", p.Name, len(values))
	}
	return values[0], nil
}

func (p Property) read(text string) (Value, error) {
	if len(text) > MaxValueBytes {
		return Value{}, fmt.Errorf("a value has at most %d bytes", MaxValueBytes)
	}
	trimmed := strings.TrimSpace(text)
	switch p.Type {
	case TypeNumber:
		return readNumber(trimmed)
	case TypeBoolean:
		return readBool(trimmed)
	case TypeDate:
		return readDate(trimmed)
	case TypeChoice:
		i := slices.IndexFunc(p.Choices, func(choice string) bool { return Fold(choice) == Fold(trimmed) })
		if i < 0 {
			return Value{}, fmt.Errorf("use one of %s", JoinLabels(p.Choices))
		}
		return TextValue(p.Choices[i]), nil
	}
	return TextValue(text), nil
}
