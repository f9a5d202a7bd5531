package sqlparse_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/lineage/sqlparse"
)

func TestSQLThatOnlyARunCouldTellIsFlagged(t *testing.T) {
	t.Parallel()
	const fill = "'INSERT b (y) SELECT x FROM '"
	for _, c := range [][2]string{
		{"tsql", "DECLARE @t sysname = 'a' SELECT @t = name FROM sys.tables EXEC (" + fill + " + @t)"},
		{"tsql", "DECLARE @t sysname = 'a' EXEC pick @t OUTPUT EXEC (" + fill + " + @t)"},
		{"tsql", "DECLARE @t sysname = 'a' FETCH NEXT FROM k INTO @t EXEC (" + fill + " + @t)"},
		{"tsql", "DECLARE @t sysname = 'a' IF 1 = 1 SET @t = db_name() EXEC (" + fill + " + @t)"},
		{"tsql", "DECLARE @t sysname = 'a'\nGO\nEXEC (" + fill + " + @t)"},
		{"tsql", "DECLARE @t sysname = 'a' EXEC (" + fill + " + @t) AT far"},
		{"tsql", "CREATE PROC p @t sysname = 'a' AS EXEC (" + fill + " + @t)"},
		{"tsql", `DECLARE @f sysname, @t sysname
			IF 1 = 1 BEGIN SET @f = 'a' SET @t = 'b' END ELSE BEGIN SET @f = 'c' SET @t = 'a' END
			EXEC ('INSERT ' + @t + ' SELECT * FROM ' + @f)`},
		{"tsql", "INSERT b EXEC elsewhere"},
		{"postgres", "DO $$ DECLARE t text := 'a'; BEGIN FOR t IN SELECT x FROM c LOOP EXECUTE 'TABLE ' || t; END LOOP; END $$"},
		{"postgres", "SELECT * FROM dblink('host=h password=p', 'SELECT x FROM a') AS r (x int)"},
		{"bigquery", "SELECT * FROM EXTERNAL_QUERY('far', 'SHOW TABLES')"},
	} {
		script := analyze(t, c[0], c[1])
		assert.True(t, script.Partial(), c[1])
		assert.Empty(t, script.Net.Edges, c[1])
	}
	loop := analyze(t, "tsql", "DECLARE @t sysname = 'a' WHILE 1 = 1 BEGIN EXEC ("+fill+" + @t) SET @t = 'c' END")
	assert.True(t, loop.Partial(), "a later round runs other SQL")
}

func TestCallsAcrossScripts(t *testing.T) {
	t.Parallel()
	opts := sqlparse.Options{Dialect: sqlparse.TSQL, Schema: "dbo"}
	library, err := sqlparse.Analyze(`CREATE PROC put @v int AS
		INSERT b (y) VALUES (@v) INSERT own (k) SELECT k FROM other`, opts)
	require.NoError(t, err)
	opts.Routines = func(name sqlparse.Table) []*sqlparse.Object {
		if name.String() == "dbo.put" {
			return []*sqlparse.Object{library.Statements[0].Object}
		}
		return nil
	}
	script, err := sqlparse.Analyze("DECLARE @k int = (SELECT x FROM a) EXEC put @k EXEC unknown", opts)
	require.NoError(t, err)
	assert.Equal(t, []string{"dbo.a.x > dbo.b.y"}, edgeTexts(script.Net.Edges))
	assert.Equal(t, "[{dbo.a dbo.b}]", fmt.Sprint(script.Net.Flows), "what the routine moves by itself is not the caller's")
	assert.Equal(t, "[{dbo.put procedure @v int false} {dbo.unknown   false}]", fmt.Sprint(script.Net.Calls))
}

