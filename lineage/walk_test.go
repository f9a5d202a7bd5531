package lineage_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/internal/walk"
	"github.com/stocktake/stocktake/lineage"
)

// pipeline is raw → clean ⇄ mart → board, with a foreign key that is no lineage.
func pipeline(t *testing.T) *rig.Rig {
	r := newRig(t)
	w := database(r, "s", "postgres", "d.p.raw(amount, flag, unused)", "d.p.clean(total)", "d.p.mart(sum)", "d.p.board", "d.p.child(id)")
	feed := func(from, to string, relation catalog.Relation, columns ...catalog.ColumnPair) {
		thing := w.Thing("d.p." + to)
		thing.References = append(thing.References, catalog.Reference{From: catalog.Name{Path: toy.Place("d.p." + from)}, Relation: relation, Columns: columns})
	}
	feed("raw", "clean", catalog.Flows, catalog.ColumnPair{From: "amount", To: "total"}, catalog.ColumnPair{From: "flag"})
	feed("clean", "mart", catalog.Flows, catalog.ColumnPair{From: "total", To: "sum"})
	feed("mart", "clean", catalog.Flows, catalog.ColumnPair{From: "sum", To: "total"})
	feed("mart", "board", catalog.Flows)
	feed("board", "board", catalog.Flows)
	feed("raw", "child", catalog.References)
	r.Sync("s")
	return r
}

func TestWalk(t *testing.T) {
	r := pipeline(t)
	for _, tc := range []struct {
		from    string
		options lineage.WalkOptions
		want    string
	}{
		{"raw", lineage.WalkOptions{}, "raw 0, clean 1, mart 2, board 3"},
		{"raw", lineage.WalkOptions{Depth: 1}, "raw 0, clean 1"},
		{"raw", lineage.WalkOptions{MaxAssets: 3}, "raw 0, clean 1, mart 2, …"},
		{"board", lineage.WalkOptions{Direction: lineage.Up}, "board 0, mart -1, clean -2, raw -3"},
		{"mart.sum", lineage.WalkOptions{Direction: lineage.Up}, "mart.sum 0, clean.total -1, raw.amount -2"},
		{"raw.amount", lineage.WalkOptions{}, "raw.amount 0, clean.total 1, mart.sum 2, mart 2, board 3"},
		{"raw.flag", lineage.WalkOptions{}, "raw.flag 0"},
		{"raw.flag", lineage.WalkOptions{Indirect: true, Depth: 2}, "raw.flag 0, clean 1, mart 2"},
	} {
		trace, err := r.Graph.Walk(t.Context(), rig.Key("s.d.p."+tc.from), tc.options)
		require.NoError(t, err)
		assert.Equal(t, tc.want, stopsOf(trace), "%s %+v", tc.from, tc.options)
		for _, link := range trace.Links {
			assert.NotEqual(t, link.From, link.To)
		}
	}
}

func TestAWalkGoesRoundADeletedAsset(t *testing.T) {
	r := newRig(t)
	database(r, "s", "postgres", "d.p.a", "d.p.short", "d.p.long", "d.p.longer", "d.p.z", "d.p.beyond")
	r.Sync("s")
	for _, link := range []string{"a short", "short z", "short beyond", "a long", "long longer", "longer z"} {
		from, to, _ := strings.Cut(link, " ")
		_, err := r.Catalog.AddLink(t.Context(), rig.Key("s.d.p."+from), rig.Key("s.d.p."+to), "")
		require.NoError(t, err)
	}
	_, err := r.Catalog.Delete(t.Context(), rig.Key("s.d.p.short"))
	require.NoError(t, err)

	trace, err := r.Graph.Walk(t.Context(), rig.Key("s.d.p.a"), lineage.WalkOptions{})
	require.NoError(t, err)
	assert.Equal(t, "a 0, long 1, longer 2, z 3", stopsOf(trace))
	assert.Len(t, trace.Links, 3)
}

func stopsOf(trace *lineage.Trace) string {
	var stops []string
	for _, stop := range trace.Stops {
		stops = append(stops, fmt.Sprint(stop.Key[3:], " ", stop.Depth))
	}
	if trace.Truncated {
		stops = append(stops, "…")
	}
	return strings.Join(stops, ", ")
}

