package store_test

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/search/index"
)

func FuzzTerms(f *testing.F) {
	f.Add("OrderIDs_2", "Größe, 顧客")
	f.Add("\u0301", "\xff")
	f.Add("\xf7ʳ", "0")
	f.Fuzz(func(t *testing.T, name, comment string) {
		node := store.Node{Name: name, Claims: []store.Claim{{Attributes: model.Attributes{{Name: model.AttrDescription, Value: comment}}}}}
		seen := map[string]bool{}
		for _, term := range (&store.Record{Node: node, Fields: []store.Node{node}}).Terms() {
			require.False(t, seen[term.Text], "%q stands twice", term.Text)
			require.NotZero(t, term.Weight)
			require.True(t, utf8.ValidString(term.Text), "%q", term.Text)
			seen[term.Text] = true
		}
		for _, text := range []string{name, comment} {
			new(index.Splitter).Split(text, func(word, _ []byte) {
				require.True(t, seen[string(word)] && seen[index.MarkField+string(word)], "%q is not indexed", word)
			})
		}
	})
}
