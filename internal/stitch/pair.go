package stitch

import (
	"cmp"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
)

func comparePairs(a, b model.ColumnPair) int {
	return cmp.Or(cmp.Compare(a.To, b.To), cmp.Compare(a.From, b.From))
}

// tidyColumns returns the pairs in order, each once. One is a copy only if it is so each time it is stated.
func tidyColumns(pairs []model.ColumnPair) []model.ColumnPair {
	sorted := slices.SortedFunc(slices.Values(pairs), comparePairs)
	tidy := sorted[:0]
	for _, pair := range sorted {
		if last := len(tidy) - 1; last >= 0 && comparePairs(tidy[last], pair) == 0 {
			tidy[last].Copy = tidy[last].Copy && pair.Copy
		} else {
			tidy = append(tidy, pair)
		}
	}
	return tidy
}

// withEarlier adds the stored pairs that are not stated now. What is stated of a column decides what it is a
// copy of.
func withEarlier(stated, stored []model.ColumnPair) []model.ColumnPair {
	stated = tidyColumns(stated)
	all := slices.Clip(stated)
	for _, pair := range stored {
		if _, again := slices.BinarySearchFunc(stated, pair, comparePairs); again {
			continue
		}
		_, filled := slices.BinarySearchFunc(stated, pair.To, func(p model.ColumnPair, to string) int {
			return cmp.Compare(p.To, to)
		})
		pair.Copy = pair.Copy && !filled
		all = append(all, pair)
	}
	return all
}

// keepSoleCopies leaves a column a copy only if the mentions of one owner fill it from nothing else.
func keepSoleCopies(mentions []*store.Mention) {
	type column struct{ table, name string }
	type source struct {
		column
		isCopy bool
	}
	hasCopies := func(m *store.Mention) bool {
		return slices.ContainsFunc(m.Reference.Columns, func(p model.ColumnPair) bool { return p.Copy })
	}
	if !slices.ContainsFunc(mentions, hasCopies) {
		return
	}
	sources := map[column]source{}
	for _, m := range mentions {
		ref := &m.Reference
		if ref.Relation == model.References || ref.Relation == model.Joins {
			continue
		}
		from, to := nameKey(ref.From), nameKey(ref.To)
		for _, pair := range ref.Columns {
			filled, by := column{to, pair.To}, source{column{from, pair.From}, pair.Copy}
			if earlier, again := sources[filled]; again && earlier != by {
				by = source{}
			}
			sources[filled] = by
		}
	}
	for _, m := range mentions {
		to := nameKey(m.Reference.To)
		for i, pair := range m.Reference.Columns {
			m.Reference.Columns[i].Copy = pair.Copy && sources[column{to, pair.To}].isCopy
		}
	}
}

// agreeOnCopies settles pairs that were spelled differently and resolved alike.
func agreeOnCopies(pairs []store.Pair) {
	if !slices.ContainsFunc(pairs, func(p store.Pair) bool { return p.Copy }) {
		return
	}
	computed := map[[2]model.ID]bool{}
	for _, pair := range pairs {
		if !pair.Copy && pair.To != 0 {
			computed[[2]model.ID{pair.From, pair.To}] = true
		}
	}
	for i, pair := range pairs {
		pairs[i].Copy = pair.Copy && !computed[[2]model.ID{pair.From, pair.To}]
	}
}
