package search

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/search/index"
)

const (
	// longestPhrase is how many words in a row may be looked up in the glossary.
	longestPhrase = 6
	// maxRewrites bounds the searches that run beside the one that was typed.
	maxRewrites = 16
)

// A span is some words of a query in a row.
type span struct{ start, end int }

// rewrites returns the query with a synonym in place of some of its words, once for each synonym.
func (q *searchQuery) rewrites(ctx context.Context, v *engine.View) (others []*searchQuery, _ error) {
	spans := q.phrases()
	terms, err := v.TermsCalled(ctx, slices.Collect(maps.Keys(spans))...)
	for _, term := range terms {
		names := append([]string{term.Name}, term.Synonyms...)
		for _, name := range names {
			at, typed := spans[index.Phrase(name)]
			for _, other := range names {
				if typed && other != name && index.Phrase(other) != "" && len(others) < maxRewrites {
					others = append(others, q.with(at, other))
				}
			}
		}
	}
	return others, err
}

// phrases returns each run of words, also with the last in its other forms.
func (q *searchQuery) phrases() map[string]span {
	spans := map[string]span{}
	for start := range q.words {
		before := ""
		for end := start; end < min(len(q.words), start+longestPhrase); end++ {
			word := &q.words[end]
			for form := range word.others {
				spans[before+form] = span{start, end + 1}
			}
			spans[before+word.forms[0]] = span{start, end + 1}
			before += word.forms[0] + " "
		}
	}
	return spans
}

func (q *searchQuery) with(at span, synonym string) *searchQuery {
	var typed []string
	for _, word := range q.words[at.start:at.end] {
		typed = append(typed, word.forms[0])
	}
	added := new(searchQuery)
	added.addWords(synonym, q.words[at.end-1].context)
	for i := range added.words {
		added.words[i].standsFor = strings.Join(typed, " ")
	}
	rewritten := &searchQuery{words: slices.Concat(q.words[:at.start], added.words, q.words[at.end:]), rewritten: true}
	var all []string
	for _, word := range rewritten.words {
		all = append(all, word.forms[0])
	}
	literal, sameWords := nameTerms(strings.Join(all, "_"))
	rewritten.names = [][]string{literal, sameWords, inflectedNames(strings.Join(all, " "))}
	return rewritten
}
