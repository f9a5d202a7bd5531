package sqlfiles_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/testkit/testfiles"
)

func TestTheRowsOfARoutineAreItsColumns(t *testing.T) {
	const tables = "CREATE TABLE a (id int, x int)\nGO\nCREATE TABLE b (id int, y int)\nGO\n"
	for name, tt := range map[string]struct {
		sql            string
		columns, links []string
	}{
		"a select": {
			"CREATE PROCEDURE p @n int AS SELECT id, x + y AS total, 1 AS one, -x FROM a JOIN b ON b.y = @n WHERE x > 0",
			[]string{"id", "one", "total"}, []string{"a.x > total", "b.y > total"},
		},
		"through a temporary table": {
			"CREATE PROCEDURE p AS BEGIN SELECT x AS kept INTO #t FROM a; SELECT * FROM #t END",
			[]string{"kept"}, []string{"a.x > kept"},
		},
		"from another procedure": {
			"CREATE PROCEDURE p AS EXEC q\nGO\nCREATE PROCEDURE q AS SELECT y FROM b", []string{"y"}, []string{"b.y > y"},
		},
		"branches": {
			"CREATE PROCEDURE p @n int AS IF @n = 1 SELECT x AS v FROM a ELSE SELECT y AS v FROM b",
			[]string{"v"}, []string{"a.x > v", "b.y > v"},
		},
		"one name twice":     {"CREATE PROCEDURE p AS SELECT a.id, b.id FROM a, b", []string{"id"}, nil},
		"an inline function": {"CREATE FUNCTION p() RETURNS TABLE AS RETURN (SELECT x FROM a)", []string{"x"}, []string{"a.x > x"}},
		"a function that fills a table": {
			"CREATE FUNCTION p() RETURNS @r TABLE (v int) AS BEGIN INSERT @r SELECT y FROM b; RETURN END",
			[]string{"v"}, []string{"b.y > v"},
		},
		"a scalar function": {"CREATE FUNCTION p() RETURNS int AS BEGIN RETURN (SELECT max(x) FROM a) END", nil, nil},
		"no rows":           {"CREATE PROCEDURE p AS DECLARE @v int; SELECT @v = x FROM a; INSERT b (y) VALUES (@v)", nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r, _ := synced(t, testfiles.Write(t, t.TempDir(), files{"all.sql": tables + tt.sql}), "?dialect=tsql&database=d")
			var columns, links []string
			for _, asset := range r.Assets("s.d.dbo.p") {
				if asset.Kind == catalog.KindColumn {
					columns = append(columns, asset.Name)
				}
			}
			for _, link := range r.Links("s.d.dbo.p") {
				if from, to, into := strings.Cut(strings.TrimSuffix(link, " native"), " > s.d.dbo.p."); into {
					links = append(links, strings.TrimPrefix(from, "s.d.dbo.")+" > "+to)
				}
			}
			assert.ElementsMatch(t, tt.columns, columns)
			assert.ElementsMatch(t, tt.links, links)
		})
	}
}