func TestCallsAndTextsThatMultiplyAreCutOff(t *testing.T) {
	t.Parallel()
	var calls strings.Builder
	calls.WriteString("CREATE PROC p0 @v int AS INSERT b (y) VALUES (@v)\nGO\n")
	for i := 1; i < 30; i++ {
		fmt.Fprintf(&calls, "CREATE PROC p%d @v int AS EXEC p%[2]d @v EXEC p%[2]d @v\nGO\n", i, i-1)
	}
	calls.WriteString("DECLARE @k int = (SELECT x FROM a) EXEC p29 @k")
	assert.True(t, analyze(t, "tsql", calls.String()).Partial())

	doubled := "DECLARE @s varchar(max) = 'SELECT 1 '" + strings.Repeat(" SET @s += @s", 60) + " EXEC (@s)"
	assert.True(t, analyze(t, "tsql", doubled).Partial())
}

func TestJoins(t *testing.T) {
	t.Parallel()
	for sql, want := range map[string][]string{
		"SELECT 1 FROM b JOIN a ON b.id = a.id AND (a.x)::text = y AND y = 1":                {"a b [[id id] [x y]]"},
		"SELECT 1 FROM a, b p, b q WHERE a.id = p.id AND x BETWEEN 1 AND 2 AND (a.x = q.id)": {"a b [[id id]]", "a b [[x id]]"},
		"WITH w AS (SELECT x AS id FROM a) SELECT 1 FROM w JOIN c USING (id)":                {"a c [[x id]]"},
		"SELECT 1 FROM a p JOIN a q ON p.x = q.id":                                           {"a a [[x id]]"},
		"UPDATE a SET x = y FROM b WHERE a.id = b.id":                                        {"a b [[id id]]"},
		"SELECT 1 FROM a WHERE EXISTS (SELECT 1 FROM c WHERE z = x)":                         {"a c [[x z]]"},
		"SELECT 1 FROM a JOIN b ON ((a.id = b.id) AND (A.x BETWEEN b.y AND b.y + 1))":        nil,
		"SELECT 1 FROM a JOIN b ON a.id = b.id AND (a.x = b.y OR b.y IS NULL)":               nil,
		"SELECT 1 FROM a, b, c WHERE a.id = b.id AND a.x < b.y AND b.id = c.id AND c.z > 1":  {"b c [[id id]]"},
		"SELECT 1 FROM a JOIN b ON a.id = b.id OR x = y":                                     nil,
		"SELECT 1 FROM a JOIN b ON NOT a.id = b.id AND x + 1 = y AND x >= y AND a.id = x":    nil,
	} {
		opts := corpusCase{Dialect: "postgres", Schema: map[string][]string{"a": {"id", "x"}, "b": {"id", "y"}, "c": {"id", "z"}}}.options(t)
		opts.Joins = true
		script, err := sqlparse.Analyze(sql, opts)
		require.NoError(t, err)
		got := mapped(script.Statements[0].Joins, func(j sqlparse.Join) string { return fmt.Sprint(j.Left, j.Right, j.On) })
		assert.True(t, slices.Equal(want, got), "%s: %v", sql, got)
	}
}

func TestFilesAreFollowedThroughTemporaryTables(t *testing.T) {
	t.Parallel()
	net := analyze(t, "snowflake", `CREATE TEMP TABLE t (v INT); COPY INTO t FROM @s.inbox/day/;
		INSERT INTO a (x) SELECT v FROM t; COPY INTO 's3://out/b' FROM b`).Net
	assert.Equal(t, "[{day/ s.inbox a}] [{s3://out/b  b}]", fmt.Sprint(net.Loads, net.Unloads))
}

