package sqlparse_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/lineage/sqlparse"
)

func TestCopies(t *testing.T) {
	t.Parallel()
	for _, c := range oneLineCases(t, "testdata/copies.txt") {
		t.Run(c.dialect+"/"+c.title, func(t *testing.T) {
			t.Parallel()
			script := analyze(t, c.dialect, c.sql)
			require.False(t, script.Partial(), "problems: %v", problems(script))
			edges := lastStatement(script).Edges
			if c.net {
				edges = script.Net.Edges
			}
			require.NotEmpty(t, edges, "the case has nothing that could be taken for a copy")
			copies := slices.DeleteFunc(edges, func(e sqlparse.Edge) bool { return !e.Copy })
			require.ElementsMatch(t, c.edges, edgeTexts(copies))
		})
	}
}

func TestACopySurvivesAnyLayersThatKeepItAndNoOther(t *testing.T) {
	t.Parallel()
	keeping := []string{
		"SELECT * FROM (%s) s", "SELECT (s.v) AS v FROM (%s) s WHERE v > 0", "WITH w(k) AS (%s) SELECT k AS v FROM w",
		"SELECT (%s) AS v", "SELECT v FROM b LEFT JOIN (%s) s ON y = v", "SELECT v FROM (%s) s GROUP BY v",
		"WITH w AS (%s) SELECT v FROM w UNION ALL SELECT v FROM w",
	}
	altering := []string{
		"SELECT v::int AS v FROM (%s) s", "SELECT max(v) AS v FROM (%s) s", "SELECT -(%s) AS v",
		"SELECT CASE WHEN true THEN v END AS v FROM (%s) s", "(%s) UNION SELECT 0", "(%s) UNION SELECT y FROM b",
	}
	rapid.Check(t, func(t *rapid.T) {
		sql, want := "SELECT x AS v FROM a", true
		layers := rapid.SliceOfN(rapid.SampledFrom(slices.Concat(keeping, altering)), 0, 5)
		for _, layer := range layers.Draw(t, "layers") {
			sql, want = fmt.Sprintf(layer, sql), want && slices.Contains(keeping, layer)
		}
		columns := map[string][]string{"a": {"x"}, "b": {"y"}}
		lookup := func(table sqlparse.Table) (sqlparse.TableInfo, bool) {
			return sqlparse.TableInfo{Columns: columns[table.Name.Text]}, true
		}
		script, err := sqlparse.Analyze(sql, sqlparse.Options{Dialect: sqlparse.PostgreSQL, Lookup: lookup})
		require.NoError(t, err)
		require.NotEmpty(t, script.Statements[0].Edges, sql)
		for _, edge := range script.Statements[0].Edges {
			require.Equal(t, want, edge.Copy, sql)
		}
	})
}
