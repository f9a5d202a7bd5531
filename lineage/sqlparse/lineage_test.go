package sqlparse_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/lineage/sqlparse"
)

// analyze reads sql with the tables a(id, x), b(id, y) and c(id, z) known.
func analyze(tb testing.TB, dialect, sql string) *sqlparse.Script {
	tb.Helper()
	known := map[string][]string{"a": {"id", "x"}, "b": {"id", "y"}, "c": {"id", "z"}}
	return corpusCase{Dialect: dialect, SQL: sql, Schema: known}.analyze(tb)
}

func lastStatement(script *sqlparse.Script) sqlparse.Statement {
	return script.Statements[len(script.Statements)-1]
}

func edgeTexts(edges []sqlparse.Edge) []string {
	return mapped(edges, func(e sqlparse.Edge) string {
		text := lower(e.From) + " > " + lower(e.To)
		if e.Guess {
			return "?" + text
		}
		return text
	})
}

type lineageCase struct {
	dialect, title, sql string
	net                 bool
	edges               []string
}

func lineageCases(tb testing.TB) []lineageCase {
	tb.Helper()
	data, err := os.ReadFile("testdata/lineage.txt")
	require.NoError(tb, err)
	var cases []lineageCase
	for _, block := range strings.Split(strings.TrimSpace(string(data)), "\n\n")[1:] {
		var c lineageCase
		head, rest, _ := strings.Cut(block, "\n")
		c.dialect, c.title, _ = strings.Cut(head, ": ")
		c.sql, rest, _ = strings.Cut(rest, "\n--")
		cases = append(cases, c.expecting(rest))
	}
	return slices.Concat(cases, oneLineCases(tb, "testdata/statements.txt"), oneLineCases(tb, "testdata/carried.txt"))
}

func (c lineageCase) expecting(answer string) lineageCase {
	answer, c.net = strings.CutPrefix(answer, " net")
	for group := range strings.SplitSeq(answer, ";") {
		sources, target, _ := strings.Cut(group, " > ")
		for source := range strings.FieldsSeq(sources) {
			c.edges = append(c.edges, source+" > "+target)
		}
	}
	return c
}

// oneLineCases reads a file with a script on each line.
func oneLineCases(tb testing.TB, name string) []lineageCase {
	tb.Helper()
	data, err := os.ReadFile(name)
	require.NoError(tb, err)
	var cases []lineageCase
	for _, block := range strings.Split(strings.TrimSpace(string(data)), "\n\n")[1:] {
		lines := strings.Split(block, "\n")
		for _, line := range lines[1:] {
			sql, answer, _ := strings.Cut(line, " ==>")
			c := lineageCase{dialect: strings.Trim(lines[0], "[]"), title: sql, sql: strings.ReplaceAll(sql, `\n`, "\n")}
			cases = append(cases, c.expecting(answer))
		}
	}
	return cases
}

func syntaxCases(tb testing.TB) []lineageCase {
	tb.Helper()
	return oneLineCases(tb, "testdata/syntax.txt")
}

func TestLinesAreCountedWhateverEndsThem(t *testing.T) {
	t.Parallel()
	for _, end := range []string{"\n", "\r\n", "\r"} {
		script := analyze(t, "tsql", strings.Join([]string{"select 1", "GO", "", "  select 2"}, end))
		require.Len(t, script.Statements, 2, "%q", end)
		at := script.Statements[1].Pos
		require.Equal(t, [2]int{4, 3}, [2]int{at.Line, at.Column}, "%q", end)
	}
}

func TestEdges(t *testing.T) {
	t.Parallel()
	for _, c := range lineageCases(t) {
		t.Run(c.dialect+"/"+c.title, func(t *testing.T) {
			t.Parallel()
			// A file saved on Windows or an old Mac must give the same.
			windows, mac := "\ufeff"+strings.ReplaceAll(c.sql, "\n", "\r\n"), strings.ReplaceAll(c.sql, "\n", "\r")
			for _, sql := range []string{c.sql, windows, mac} {
				script := analyze(t, c.dialect, sql)
				got := lastStatement(script).Edges
				if c.net {
					got = script.Net.Edges
				}
				require.ElementsMatch(t, c.edges, edgeTexts(got), "problems: %v", problems(script))
				if !strings.Contains(strings.Join(c.edges, ""), "?") {
					require.Empty(t, problems(script))
				}
			}
		})
	}
}

func TestSyntaxIsReadWhole(t *testing.T) {
	t.Parallel()
	for _, c := range syntaxCases(t) {
		for _, s := range analyze(t, c.dialect, c.sql).Statements {
			assert.False(t, s.Partial(), "%s: %s: %v", c.dialect, s.Text, s.Problems)
		}
	}
}

