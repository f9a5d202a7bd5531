package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/sets"
)

// A speller gives labels as the catalogue spells them, and a new one as it is first typed.
type speller struct {
	view       *View
	vocabulary Vocabulary
	// defined returns the name of the definition that a label is the name or a synonym of, or "".
	defined func(ctx context.Context, label string) (string, error)
	known   map[string]string
}

func (s *speller) spell(ctx context.Context, label string) (name string, err error) {
	label = strings.TrimSpace(label)
	if name, known := s.known[sets.Fold(label)]; known {
		return name, nil
	}
	if name, err = s.defined(ctx, label); name == "" && err == nil {
		name, err = s.vocabulary.spelling(ctx, s.view, label)
	}
	if err != nil {
		return "", err
	}
	if name == "" {
		name = label
	}
	s.known[sets.Fold(label)] = name
	return name, nil
}

// respell leaves alone the labels that the asset has just so.
func (s *speller) respell(ctx context.Context, edit model.ListEdit, has []string) (_ model.ListEdit, err error) {
	edit.Add, edit.Remove = slices.Clone(edit.Add), slices.Clone(edit.Remove)
	for i, label := range edit.Add {
		if slices.Contains(has, label) {
			continue
		}
		if edit.Add[i], err = s.spell(ctx, label); err != nil {
			return edit, err
		}
	}
	for i, label := range edit.Remove {
		if sets.HasFold(has, label) || !isLabel(label) {
			continue
		}
		if name, err := s.defined(ctx, strings.TrimSpace(label)); err != nil {
			return edit, err
		} else if name != "" {
			edit.Remove[i] = name
		}
	}
	return edit, nil
}
