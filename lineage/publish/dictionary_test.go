package publish_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/testkit/golden"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/stores"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage/publish"
)

func TestTheShop(t *testing.T) {
	r := withShop(newRig(t, nil))
	golden.Equal(t, "markdown.txt", filesOf(t, read(t, r.Catalog, nil, publish.Markdown)).String())
	site := filesOf(t, read(t, r.Catalog, nil, publish.HTML))
	golden.Equal(t, "html.txt",
		files{"orders": site["s/d/sales/orders.html"], "search": site["search-index.js"]}.String())
}

func TestAPartNamesWhatLiesOutsideIt(t *testing.T) {
	r := withShop(newRig(t, nil))
	for _, format := range formats {
		checkLinks(t, filesOf(t, read(t, r.Catalog, rig.Key("s.d.sales"), format)))
		checkLinks(t, filesOf(t, read(t, r.Catalog, rig.Key("s.d.sales.orders"), format)))
		checkLinks(t, filesOf(t, read(t, r.Catalog, nil, format)))
	}
	part := filesOf(t, read(t, r.Catalog, rig.Key("s.d.sales"), publish.Markdown))
	assert.Equal(t, []string{"README.md", "glossary.md", "orders.md", "spending.md"}, part.paths())
	assert.Contains(t, part["orders.md"], "**FK** crm.customers.id |")
	assert.Contains(t, part["glossary.md"], "### Money", "it is above a term that is used")
	assert.NotContains(t, part["glossary.md"], "Churn")

	_, err := publish.Read(t.Context(), r.Catalog, rig.Key("s.d.sales.orders.id"), publish.Options{})
	require.ErrorIs(t, err, catalog.ErrInvalid)
	_, err = publish.Read(t.Context(), r.Catalog, nil, publish.Options{Format: "pdf"})
	require.ErrorIs(t, err, catalog.ErrInvalid)
}

func TestAnotherStoreOnAnotherDayGivesTheSameBytes(t *testing.T) {
	store := stores.SQLite(t)
	other := newRig(t, store)
	other.Advance(1000 * time.Hour)
	other.Add("earlier", catalog.Mark, toy.New("d.p.takes_the_first_ids(id)"))
	other.Sync("earlier")
	first := withShop(newRig(t, nil))
	withShop(other)
	for _, format := range formats {
		var archives [2]bytes.Buffer
		for i, r := range []*rig.Rig{first, other} {
			require.NoError(t, read(t, r.Catalog, rig.Key("s"), format).WriteZip(t.Context(), &archives[i]))
		}
		require.Equal(t, archives[0].Bytes(), archives[1].Bytes())
		archive, err := zip.NewReader(bytes.NewReader(archives[0].Bytes()), int64(archives[0].Len()))
		require.NoError(t, err)
		for path, want := range read(t, first.Catalog, rig.Key("s"), format).Files() {
			got, err := fs.ReadFile(archive, path)
			require.NoError(t, err)
			assert.Equal(t, string(want), string(got))
		}
	}
}

// newLines counts, by file, the lines that were not there before.
func newLines(before, after files) map[string]int {
	counts := map[string]int{}
	for path, content := range after {
		old := strings.Split(before[path], "\n")
		for line := range strings.SplitSeq(content, "\n") {
			if !slices.Contains(old, line) {
				counts[path]++
			}
		}
	}
	return counts
}

func flowsFrom(table string) []catalog.Reference {
	return []catalog.Reference{{From: catalog.Name{Path: toy.Place(table)}, Relation: catalog.Flows}}
}

