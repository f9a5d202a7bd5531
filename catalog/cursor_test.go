package catalog_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/stream"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func latest(r *rig.Rig) catalog.Change {
	feed := r.Feed()
	return feed[len(feed)-1]
}

func changesAfter(r *rig.Rig, cursor catalog.Serial) ([]catalog.Change, error) {
	return stream.Collect(r.Catalog.Changes(r.T.Context(), catalog.ChangeOptions{After: cursor}))
}

func TestACursorFromALostHistoryIsRefused(t *testing.T) {
	r := rig.New(t, nil, harvest.Options{})
	r.Add("s", catalog.Mark, toy.New("d.p.t(id)"))
	r.Sync("s")
	kept := latest(r)
	var backup bytes.Buffer
	_, err := r.Catalog.Export(t.Context(), &backup)
	require.NoError(t, err)
	r.Tag("s.d.p.t", "a")
	lost := latest(r).Checked()

	restored := rig.New(t, nil, harvest.Options{})
	_, err = restored.Catalog.Import(t.Context(), &backup)
	require.NoError(t, err)
	for i, tag := range []string{"b", "c", "d"} {
		_, err = changesAfter(restored, lost.Cursor)
		require.ErrorIs(t, err, catalog.ErrConflict)
		require.ErrorContains(t, err, "backup")
		for _, cursor := range []catalog.Serial{kept.Cursor, kept.Checked().Cursor} {
			changes, err := changesAfter(restored, cursor)
			require.NoError(t, err)
			assert.Len(t, changes, i)
		}
		restored.Tag("s.d.p.t", tag)
	}
}

func TestACursorAtTheEdgeOfWhatWasPurgedIsStillChecked(t *testing.T) {
	r := rig.New(t, nil, harvest.Options{})
	r.Add("s", catalog.Mark, toy.New("d.p.t(id)"))
	r.Sync("s")
	first, edge := r.Feed()[0].Checked(), latest(r).Checked()
	_, err := r.Catalog.Configure(t.Context(), func(s *catalog.Settings) { s.RetentionDays = 1 })
	require.NoError(t, err)
	r.Advance(48 * time.Hour)
	r.Tag("s.d.p.t", "a")
	_, err = r.Catalog.Purge(t.Context())
	require.NoError(t, err)

	changes, err := changesAfter(r, edge.Cursor)
	require.NoError(t, err)
	assert.Len(t, changes, 1)
	_, err = changesAfter(r, edge.Cursor^1)
	require.ErrorContains(t, err, "history")
	_, err = changesAfter(r, first.Cursor)
	require.ErrorContains(t, err, "purged")
}

// Readers keep cursors across upgrades.
func TestTheCheckOfACursorNeverChanges(t *testing.T) {
	change := catalog.Change{Cursor: 17, At: time.Unix(1e9, 0), Line: catalog.Line{Op: catalog.OpAnnotate, Asset: 5, New: "a"}}
	assert.Equal(t, "1000000017403370", change.Checked().Cursor.String())
	assert.Equal(t, change.Checked(), change.Checked().Checked())
}
