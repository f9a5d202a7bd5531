package sheet_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/sheet"
	"github.com/stocktake/stocktake/internal/testkit/rig"
)

func awkwardText(extra ...string) *rapid.Generator[string] {
	pieces := slices.Concat(convertible, extra, []string{"'", `"`, ",", ";", "|", " ", "\n", "é", "😀", "<&>", "word"})
	return rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 4).Draw(t, "pieces"), "")
	}).Filter(func(text string) bool { return strings.TrimSpace(text) != "" })
}

func TestAnUntouchedSheetChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := newOffice(t, nil)
		text := awkwardText("\r", "\r\n", "\x01", "\uffff", "\u00a0", "\ufeff", "_x000D_", "_x005F_", "_x0041")
		for _, field := range []string{"description", "code"} {
			o.write(total, field, text.Draw(t, field))
		}
		edit := catalog.Annotation{Owners: catalog.ListEdit{Add: rapid.SliceOfN(text, 0, 3).Draw(t, "owners")}}
		_, err := o.Catalog.Annotate(t.Context(), rig.Key(total), edit)
		require.NoError(t, err)
		file := o.file(sheet.ExportOptions{Format: rapid.SampledFrom(formats).Draw(t, "format")})
		for _, field := range []string{"description", "code", "owners"} {
			if rapid.Bool().Draw(t, "changed later") {
				o.write(total, field, "later")
			}
		}
		require.Empty(t, o.load(file))
	})
}

func TestACopiedCellGivesTheSameValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o, text := newOffice(t, nil), strings.TrimSpace(awkwardText().Draw(t, "text"))
		o.write(total, "description", text)
		g := o.export(rapid.SampledFrom(formats).Draw(t, "format"))
		if g.format = rapid.SampledFrom(formats).Draw(t, "saved as"); text == "#N/A" {
			t.Skip("only its guard tells it from a formula that failed")
		}
		o.load(g.set(email, "description", *g.cell(total, "description")).save())
		require.Equal(t, text, o.value(email, "description"))
	})
}

func TestAnImportNeverUndoesLaterWork(t *testing.T) {
	type place struct{ key, field string }
	var places []place
	for _, key := range []string{orders, total} {
		places = append(places, place{key, "description"}, place{key, "tier"}, place{key, "tags"})
	}
	rapid.Check(t, func(t *rapid.T) {
		draw := func(at place) string {
			if at.field == "tags" {
				tags := rapid.SliceOfDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), rapid.ID).Draw(t, "tags")
				return model.JoinLabels(slices.Sorted(slices.Values(tags)))
			}
			return rapid.SampledFrom([]string{"", "1", "2", "3"}).Draw(t, "value")
		}
		o := newOffice(t, nil)
		exported, typed, later := map[place]string{}, map[place]string{}, map[place]string{}
		for _, at := range places {
			exported[at] = draw(at)
			o.write(at.key, at.field, exported[at])
		}
		g, mustFail, mayFail := o.export(rapid.SampledFrom(formats).Draw(t, "format")), false, false
		for _, at := range places {
			typed[at], later[at] = exported[at], exported[at]
			for _, side := range []map[place]string{typed, later} {
				if rapid.Bool().Draw(t, "changed") {
					side[at] = draw(at)
				}
			}
			g.set(at.key, at.field, typed[at])
			o.write(at.key, at.field, later[at])
			differ := typed[at] != exported[at] && later[at] != exported[at] && typed[at] != later[at]
			mustFail, mayFail = mustFail || differ && at.field != "tags", mayFail || differ
		}
		if _, err := o.try(g.save()); err != nil || mustFail {
			require.ErrorIs(t, err, catalog.ErrConflict)
			require.True(t, mayFail)
			return
		}
		for _, at := range places {
			// Each tag, or the whole value, is as whoever changed it left it.
			got := o.value(at.key, at.field)
			for _, part := range []string{"1", "2", "3", "a", "b", "c"} {
				want := strings.Contains(typed[at], part)
				if theirs := strings.Contains(later[at], part); theirs != strings.Contains(exported[at], part) {
					want = theirs
				}
				require.Equal(t, want, strings.Contains(got, part), "%v is %q", at, got)
			}
		}
		require.Empty(t, o.load(g.save()))
	})
}
