package reconcile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/reconcile"
	"github.com/stocktake/stocktake/scope"
)

func capture(t *testing.T, w *toy.World) *catalog.Snapshot {
	snapshot, err := connector.Capture(t.Context(), toy.Connector{"w": w}, connector.Config{Settings: map[string]string{"world": "w"}}, scope.Filter{})
	require.NoError(t, err)
	return snapshot
}

func TestDiff(t *testing.T) {
	for name, tc := range map[string]struct {
		change func(*toy.World)
		want   []string
	}{
		"nothing":        {func(*toy.World) {}, nil},
		"dropped schema": {func(w *toy.World) { w.Drop("d.p") }, []string{"missing s.d.p 5"}},
		"unread schema":  {func(w *toy.World) { w.Drop("d.p.a"); w.Thing("d.p").Refused = true }, nil},
		"moved out of a dropped schema": {
			func(w *toy.World) { w.Rename("d.p.a", "d.q.a"); w.Drop("d.p") }, []string{"rename s.d.q.a 0", "missing s.d.p 2"},
		},
		"two names swapped stay with their names": {
			func(w *toy.World) { w.Rename("d.p.b", "d.p.x"); w.Rename("d.q.c", "d.p.b"); w.Rename("d.p.x", "d.q.c") }, nil,
		},
		"an id reused in another database": {
			func(w *toy.World) { w.Create("e.p.z").NativeID = w.Thing("d.q.c").NativeID; w.Drop("d.q.c") },
			[]string{"add s.e 0", "add s.e.p 0", "add s.e.p.z 0", "missing s.d.q.c 1"},
		},
		"an id reused in a rebuilt database": {
			func(w *toy.World) { w.Thing("d").NativeID = "rebuilt"; w.Rename("d.q.c", "d.q.z") },
			[]string{"add s.d.q.z 0", "add s.d.q.z.id 0", "missing s.d.q.c 1"},
		},
		"a table became a view": {func(w *toy.World) { w.Thing("d.q.c").Kind = catalog.KindView }, []string{"change s.d.q.c 0"}},
		"a place was never sent": {
			func(w *toy.World) { w.Thing("d.p").Kind = "" }, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := toy.New("d.p.a(id, v)", "d.p.b(id)", "d.q.c(id)")
			before := capture(t, w)
			tc.change(w)
			var got []string
			for _, line := range reconcile.Diff("s", before, capture(t, w)) {
				got = append(got, fmt.Sprint(line.Op, " ", line.Key, " ", line.Beneath))
			}
			assert.Equal(t, tc.want, got)
		})
	}
}

func TestDiffComparesTwoDatabasesOfDifferentNames(t *testing.T) {
	snapshot := func(database string, tables ...string) *catalog.Snapshot {
		s := catalog.NewSnapshot(catalog.Origin{}, scope.Filter{})
		for _, name := range tables {
			s.Add(catalog.Item{Place: scope.Place{database, name}, Kind: catalog.KindTable})
		}
		s.Listed(scope.Place{database}, scope.Complete)
		return s
	}
	lines := reconcile.Diff("s", snapshot("prod", "kept", "dropped"), snapshot("staging", "kept"))
	require.Len(t, lines, 1)
	assert.Equal(t, "missing s.staging.dropped", fmt.Sprint(lines[0].Op, " ", lines[0].Key))
}

func TestJudge(t *testing.T) {
	for name, tc := range map[string]struct {
		change func(*toy.World)
		// want has what is said of d.p, of d.p.a and of d.p.a.v.
		want [3]string
	}{
		"nothing":        {func(*toy.World) {}, [3]string{"seen", "seen", "seen"}},
		"dropped schema": {func(w *toy.World) { w.Drop("d.p") }, [3]string{"deleted: not in the source", "deleted: not in the source", "deleted: not in the source"}},
		"unread schema": {
			func(w *toy.World) { w.Thing("d.p").Refused = true },
			[3]string{"seen", "not_judged: d.p could not be read: permission denied", "not_judged: d.p could not be read: permission denied"},
		},
		"renamed column": {func(w *toy.World) { w.Thing("d.p.a").Fields[1].Name = "w" }, [3]string{"seen", "seen", "seen: it is now s.d.p.a.w"}},
	} {
		w := toy.New("d.p.a(id, v)", "d.p.b(id)", "d.q.c(id)")
		before := capture(t, w)
		tc.change(w)
		verdicts, err := reconcile.Judge("s", before, capture(t, w), reconcile.Options{Policy: catalog.Delete})
		require.NoError(t, err)
		said := map[string]string{}
		for _, v := range verdicts {
			said[v.Key.String()] = strings.TrimSuffix(fmt.Sprint(v.Fate, ": ", v.Reason), ": ")
		}
		assert.Len(t, said, 10, name)
		assert.Equal(t, tc.want, [3]string{said["s.d.p"], said["s.d.p.a"], said["s.d.p.a.v"]}, name)
	}
	_, err := reconcile.Judge("s", capture(t, toy.New()), capture(t, toy.New()), reconcile.Options{Policy: "purge"})
	assert.ErrorIs(t, err, catalog.ErrInvalid)
}

func TestNarrows(t *testing.T) {
	for _, widening := range [][2]string{
		{"smallint", "integer"}, {"int(11)", "bigint(20)"}, {"integer", "numeric(12,2)"}, {"int unsigned", "bigint"},
		{"numeric(10,2)", "numeric(12,4)"}, {"NUMBER(38,0)", "numeric"}, {"real", "double precision"}, {"integer", "double precision"},
		{"character varying(20)", "character varying(200)"}, {"char(3)", "text"}, {"VARCHAR2(10 CHAR)", "VARCHAR2(20 CHAR)"},
		{"nvarchar(50)", "nvarchar(max)"}, {"tinytext", "text"}, {"text", "longtext"}, {"integer[]", "bigint[]"},
		{"timestamp(3) with time zone", "timestamp(6) with time zone"}, {"enum('a')", "enum('a','b')"},
	} {
		assert.False(t, reconcile.Narrows(widening[0], widening[1]), widening)
		assert.True(t, reconcile.Narrows(widening[1], widening[0]), "the reverse of %v", widening)
	}
	for _, other := range [][2]string{{"text", "integer"}, {"integer", "integer[]"}, {"numeric(10,2)", "numeric(10,4)"}, {"int", "int unsigned"}} {
		assert.True(t, reconcile.Narrows(other[0], other[1]), other)
	}
	for _, same := range [][2]string{{"INT", "integer"}, {"", "date"}, {"varchar", "text"}} {
		assert.False(t, reconcile.Narrows(same[0], same[1]), same)
	}
}
