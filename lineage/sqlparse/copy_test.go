package sqlparse_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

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