func TestUses(t *testing.T) {
	t.Parallel()
	s := lastStatement(analyze(t, "postgres", `
		SELECT v, count(*) AS n FROM (SELECT id, x AS v, k FROM a, u) s JOIN b ON s.id = b.id
		WHERE EXISTS (SELECT 1 FROM c WHERE z > 0) GROUP BY 1 ORDER BY y`))
	assert.Equal(t, []string{"a.x > v"}, edgeTexts(s.Edges))
	assert.Equal(t,
		[]string{"join a.id", "join b.id", "filter c.z", "group a.x", "order b.y", "count b.*", "other u.k"},
		mapped(s.Uses, func(u sqlparse.Use) string { return string(u.Role) + " " + u.Column.String() }))
}

func TestTablesAndFiles(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		dialect, sql string
		kind         sqlparse.Kind
		in, out      string
	}{
		{"generic", "UPDATE a SET x = 1", sqlparse.KindUpdate, "", "a"},
		{"generic", "UPDATE a SET x = (SELECT max(x) FROM a)", sqlparse.KindUpdate, "a", "a"},
		{"mysql", "DELETE t FROM a t JOIN b USING (id)", sqlparse.KindDelete, "b", "a"},
		{"tsql", "WITH s AS (SELECT * FROM a) DELETE FROM s WHERE x > 1", sqlparse.KindDelete, "a", "a"},
		{"postgres", "TRUNCATE a, b CASCADE", sqlparse.KindTruncate, "", "a b"},
		{"postgres", "COPY a FROM '/in.csv'", sqlparse.KindCopy, "/in.csv", "a"},
		{"snowflake", "COPY INTO @s/out FROM (SELECT * FROM a)", sqlparse.KindCopy, "a", "@s/out"},
		{"redshift", "UNLOAD ('SELECT * FROM a') TO 's3://b'", sqlparse.KindCopy, "a", "s3://b"},
		{"spark", "SELECT * FROM parquet.`/p`", sqlparse.KindQuery, "/p", ""},
		{"oracle", "SELECT 1 FROM dual", sqlparse.KindQuery, "", ""},
		{"snowflake", "USE d.s; SELECT * FROM IDENTIFIER('t'), o.u", sqlparse.KindQuery, "d.s.t d.o.u", ""},
		{"mysql", "USE d; SELECT * FROM t, e.u", sqlparse.KindQuery, "d.t e.u", ""},
		{"bigquery", "SELECT * FROM `example.com:p.d.t`", sqlparse.KindQuery, "example.com:p.d.t", ""},
		{"bigquery", "SELECT * FROM `p-1.d.t$2020`", sqlparse.KindQuery, "p-1.d.t", ""},
		{"postgres", "CREATE SCHEMA s CREATE TABLE t (p int) CREATE VIEW v AS SELECT * FROM t", sqlparse.KindCreate, "s.t", "s.v"},
		{"tsql", "IF EXISTS (SELECT 1 FROM a) PRINT 'x' DROP TABLE b", sqlparse.KindDrop, "", "b"},
		{"generic", "GRANT SELECT ON a TO r", sqlparse.KindOther, "", ""},
	} {
		s := lastStatement(analyze(t, c.dialect, c.sql))
		assert.Equal(t, c.kind, s.Kind, c.sql)
		assert.Equal(t, c.in, strings.Join(append(tableNames(s.In), s.FilesIn...), " "), c.sql)
		assert.Equal(t, c.out, strings.Join(append(tableNames(s.Out), s.FilesOut...), " "), c.sql)
		assert.Empty(t, s.Problems, c.sql)
	}
}

func TestUnusedTablesFeedNothing(t *testing.T) {
	t.Parallel()
	s := lastStatement(analyze(t, "generic", "WITH idle AS (SELECT * FROM a) INSERT INTO c SELECT * FROM b"))
	assert.Equal(t, []string{"b", "a"}, tableNames(s.In))
	assert.Equal(t, []string{"a"}, tableNames(s.Unused))
	assert.Equal(t, []sqlparse.Flow{{From: s.In[0], To: s.Out[0]}}, s.Flows)
}

func TestNetFlowsKeepTemporaryTablesApart(t *testing.T) {
	t.Parallel()
	net := analyze(t, "tsql", `
		SELECT * INTO #tmp FROM a  INSERT b SELECT * FROM #tmp  DROP TABLE #tmp
		SELECT * INTO #tmp FROM x  INSERT y SELECT * FROM #tmp`).Net
	assert.Equal(t, []string{"a > b", "x > y"}, mapped(net.Flows, func(f sqlparse.Flow) string { return lower(f.From) + " > " + lower(f.To) }))
	assert.Equal(t, []string{"a", "x"}, tableNames(net.In))
	assert.Equal(t, []string{"b", "y"}, tableNames(net.Out))
}

