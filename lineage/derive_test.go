package lineage_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

// withView adds the source s, in which the view v(m, n) of the tables a and b has this query.
func withView(r *rig.Rig, sql string) *toy.World {
	w := database(r, "s", "sqlite", "d.p.a(x)", "d.p.b(y)", "d.p.v(m, n)")
	view := w.Thing("d.p.v")
	view.Kind, view.ReferencesListed, view.Query = catalog.KindView, false, catalog.Query{SQL: sql, Dialect: "sqlite"}
	return w
}

func TestViewGetsItsColumnsWhenItsTablesArriveLater(t *testing.T) {
	for _, sql := range []string{"SELECT x, y FROM a, b", "SELECT * FROM a, b", "SELECT s.* FROM (SELECT * FROM a CROSS JOIN b) s"} {
		t.Run(sql, func(t *testing.T) {
			r := newRig(t)
			withView(r, sql)
			for _, include := range [][]string{{"d.p.v"}, {"d.p.v", "d.p.a"}, {"d.p.v", "d.p.a", "d.p.b"}} {
				r.Put(harvest.Spec{Code: "s", Include: include})
				r.Sync("s")
			}
			assert.Equal(t, []string{
				"s.d.p.a > s.d.p.v native", "s.d.p.a.x > s.d.p.v.m native", "s.d.p.b > s.d.p.v native", "s.d.p.b.y > s.d.p.v.n native",
			}, r.Links(""))
		})
	}
}

func TestUnchangedViewFollowsAColumnToAnotherTable(t *testing.T) {
	r := newRig(t)
	w := withView(r, "SELECT x, y FROM a, b")
	r.Sync("s")
	w.Thing("d.p.a").Fields = nil
	w.Thing("d.p.b").AddColumn("x")
	r.Sync("s")
	assert.Equal(t, []string{
		"s.d.p.a > s.d.p.v native", "s.d.p.b > s.d.p.v native", "s.d.p.b.x > s.d.p.v.m native", "s.d.p.b.y > s.d.p.v.n native",
	}, r.Links(""))
}

func TestStarIsNotPairedByPositionWithOtherColumns(t *testing.T) {
	r := newRig(t)
	w := withView(r, "SELECT * FROM t")
	w.Create("d.p.t(id, m, n)")
	w.Thing("d.p.v").Fields = w.Thing("d.p.t").Fields
	r.Put(harvest.Spec{Code: "s", Exclude: []string{"d.p.t.m", "d.p.v.n"}})
	r.Sync("s")
	assert.Equal(t, []string{"s.d.p.t > s.d.p.v native", "s.d.p.t.id > s.d.p.v.id native"}, r.Links(""))
}

func TestReportedViewKeepsItsColumnLinks(t *testing.T) {
	r := newRig(t)
	w := withView(r, "SELECT a.x, b.y FROM a, b")
	r.Put(harvest.Spec{Code: "s", OnMissing: catalog.Report})
	r.Sync("s")
	before := r.Links("")
	w.Drop("d.p.v")
	r.Sync("s")
	w.Thing("d.p.a").AddColumn("z")
	r.Sync("s")
	assert.Equal(t, before, r.Links(""))
}

func TestViewsOfTablesTooWideToLoadTogetherAreAllLinked(t *testing.T) {
	const views, width = 30, 1500
	r := newRig(t)
	w := database(r, "s", "sqlite", "d.p.hub(id)")
	var want []string
	for n := range views {
		table := w.Create(fmt.Sprintf("d.p.t%d()", n))
		for column := range width {
			table.AddColumn(fmt.Sprint("c", column))
		}
		view := w.Create(fmt.Sprintf("d.p.v%d(m, n)", n))
		view.Kind, view.ReferencesListed = catalog.KindView, false
		view.Query = catalog.Query{SQL: fmt.Sprintf("SELECT id, c%d FROM hub, t%[1]d", n), Dialect: "sqlite"}
		for _, link := range []string{"hub > s.d.p.v#", "hub.id > s.d.p.v#.m", "t# > s.d.p.v#", "t#.c# > s.d.p.v#.n"} {
			want = append(want, "s.d.p."+strings.ReplaceAll(link, "#", fmt.Sprint(n))+" native")
		}
	}
	r.Sync("s")
	assert.ElementsMatch(t, want, r.Links(""))
}

func TestALongChainOfViewsInheritsFromItsStartByAPathThatIsCut(t *testing.T) {
	r := newRig(t)
	w := database(r, "s", "sqlite", "d.p.v0(a, b)")
	for n := 1; n <= 200; n++ {
		view := w.Create(fmt.Sprintf("d.p.v%d(a, b)", n))
		view.Kind, view.ReferencesListed = catalog.KindView, false
		view.Query = catalog.Query{SQL: fmt.Sprint("SELECT a, b FROM v", n-1), Dialect: "sqlite"}
	}
	r.Sync("s")
	_, err := r.Catalog.SetTag(t.Context(), catalog.Tag{Name: "pii", Spread: true})
	require.NoError(t, err)
	_, err = r.Catalog.Annotate(t.Context(), rig.Key("s.d.p.v0.a"),
		catalog.Annotation{Description: new("An address"), Tags: catalog.ListEdit{Add: []string{"pii"}}})
	require.NoError(t, err)

	paths := map[string][]string{}
	for _, column := range rig.All(t, r.Catalog.List(t.Context(), nil, catalog.ListOptions{Recursive: true, Kind: catalog.KindColumn})) {
		for _, from := range column.Inherited {
			paths[column.Key.String()] = append(paths[column.Key.String()], fmt.Sprint(len(from.Path), from.Path[:2]))
		}
	}
	assert.Len(t, paths, 200, "every copy of a, and none of b")
	assert.Equal(t, slices.Repeat([]string{"128 [s.d.p.v0.a s.d.p.v1.a]"}, 2), paths["s.d.p.v127.a"])
	assert.Equal(t, slices.Repeat([]string{"128 [s.d.p.v0.a s.d.p.v74.a]"}, 2), paths["s.d.p.v200.a"])
}
