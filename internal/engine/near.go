package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/near"
	"github.com/stocktake/stocktake/internal/sets"
)

// Meant returns the tag, term or owner that a label which the catalogue does not have is near to or a
// synonym of, or "". It also returns the field in the singular.
func (v *View) Meant(ctx context.Context, field, label string) (noun, meant string, err error) {
	noun = strings.TrimSuffix(sets.Fold(field), "s")
	c, known := map[string]Vocabulary{Tags.noun: Tags, Terms.noun: Terms, Owners.noun: Owners}[noun]
	if !known || !isLabel(label) {
		return noun, "", nil
	}
	if spelt, err := c.spelling(ctx, v, label); spelt != "" || err != nil {
		return noun, "", err
	}
	meant, err = c.meant(ctx, v, label)
	if sets.Fold(meant) == sets.Fold(label) {
		meant = ""
	}
	return noun, meant, err
}

// meant returns the name of the label whose name or synonym is nearest, or "".
func (c Vocabulary) meant(ctx context.Context, v *View, label string) (string, error) {
	var names, synonyms, theirNames []string
	define := func(name string, others []string) {
		names, synonyms = append(names, name), append(synonyms, others...)
		for range others {
			theirNames = append(theirNames, name)
		}
	}
	switch c.noun {
	case Tags.noun:
		tags, err := v.DefinedTags(ctx)
		if err != nil {
			return "", err
		}
		for _, tag := range tags {
			define(tag.Name, tag.Synonyms)
		}
	case Terms.noun:
		terms, err := v.DefinedTerms(ctx)
		if err != nil {
			return "", err
		}
		for _, term := range terms {
			define(term.Name, term.Synonyms)
		}
	}
	inUse, err := c.inUse(ctx, v)
	all := slices.Concat(names, inUse, synonyms)
	nearest, found := near.Nearest(label, all)
	if !found {
		return "", err
	}
	return slices.Concat(names, inUse, theirNames)[slices.Index(all, nearest)], err
}

func (c Vocabulary) notFound(ctx context.Context, v *View, label string) error {
	meant, err := c.meant(ctx, v, label)
	if err != nil {
		return err
	}
	if meant == "" {
		return model.Errorf(model.ErrNotFound, "there is no %s %.100q: list them to see which there are", c.noun, label)
	}
	return model.Errorf(model.ErrNotFound, "there is no %s %.100q: did you mean %s?", c.noun, label, meant)
}
