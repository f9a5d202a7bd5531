package rig

import (
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
)

// Mentions returns the stored links that are not retired.
func (r *Rig) Mentions() (mentions []*catalog.Mention) {
	r.T.Helper()
	require.NoError(r.T, r.Store.View(r.T.Context(), func(reader catalog.Reader) (err error) {
		mentions, err = reader.Mentions(r.T.Context(), catalog.MentionQuery{})
		return err
	}))
	return slices.DeleteFunc(mentions, func(m *catalog.Mention) bool { return m.Retired })
}

// Copies returns the stored pairs of columns that are plain copies, each as "from > to", in order.
func (r *Rig) Copies() (copies []string) {
	r.T.Helper()
	for _, m := range r.Mentions() {
		for _, pair := range m.Pairs {
			if pair.Copy {
				copies = append(copies, r.Arrow(pair.From, pair.To))
			}
		}
	}
	slices.Sort(copies)
	return slices.Compact(copies)
}

// Arrow returns the keys of two assets, as "from > to".
func (r *Rig) Arrow(from, to catalog.ID) string {
	r.T.Helper()
	key := func(id catalog.ID) string {
		asset, err := r.Catalog.GetByID(r.T.Context(), id)
		require.NoError(r.T, err)
		return asset.Key.String()
	}
	return key(from) + " > " + key(to)
}