func TestASmallChangeGivesASmallDiff(t *testing.T) {
	r := newRig(t, nil)
	w := r.Add("s", catalog.Mark, toy.New("d.p.a(id, name)", "d.p.b(a)", "d.p.x(id)", "d.p.y(id)"))
	w.Thing("d.p.b").References = []catalog.Reference{{
		To: catalog.Name{Path: toy.Place("d.p.a")}, Relation: catalog.References,
		Columns: []catalog.ColumnPair{{From: "a", To: "id"}},
	}}
	w.Thing("d.p.y").References = flowsFrom("d.p.a")
	r.Sync("s")
	last := filesOf(t, read(t, r.Catalog, rig.Key("s.d.p"), publish.Markdown))
	changes := func() map[string]int {
		r.Sync("s")
		before := last
		last = filesOf(t, read(t, r.Catalog, rig.Key("s.d.p"), publish.Markdown))
		return newLines(before, last)
	}
	w.Thing("d.p.a").Attributes = catalog.Attributes{{Name: catalog.AttrRowCount, Value: "12"}}
	assert.Empty(t, changes())
	annotate(r, "s.d.p.a.name", catalog.Annotation{Description: new("What a much longer cell than any other has")})
	assert.Equal(t, map[string]int{"a.md": 1}, changes())
	w.Thing("d.p.a").AddColumn("extra")
	assert.Equal(t, map[string]int{"a.md": 1, "README.md": 1}, changes())
	w.Thing("d.p.x").References = flowsFrom("d.p.a")
	assert.Equal(t, 3, changes()["a.md"], "the list, a box and an arrow")
}

func TestWhatHasGoneIsMarked(t *testing.T) {
	for policy, word := range map[catalog.Policy]string{catalog.Mark: "missing", catalog.Report: "absent"} {
		r := newRig(t, nil)
		w := r.Add("s", policy, toy.New("d.p.old(x, y, z)", "d.p.kept(id, spare)"))
		w.Thing("d.p.kept").References = flowsFrom("d.p.old")
		r.Sync("s")
		w.Drop("d.p.old")
		w.Thing("d.p.kept").Fields = w.Thing("d.p.kept").Fields[:1]
		r.Sync("s")
		pages := filesOf(t, read(t, r.Catalog, rig.Key("s.d.p"), publish.Markdown))
		assert.Contains(t, pages["old.md"], "> **Missing.**")
		assert.Contains(t, pages["README.md"], "[old](old.md) **"+word+"**")
		assert.Contains(t, pages["kept.md"], "[old](old.md) **"+word+"**")
		assert.Contains(t, pages["kept.md"], "| spare **"+word+"** |")
	}
}

func TestNothingSecretIsWritten(t *testing.T) {
	r := withShop(newRig(t, nil))
	ctx, leak := t.Context(), "From postgres://etl:hunter2@db.example.com/shop"
	_, err := r.Catalog.SetProperty(ctx, catalog.Property{Name: "feed", Type: catalog.TypeText, Description: leak})
	require.NoError(t, err)
	_, err = r.Catalog.SetTerm(ctx, catalog.GlossaryTerm{Name: "Feed", Definition: leak})
	require.NoError(t, err)
	_, err = r.Catalog.SetTag(ctx, catalog.Tag{Name: "fed", Description: leak})
	require.NoError(t, err)
	for _, key := range []string{"s.d.sales.orders", "s.d.sales.orders.id"} {
		annotate(r, key,
			catalog.Annotation{Description: &leak, Properties: catalog.Properties{"feed": catalog.TextValue(leak)}})
	}
	for _, format := range formats {
		all := filesOf(t, read(t, r.Catalog, nil, format)).String()
		assert.Contains(t, all, "db.example.com")
		assert.NotContains(t, all, "hunter2")
		assert.NotContains(t, all, "testdata", "nor where a source is")
	}
}

func TestAHubSaysWhatItsPicturesLeaveOut(t *testing.T) {
	r := newRig(t, nil)
	w := r.Add("s", catalog.Mark, toy.New("d.p.hub(id)"))
	for i := range 70 {
		w.Create(fmt.Sprintf("d.p.t%d(id)", i)).References = append(flowsFrom("d.p.hub"),
			catalog.Reference{To: catalog.Name{Path: toy.Place("d.p.hub")}, Relation: catalog.References})
	}
	r.Sync("s")
	pages := filesOf(t, read(t, r.Catalog, rig.Key("s.d.p"), publish.Markdown))
	assert.Contains(t, pages["README.md"], "11 more tables are not drawn")
	assert.Contains(t, pages["hub.md"], "46 more tables are not drawn")
	assert.Contains(t, pages["hub.md"], "The picture has only the nearest.")
	assert.Equal(t, 2, strings.Count(pages["hub.md"], "(t69.md)"), "the lists are whole")
}
