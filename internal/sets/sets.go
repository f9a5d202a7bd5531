package sets

import (
	"slices"
)

// Union returns the sorted set of both lists, which is never nil.
func Union(a, b []string) []string {
	all := append(append([]string{}, a...), b...)
	slices.Sort(all)
	return slices.Compact(all)
}
