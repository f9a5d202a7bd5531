package harvest_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func forMoving(t *testing.T) *rig.Rig {
	r := newRig(t)
	w := r.Add("s", catalog.Delete, toy.New(
		"d.p.a(v, w, only_a)", "d.p.b(v, w, only_b)", "d.p.extra(x)", "d.p.gone(v, z)", "d.q.a(v, w)", "d.q.other(y)", "d.r.report(name)"))
	w.Thing("d.p.a").Fields[1].Fields = []catalog.Field{{Name: "one"}, {Name: "two"}}
	w.Thing("d.p.a").References = []catalog.Reference{
		{From: catalog.Name{Path: toy.Place("d.p.extra")}, Relation: catalog.Flows},
		{From: catalog.Name{Connection: catalog.Connection{Alias: "dsn"}, Path: []string{"t"}}, Relation: catalog.Flows},
	}
	r.Add("other", catalog.Mark, toy.New("e.p.a(v, w)"))
	r.Sync("s")
	r.Sync("other")
	return r
}

func TestMoveTakesWorkAlongAndCanBeUndone(t *testing.T) {
	for name, tc := range map[string]struct {
		from, to string
		// bearer is where the work is, below from. keepsID is unset where only the work can go.
		bearer  string
		keepsID bool
	}{
		"a table that is still there": {"s.d.p.a", "s.d.p.b", ".v", true},
		"a deleted table":             {"s.d.p.gone", "s.d.p.b", ".v", true},
		"a table to another system":   {"s.d.p.a", "other.e.p.a", "", true},
		"a schema":                    {"s.d.p", "s.d.q", ".a.v", true},
		"a database":                  {"s.d", "other.e", ".p.a", true},
		"a column":                    {"s.d.p.a.w", "s.d.p.a.v", "", true},
		"a nested field":              {"s.d.p.a.w.one", "s.d.p.a.w.two", "", true},
		"a field out of its column":   {"s.d.p.a.w.one", "s.d.p.a.v", "", true},
		"a column to another table":   {"s.d.p.a.v", "s.d.p.b.w", "", false},
		"a placeholder to a real one": {"dsn.t", "s.d.p.b", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, r := t.Context(), forMoving(t)
			from, to := tc.from+tc.bearer, tc.to+tc.bearer
			was := r.Tag(from, "moved")
			r.Tag(to, "stayed")
			_, err := r.Catalog.AddLink(ctx, rig.Key(from), rig.Key("s.d.r.report"), "")
			require.NoError(t, err)
			r.Worlds["s"].Drop("d.p.gone")
			r.Sync("s")
			before := summary(r)

			moved, err := r.Harvester.Move(ctx, rig.Key(tc.from), rig.Key(tc.to), harvest.MoveOptions{})
			require.NoError(t, err)
			assert.Equal(t, tc.to, moved.Key.String())
			for range 2 {
				is := r.Get(to)
				assert.Equal(t, []string{"moved", "stayed"}, is.Tags)
				assert.Equal(t, tc.keepsID, is.ID == was.ID)
				assert.Contains(t, r.Links(""), to+" > s.d.r.report manual")
				assert.Contains(t, r.Links("s.d.p.extra"), "s.d.p.extra > s.d.p.a native")
				if left := r.Get(from); left.ID != is.ID {
					assert.Empty(t, left.Tags)
				}
				var export bytes.Buffer
				_, err = r.Catalog.Export(ctx, &export)
				require.NoError(t, err)
				_, err = catalog.New(memstore.New(), catalog.Options{}).Import(ctx, &export)
				require.NoError(t, err, "the stored form is whole")
				for _, code := range []string{"s", "other"} {
					run := r.Sync(code)
					assert.Zero(t, run.Added+run.Renamed+run.Linked+run.Unlinked, r.Lines(run))
				}
			}

			require.NoError(t, r.Harvester.Undo(ctx, moved.Move))
			assert.ElementsMatch(t, before, summary(r))
			assert.Empty(t, append(r.Lines(r.Sync("s")), r.Lines(r.Sync("other"))...))
		})
	}
}

func TestMoveNeverJoinsTwoDescriptions(t *testing.T) {
	for keep, want := range map[bool][2]string{false: {"old", "new"}, true: {"new", "old"}} {
		ctx, r := t.Context(), forMoving(t)
		describe(r, "s.d.p.a", "old")
		describe(r, "s.d.p.b", "new")
		moved, err := r.Harvester.Move(ctx, rig.Key("s.d.p.a"), rig.Key("s.d.p.b"), harvest.MoveOptions{KeepDescription: keep})
		require.NoError(t, err)
		assert.Equal(t, want[0], moved.Description)
		assert.Equal(t, []harvest.Replaced{{Key: moved.Key, Description: want[1]}}, moved.Replaced)
		history, err := r.Catalog.History(ctx, moved.Key)
		require.NoError(t, err)
		assert.True(t, slices.ContainsFunc(history, func(c catalog.Change) bool { return c.Old == want[1] && c.New == want[0] }))

		r.Tag("s.d.p.b", "since")
		require.NoError(t, r.Harvester.Undo(ctx, moved.Move))
		assert.Equal(t, map[string]string{"old": "a", "new": "b"}, descriptions(r, "s"))
		assert.Equal(t, []string{"since"}, r.Get("s.d.p.b").Tags)
		assert.ErrorIs(t, r.Harvester.Undo(ctx, moved.Move), catalog.ErrNotFound)
	}
}

func TestALinkBetweenTheTwoGoesWithAMoveAndReturnsWithItsUndoing(t *testing.T) {
	for _, ends := range [][2]string{{"s.d.p.a", "s.d.p.b"}, {"s.d.p.a.v", "s.d.p.b.w"}} {
		ctx, r := t.Context(), forMoving(t)
		_, err := r.Catalog.AddLink(ctx, rig.Key(ends[0]), rig.Key(ends[1]), "")
		require.NoError(t, err)
		before := r.Links("s")
		moved, err := r.Harvester.Move(ctx, rig.Key(ends[0]), rig.Key(ends[1]), harvest.MoveOptions{})
		require.NoError(t, err)
		assert.Empty(t, r.Links(ends[1]))
		require.NoError(t, r.Harvester.Undo(ctx, moved.Move))
		assert.ElementsMatch(t, before, r.Links("s"))
	}
}

func TestMoveRefusesWhatCannotBe(t *testing.T) {
	r := forMoving(t)
	before := summary(r)
	for _, tc := range []struct {
		from, to string
		want     error
	}{
		{"s.d.p.a", "s.d.p.a", catalog.ErrConflict}, {"s.d.p.a", "s.d.p.typo", catalog.ErrNotFound}, {"s.d.p.typo", "s.d.p.a", catalog.ErrNotFound},
		{"s.d.p.a", "s.d.q", catalog.ErrInvalid}, {"s.d.p.a.v", "s.d.p.b", catalog.ErrInvalid},
		{"s", "other", catalog.ErrInvalid}, {"s.d.p.a.w", "s.d.p.a.w.one", catalog.ErrInvalid},
	} {
		_, err := r.Harvester.Move(t.Context(), rig.Key(tc.from), rig.Key(tc.to), harvest.MoveOptions{})
		assert.ErrorIs(t, err, tc.want, tc)
	}
	assert.Equal(t, before, summary(r))
}