func TestFill(t *testing.T) {
	t.Parallel()
	values := map[string]string{"DB": "d", "int": "no"}
	for _, c := range [][3]string{
		{"spark", "${db}.${hivevar:db}_x.{{ params.db }}.${other}", "d.d_x.d.${other}"},
		{"tsql", ":setvar s \"dbo\"\n:setvar db no\n[$(db)].$(s).t", ":setvar s \"dbo\"\n:setvar db no\n[d].dbo.t"},
		{"oracle", "&db..t &&db &dbs", "d.t d &dbs"},
		{"snowflake", "&db.t &{db} <% db %>", "d.t d d"},
		{"postgres", `:db.:"db" x::int`, `d."d" x::int`},
	} {
		d, err := sqlparse.ParseDialect(c[0])
		require.NoError(t, err)
		assert.Equal(t, c[2], sqlparse.Fill(d, c[1], values))
	}
}

func TestAskingForCallsAndJoinsChangesNoEdge(t *testing.T) {
	t.Parallel()
	for _, c := range slices.Concat(lineageCases(t), syntaxCases(t)) {
		opts := corpusCase{Dialect: c.dialect, Schema: map[string][]string{"a": {"id", "x"}, "b": {"id", "y"}}}.options(t)
		plain, err := sqlparse.Analyze(c.sql, opts)
		require.NoError(t, err)
		opts.Joins, opts.Routines = true, func(sqlparse.Table) []*sqlparse.Object { return nil }
		asked, err := sqlparse.Analyze(c.sql, opts)
		require.NoError(t, err)
		for i, s := range plain.Statements {
			assert.Equal(t, edgeTexts(s.Edges), edgeTexts(asked.Statements[i].Edges), c.sql)
			assert.Equal(t, s.Uses, asked.Statements[i].Uses, c.sql)
		}
	}
}

func TestArgumentsKeepTheirPlacesDownAnyChainOfCalls(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		sql := "CREATE PROC p0 @0 int, @1 int, @2 int AS INSERT t (c0, c1, c2) VALUES (@0, @1, @2)\nGO\n"
		source, depth := []int{0, 1, 2}, 1+random.IntN(6) // the parameter of the outermost that fills each column
		for i := 1; i <= depth; i++ {
			passed, form := random.Perm(3), "@%d, @%d, @%d"
			if random.IntN(2) == 0 {
				form = "@2 = @%[3]d, @0 = @%[1]d, @1 = @%[2]d"
			}
			sql += fmt.Sprintf("CREATE PROC p%d @0 int, @1 int, @2 int AS EXEC p%d ", i, i-1)
			sql += fmt.Sprintf(form+"\nGO\n", passed[0], passed[1], passed[2])
			source = mapped(source, func(parameter int) int { return passed[parameter] })
		}
		sql += fmt.Sprintf("SELECT @a = s0, @b = s1, @c = s2 FROM s EXEC p%d @a, @b, @c", depth)
		var want []string
		for column, from := range source {
			want = append(want, fmt.Sprintf("s.s%d > t.c%d", from, column))
		}
		require.ElementsMatch(t, want, edgeTexts(analyze(t, "tsql", sql).Net.Edges), sql)
	}
}

func TestSQLBuiltFromPiecesHasTheLineageOfTheWhole(t *testing.T) {
	t.Parallel()
	const whole = "INSERT b (id, y) SELECT z, x + 'it''s' FROM a JOIN c ON a.id = c.id"
	want := edgeTexts(analyze(t, "tsql", whole).Net.Edges)
	require.Len(t, want, 2)
	random := rand.New(rand.NewPCG(3, 4))
	forms := []string{" SET @s = @s + %s", " SET @s += %s;", " SELECT @s = CONCAT(@s, %s)", " SET @p = %s SET @s = (@s + @p)"}
	for range 100 {
		sql := "DECLARE @s nvarchar(max) = '', @p nvarchar(max)"
		for rest := whole; rest != ""; {
			n := 1 + random.IntN(min(len(rest), 20))
			sql += fmt.Sprintf(forms[random.IntN(len(forms))], "N'"+strings.ReplaceAll(rest[:n], "'", "''")+"'")
			rest = rest[n:]
		}
		require.Equal(t, want, edgeTexts(analyze(t, "tsql", sql+" EXEC (@s)").Net.Edges), sql)
	}
}
