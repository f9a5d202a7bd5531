package tagpush

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/internal/sets"
)

// A Rule is the stored form of harvest.TagRule.
type Rule struct {
	From  string `json:"from"`
	Match string `json:"match,omitempty"`
	Tag   string `json:"tag"`
	Value string `json:"value,omitempty"`
}

// A Map is the rules of one source.
type Map []Rule

// Version returns the version of the rules, in their order.
func (m Map) Version() catalog.Version { return catalog.VersionOf(append(Map{}, m...)) }

const maxRules = 1000

func (r Rule) valueFor(written catalog.Curation, synonyms map[string][]string) string {
	labels := map[string][]string{
		"tag": written.Tags, "term": written.Terms, "owner": written.Owners, "description": {written.Description},
	}[r.From]
	prefix, open := strings.CutSuffix(cmp.Or(r.Match, "*"), "*")
	var matched []string
	for _, label := range labels {
		names := []string{label}
		if r.From == "tag" { // renaming a tag must not lift the masking that hangs on its old name
			names = append(names, synonyms[catalog.Fold(label)]...)
		}
		for _, name := range names {
			if open && len(name) > len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
				matched = append(matched, strings.TrimSpace(name[len(prefix):]))
				break
			} else if !open && strings.EqualFold(name, r.Match) {
				matched = append(matched, name)
				break
			}
		}
	}
	if len(matched) == 0 {
		return ""
	}
	return cmp.Or(r.Value, strings.Join(matched, ", "))
}

// tagsFor returns the values that the map gives an asset, by tag. It is given the tags that follow names or
// lineage to the asset. What its own source says is never written back there.
func (m Map) tagsFor(n *store.Node, inherited []string, synonyms map[string][]string) map[string]string {
	if len(n.Notes)+len(inherited) == 0 {
		return nil
	}
	tags, written := map[string]string{}, n.Curation()
	written.Tags = sets.Union(written.Tags, inherited)
	for _, rule := range m {
		if value := rule.valueFor(written, synonyms); value != "" && tags[rule.Tag] == "" {
			tags[rule.Tag] = value
		}
	}
	return tags
}

// checked returns the map with each tag in its one spelling, and each rule once.
func (m Map) checked(taker connector.TagTaker) (rules Map, err error) {
	if len(m) > maxRules {
		return nil, fmt.Errorf("a tag map has at most %d rules", maxRules)
	}
	for _, rule := range m {
		if !slices.Contains([]string{"tag", "term", "owner", "description"}, rule.From) {
			return nil, fmt.Errorf("a rule cannot read %q: use tag, term, owner or description", rule.From)
		}
		if rule.Tag, err = taker.TagName(rule.Tag); err != nil {
			return nil, err
		}
		if err := taker.CheckTagValue(rule.Value); err != nil {
			return nil, err
		}
		if !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules, nil
}
