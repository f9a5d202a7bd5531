package keys

import (
	"slices"
	"strings"

	"github.com/stocktake/stocktake/scope"
)

// Primary returns the columns of one key, such as `order_id, "line no"`.
func Primary(columns []string) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = scope.Place{column}.String()
	}
	return strings.Join(names, ", ")
}

// Unique returns a set of keys, such as `(email), (shop, code)`. They are sorted,
// so that rebuilding an index is no change.
func Unique(keys [][]string) string {
	texts := make([]string, len(keys))
	for i, columns := range keys {
		texts[i] = "(" + Primary(columns) + ")"
	}
	slices.Sort(texts)
	return strings.Join(slices.Compact(texts), ", ")
}