func TestImpactNamesOwners(t *testing.T) {
	r := pipeline(t)
	for key, owner := range map[string]string{"s.d.p": "platform", "s.d.p.mart": "finance"} {
		_, err := r.Catalog.Annotate(t.Context(), rig.Key(key), catalog.Annotation{Owners: catalog.ListEdit{Add: []string{owner}}})
		require.NoError(t, err)
	}
	for from, want := range map[string][]string{
		"raw.amount": {"clean [platform]", "clean.total [platform]", "mart [finance]", "mart.sum [finance]", "board [platform]"},
		"raw.flag":   {"clean [platform]", "mart [finance]", "board [platform]"},
		"raw.unused": nil,
		"clean":      {"mart [finance]", "board [platform]"},
	} {
		affected, err := r.Graph.Impact(t.Context(), rig.Key("s.d.p."+from), lineage.ImpactOptions{})
		require.NoError(t, err)
		var got []string
		for _, asset := range affected {
			got = append(got, fmt.Sprint(asset.Key[3:], " ", asset.Contacts))
		}
		assert.Equal(t, want, got, from)
	}
}

func TestDrawingsKeepNamesAsText(t *testing.T) {
	r := newRig(t)
	database(r, "s", "postgres", "d.p.a", "d.p.b").Thing("d.p.b").Place[2] = "x\"];\n<b>\\"
	r.Sync("s")
	_, err := r.Catalog.AddLink(t.Context(), rig.Key("s.d.p.a"), catalog.Key{"s", "d", "p", "x\"];\n<b>\\"}, "")
	require.NoError(t, err)
	trace, err := r.Graph.Walk(t.Context(), rig.Key("s.d.p.a"), lineage.WalkOptions{})
	require.NoError(t, err)

	var text, dot, mermaid bytes.Buffer
	require.NoError(t, trace.WriteText(&text))
	require.NoError(t, trace.WriteDOT(&dot))
	require.NoError(t, trace.WriteMermaid(&mermaid))
	assert.Equal(t, "s.d.p.a\n  → s.d.p.\"x\"\"];�<b>\\\"  (table, manual)\n", text.String())
	assert.Contains(t, dot.String(), `[label="s.d.p.\"x\"\"];�<b>\\\"", style=solid];`)
	assert.Contains(t, mermaid.String(), `["s.d.p.#34;x#34;#34;#93;#59;#65533;#60;b#62;#92;#34;"]`)
}

func TestAWalkNamesAllWhoClaimALink(t *testing.T) {
	r := pipeline(t)
	drawn, err := r.Catalog.AddLink(t.Context(), rig.Key("s.d.p.raw.amount"), rig.Key("s.d.p.clean.total"), "")
	require.NoError(t, err)
	for _, from := range []string{"s.d.p.raw", "s.d.p.clean"} {
		trace, err := r.Graph.Walk(t.Context(), rig.Key(from), lineage.WalkOptions{Depth: 1})
		require.NoError(t, err)
		i := slices.IndexFunc(trace.Links, func(l catalog.Link) bool { return l.FromID == drawn.FromID && l.ToID == drawn.ToID })
		require.GreaterOrEqual(t, i, 0)
		assert.Equal(t, []string{"s", "tester"}, trace.Links[i].Claimants)
		assert.Equal(t, catalog.Native, trace.Links[i].How)
	}
}

func TestLinksWithinAnAssetDoNotCrowdOutItsImpact(t *testing.T) {
	r := newRig(t)
	database(r, "s", "postgres", "d.p.t(a, b, c, d, z)", "d.p.reader")
	r.Sync("s")
	for _, link := range []string{"t.a t.b", "t.c t.d", "t.z reader"} {
		from, to, _ := strings.Cut(link, " ")
		_, err := r.Catalog.AddLink(t.Context(), rig.Key("s.d.p."+from), rig.Key("s.d.p."+to), "")
		require.NoError(t, err)
	}
	changes := []catalog.Change{{Line: catalog.Line{Asset: r.Get("s.d.p.t").ID, Breaking: true}}}
	require.NoError(t, (*engine.Core)(r.Catalog).View(t.Context(), func(v *engine.View) error {
		return walk.AddImpact(t.Context(), v, changes, 1)
	}))
	assert.Equal(t, []catalog.Key{rig.Key("s.d.p.reader")}, changes[0].Impact)
}
