package secrets

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Hidden stands in for a secret.
const Hidden = "***"

// maxLayers is how many levels of escaping, and of code within strings, are read.
const maxLayers = 5

// A span is the bytes of a text from one offset up to another.
type span struct{ from, to int }

// Hide puts [Hidden] for each secret in a name, a message or other free text.
func Hide(text string) string {
	return replace(text, inText(text, 0), func(span) string { return Hidden })
}

func inText(text string, layer int) []span {
	if layer > maxLayers || !mayHold(text) {
		return nil
	}
	found := append(inAddresses(text), inSettings(text)...)
	if strings.Contains(text, "stk_") || strings.Contains(text, "Bearer ") || strings.Contains(text, "Basic ") {
		found = append(found, captured(credential(), text)...)
	}
	if strings.ContainsAny(text, `'"`) {
		found = append(found, inCode(text, Syntax{DoubleQuotes: true, prose: true}, layer)...)
	}
	if plain := unescape(text); plain != nil {
		found = append(found, plain.locate(inText(plain.String(), layer+1), nil)...)
	}
	return found
}

// The patterns are compiled on first use, since start-up time counts.
var (
	credential = lazily(`stk_[a-z0-9]+_(\w+)|(?i:authorization)\W{1,6}(?:Bearer|Basic) ([\w.~+/=-]+)`)
	// This is too loose to rewrite text by.
	suspect = lazily(`(?is)://[^/]*:.*@|^[^\s"/\\]+:[^/\\].*@|(password|passwd|pwd)\s*=|[?&;]\w*(token|secret|key)=`)
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// captured returns what the groups of a pattern match.
func captured(pattern *regexp.Regexp, text string) (found []span) {
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		for group := range slices.Chunk(match[2:], 2) {
			if group[0] >= 0 {
				found = append(found, span{group[0], group[1]})
			}
		}
	}
	return found
}

// Suspect reports whether text may be an address with a secret in it, however mistyped, and so
// must not be repeated.
func Suspect(text string) bool { return strings.ContainsAny(text, "@=") && suspect().MatchString(text) }

// merge sorts spans, joins those that touch, and drops the empty ones.
func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	merged := spans[:0]
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.from <= merged[last].to {
			merged[last].to = max(merged[last].to, s.to)
		} else if s.from < s.to {
			merged = append(merged, s)
		}
	}
	return merged
}

func replace(text string, spans []span, with func(span) string) string {
	if len(spans) == 0 {
		return text
	}
	var safe strings.Builder
	copied := 0
	for _, s := range merge(spans) {
		safe.WriteString(text[copied:s.from])
		safe.WriteString(with(s))
		copied = s.to
	}
	safe.WriteString(text[copied:])
	return safe.String()
}

// shift moves spans that were found in a part of a text to their places in the whole.
func shift(spans []span, by int) []span {
	for i := range spans {
		spans[i] = span{spans[i].from + by, spans[i].to + by}
	}
	return spans
}
