package sets

import (
	"slices"
	"strings"
)

// Union returns the sorted set of both lists, which is never nil.
func Union(a, b []string) []string {
	all := append(append([]string{}, a...), b...)
	slices.Sort(all)
	return slices.Compact(all)
}

// HasFold reports whether a list has a text in any letter case.
func HasFold(list []string, text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(list, func(have string) bool { return strings.ToLower(have) == text })
}

// UniqueFold returns the first spelling of each text of a list, in order, without spaces around it.
// It returns nil for none.
func UniqueFold(list []string) (unique []string) {
	seen := map[string]bool{}
	for _, text := range list {
		text = strings.TrimSpace(text)
		if folded := strings.ToLower(text); !seen[folded] {
			seen[folded], unique = true, append(unique, text)
		}
	}
	return unique
}
