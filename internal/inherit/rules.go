package inherit

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/sets"
	"github.com/stocktake/stocktake/scope"
)

// rules are the definitions of the tags, ready for use.
type rules struct {
	// names has the name of a tag under it and each of its synonyms, folded.
	names     map[string]string
	spreading map[string]bool
	patterns  []pattern
}

type pattern struct {
	tag   string
	kinds []model.Kind
	// bare is set for one that is for a name at any depth, and takes in nothing beneath.
	bare   bool
	filter scope.Filter
	// needle is in the folded name of whatever its last part matches. It may be empty.
	needle string
}

var (
	quotedOrClass = regexp.MustCompile(`"[^"]*"|\[[^]]*]`)
	plainText     = regexp.MustCompile(`[a-z0-9_]+`)
)

func newRules(tags []model.Tag) (rules, error) {
	r := rules{names: engine.TagNames(tags), spreading: map[string]bool{}}
	for _, tag := range tags {
		if tag.Spread {
			r.spreading[tag.Name] = true
		}
		for _, text := range tag.Match {
			filter, err := scope.NewFilter([]string{text}, nil)
			if err != nil {
				return r, fmt.Errorf("the tag %s: %w", tag.Name, err)
			}
			parts := strings.Split(quotedOrClass.ReplaceAllString(model.Fold(text), "*"), ".")
			p := pattern{tag: tag.Name, kinds: tag.Kinds, bare: len(parts) == 1, filter: filter.IgnoringCase()}
			for _, run := range plainText.FindAllString(parts[len(parts)-1], -1) {
				if len(run) > len(p.needle) {
					p.needle = run
				}
			}
			r.patterns = append(r.patterns, p)
		}
	}
	return r, nil
}

// name returns the name of the tag that a label stands for.
func (r *rules) name(label string) string {
	if name, defined := r.names[sets.Fold(label)]; defined {
		return name
	}
	return label
}

func (r *rules) named(labels []string) []string {
	names := slices.Clone(labels)
	for i, label := range labels {
		names[i] = r.name(label)
	}
	return names
}

// among reports whether one of the labels stands for a tag.
func (r *rules) among(labels []string, tag string) bool {
	return slices.ContainsFunc(labels, func(label string) bool { return sets.Fold(r.name(label)) == sets.Fold(tag) })
}

// matching returns the tags that have a pattern for an asset.
func (r *rules) matching(asset engine.Found) (tags []string) {
	if len(r.patterns) == 0 || len(asset.Key) < 2 {
		return nil
	}
	folded := model.Fold(asset.Name)
	for i := range r.patterns {
		p, place := &r.patterns[i], scope.Place(asset.Key[1:])
		if p.bare {
			if !strings.Contains(folded, p.needle) {
				continue
			}
			place = place[len(place)-1:]
		}
		if (len(p.kinds) == 0 || slices.Contains(p.kinds, asset.Kind)) && p.filter.Locate(place) == scope.Inside {
			tags = append(tags, p.tag)
		}
	}
	return tags
}
