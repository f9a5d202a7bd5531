package openlineage_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/testkit/rig"
)

// There are more links than a listing holds at once, and two jobs state each.
func TestEveryColumnOfWideTablesIsLinkedOnce(t *testing.T) {
	const width = 1500
	e := newEstate(t, nil)
	var outputs []object
	var want []string
	for _, table := range []string{"x", "y", "z"} {
		fields := object{}
		for i := range width {
			column := fmt.Sprint("c", i)
			fields[column] = columns("in", column, column)["fields"].(object)[column]
			want = append(want, fmt.Sprintf("wh.in.%s > wh.%s.%[1]s", column, table))
		}
		outputs = append(outputs, named(table, "columnLineage", object{"fields": fields}))
	}
	e.send(event("COMPLETE", "a", "1", 1, out(outputs...)), event("COMPLETE", "b", "2", 2, out(outputs...)))

	links := rig.All(t, e.Catalog.Links(t.Context(), nil, catalog.LinkOptions{}))
	links = slices.DeleteFunc(links, func(l catalog.Link) bool { return l.FromID == l.FromID.Record() })
	slices.Sort(want)
	require.Equal(t, want, arrows(links))
	assert.Len(t, e.keys("wh.in"), width)
}

func TestATableInSQLIsLinkedOnlyToTheOneDatasetThatItCanMean(t *testing.T) {
	for table, want := range map[string]string{
		"P.T":      "wh.d.p.t.a > wh.o.a",
		"far.q.u":  "wh.q.u.a > wh.o.a",
		"t":        "",
		"far.d2.t": "",
	} {
		e := newEstate(t, nil)
		e.send(event("COMPLETE", "j", "1", 1, in(named("d.p.t"), named("d.q.t"), named("q.u")), out(named("o")),
			sql("insert into o (a) select a from "+table)))
		columns := slices.DeleteFunc(e.edges(), func(edge string) bool { return !strings.HasSuffix(edge, ".a") })
		assert.Equal(t, want, strings.Join(columns, ", "), table)
	}
}