func TestFlowsOfRenamesAndNestedChanges(t *testing.T) {
	t.Parallel()
	flows := func(dialect, sql string) []string {
		return mapped(lastStatement(analyze(t, dialect, sql)).Flows, func(f sqlparse.Flow) string { return lower(f.From) + " > " + lower(f.To) })
	}
	assert.Equal(t, []string{"a > p", "b > q"}, flows("mysql", "RENAME TABLE a TO p, b TO q"))
	assert.Contains(t, flows("postgres", "WITH d AS (DELETE FROM a RETURNING *) INSERT INTO b SELECT * FROM d"), "a > b")
}

func TestProblems(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		dialect, sql string
		kind         sqlparse.ProblemKind
		want         string
	}{
		{"generic", "SELECT 1;\nSELECT 'é' + FROM a", sqlparse.ProblemSyntax, `2:14: expected an expression, found "FROM"`},
		{"generic", "SELECT 'secret", sqlparse.ProblemSyntax, "1:8: expected an expression, found a quote that is never closed"},
		{"generic", "SELECT 1 /* open", sqlparse.ProblemSyntax, "1:10: expected the end of the statement, found a comment that is never closed"},
		{"generic", "SELECT x FROM a t 'secret'", sqlparse.ProblemSyntax, "1:19: expected the end of the statement, found a string"},
		{"generic", "SELEKT 1", sqlparse.ProblemSyntax, `1:1: expected a statement, found "SELEKT"`},
		{"generic", "CREATE TABEL t (p int)", sqlparse.ProblemSyntax, `1:8: expected a kind of object, such as TABLE or VIEW, found "TABEL"`},
		{"postgres", "CREATE MATERIALISED VIEW v AS TABLE a", sqlparse.ProblemSyntax, `1:8: expected a kind of object, such as TABLE or VIEW, found "MATERIALISED"`},
		{"snowflake", "CREATE OR REPLACE TRANSIENT t (p int)", sqlparse.ProblemSyntax, `1:29: expected a kind of object, such as TABLE or VIEW, found "t"`},
		{"oracle", "ALTER TABEL a ADD p int", sqlparse.ProblemSyntax, `1:7: expected a kind of object, such as TABLE or VIEW, found "TABEL"`},
		{"tsql", "DROP VEIW v", sqlparse.ProblemSyntax, `1:6: expected a kind of object, such as TABLE or VIEW, found "VEIW"`},
		{"postgres", "CREATE TABLE t (p int\n q text)", sqlparse.ProblemSyntax, `2:2: expected ",", found "q"`},
		{"tsql", "CREATE TABLE t ([p] [int] NOT NULL\n [q] [int])", sqlparse.ProblemSyntax, `2:2: expected ",", found "[q]"`},
		{"generic", "CREATE INDEX i ON a (x)\nINSERT INTO b SELECT * FROM a", sqlparse.ProblemSyntax, `2:1: expected the end of the statement, found "INSERT"`},
		{"postgres", "CREATE FUNCTION f() RETURNS int AS $$\nSELECT +$$ LANGUAGE sql", sqlparse.ProblemSyntax, "2:9: expected an expression, found the end of the statement"},
		{"mysql", "CREATE PROCEDURE p() BEGIN SELECT 1;", sqlparse.ProblemSyntax, "1:37: expected END, found the end of the statement"},
		{"tsql", "EXEC (@sql)", sqlparse.ProblemDynamic, "1:1: the SQL that this runs is not known until then"},
		{"spark", "SELECT * FROM ${db}.t", sqlparse.ProblemDynamic, "1:15: the name of this table is not known until the statement runs"},
		{"snowflake", "CREATE FUNCTION f() RETURNS INT LANGUAGE PYTHON AS $$x$$", sqlparse.ProblemDynamic, "1:54: a body in python is not read"},
		{"generic", "SELECT id FROM a, b", sqlparse.ProblemUnresolved, `1:8: column "id" may belong to more than one table`},
		{"generic", "SELECT a.nope FROM a", sqlparse.ProblemUnresolved, `1:8: "a" has no column "nope"`},
	} {
		s := lastStatement(analyze(t, c.dialect, c.sql))
		if assert.Len(t, s.Problems, 1, c.sql) {
			assert.Equal(t, c.kind, s.Problems[0].Kind, c.sql)
			assert.Equal(t, c.want, s.Problems[0].String(), c.sql)
			assert.Equal(t, c.kind != sqlparse.ProblemUnresolved, s.Partial(), c.sql)
			assert.False(t, s.Complete(), c.sql)
		}
	}
}

func TestABadStatementHidesNoOther(t *testing.T) {
	t.Parallel()
	for dialect, sql := range map[string]string{
		"postgres": "SELECT x FROM a; SELECT ) FROM; INSERT INTO b SELECT * FROM c",
		"tsql":     "SELECT x FROM a\nUPDATE ) SET\nINSERT INTO b SELECT * FROM c",
	} {
		script := analyze(t, dialect, sql)
		assert.Equal(t, []bool{false, true, false}, mapped(script.Statements, func(s sqlparse.Statement) bool { return s.Partial() }), dialect)
		assert.Len(t, script.Net.Edges, 2, dialect)
	}
}
