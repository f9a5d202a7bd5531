package pages

import (
	"errors"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/stream"
)

const suggestionsSize = 7

type suggestions struct {
	// Conditions finish the one that is being typed.
	Conditions []choice
	Assets     []catalog.Asset
}

// showSuggestions gives the list under a search box. A text that is half typed is no error.
func (s *site) showSuggestions(v *visit) (any, error) {
	var data suggestions
	text := strings.TrimSpace(v.Query("q"))
	under, err := keyOf(v.Query("under"))
	if err != nil || text == "" {
		return data, err
	}
	if data.Conditions, err = s.finishCondition(v, model.Tokens(text)); err != nil || len(data.Conditions) > 0 {
		return data, err
	}
	data.Assets, err = stream.Collect(s.find(v, text, under, suggestionsSize))
	if errors.Is(err, catalog.ErrInvalid) {
		err = nil
	}
	return data, err
}

func (s *site) finishCondition(v *visit, tokens []string) (choices []choice, _ error) {
	last := len(tokens) - 1
	field, typed, found := strings.Cut(catalog.Fold(tokens[last]), ":")
	if !found {
		return nil, nil
	}
	field, not := strings.CutPrefix(field, "-")
	typed = strings.Trim(typed, `"`)
	values, err := s.valuesOf(v, field)
	for _, value := range values {
		switch folded := catalog.Fold(value); {
		case folded == typed:
			return nil, nil
		case strings.HasPrefix(folded, typed) && len(choices) < suggestionsSize:
			tokens[last] = catalog.Condition{Field: field, Value: value, Not: not}.String()
			to := href("search", "q", strings.Join(tokens, " "), "under", v.Query("under"))
			choices = append(choices, choice{Name: tokens[last], Href: to})
		}
	}
	return choices, err
}

// valuesOf returns what a condition on a field may ask for, where that is a short list.
func (s *site) valuesOf(v *visit, field string) ([]string, error) {
	switch field {
	case "status":
		return []string{"present", "missing", "referenced", "deleted"}, nil
	case "has", "lacks":
		return s.requirable(v)
	case "kind":
		model, err := s.catalog.Model(v.ctx)
		return namesOf(&model.Kinds, func(k catalog.KindType) string { return string(k.Name) }), err
	case "tag":
		tags, err := keep(v, "tags", true, s.catalog.Tags)
		return namesOf(tags, func(t catalog.Tag) string { return t.Name }), err
	case "term":
		terms, err := keep(v, "terms", true, s.catalog.Terms)
		return namesOf(terms, func(t catalog.GlossaryTerm) string { return t.Name }), err
	}
	property, err := s.catalog.Property(v.ctx, field)
	if errors.Is(err, catalog.ErrNotFound) {
		return nil, nil
	}
	return property.Choices, err
}

func namesOf[T any](things *[]T, name func(T) string) (names []string) {
	if things != nil {
		for _, thing := range *things {
			names = append(names, name(thing))
		}
	}
	return names
}
