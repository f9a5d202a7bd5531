package powerquery_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/lineage/powerquery"
)

func document() *powerquery.Document {
	return powerquery.NewDocument(map[string]string{
		"Server":  `"db" meta [IsParameterQuery = true, Type = "Text"]`,
		"Env":     `"prod" meta [IsParameterQuery = true, List = {"dev", "prod"}]`,
		"DB":      `Sql.Database(Server, "d")`,
		"Get":     `(name as text, optional schema as nullable text) as table => DB{[Schema = schema ?? "s", Item = name]}[Data]`,
		"T":       `Get("t")`,
		"U":       `Get("u")`,
		"Broken":  `let x = in x`,
		"Circle":  `Circle2`,
		"Circle2": `Circle`,
	})
}

func tablesOf(r powerquery.Result) string {
	var names []string
	for _, s := range r.Sources {
		names = append(names, s.Name.Connection.String()+s.Item.Workspace+s.Item.ID+" "+strings.Join(s.Name.Path, "|"))
	}
	return strings.Join(names, "; ")
}

func TestSources(t *testing.T) {
	const sqlT, sqlU = "sqlserver://db/d s|t", "sqlserver://db/d s|u"
	for m, want := range map[string]string{
		`Sql.Database("tcp:Host,1444", "d"){[Schema="s",Item="t"]}[Data]`:                                                                "sqlserver://host:1444/d s|t",
		`Sql.Databases("h"){[Name="d"]}[Data]{[Schema="s",Item="t"]}[Data]`:                                                              "sqlserver://h/d s|t",
		`Sql.Database("h","d",[HierarchicalNavigation=true]){[Name="s"]}[Data]{[Name="t"]}[Data]`:                                        "sqlserver://h/d s|t",
		`PostgreSQL.Database("h:5433","d"){[Name="s.t"]}[Data]`:                                                                          "postgres://h:5433/d s|t",
		`MySQL.Database("h","a",[ReturnSingleDatabase=false]){[Schema="b",Item="t"]}[Data]`:                                              "mysql://h/b t",
		`Oracle.Database("h:1521/svc"){[Schema="S"]}[Data]{[Name="T"]}[Data]`:                                                            "oracle://h:1521/svc S|T",
		`Snowflake.Databases("A-B.snowflakecomputing.com","WH"){[Name="D"]}[Data]{[Name="S"]}[Data]{[Name="T"]}[Data]`:                   "snowflake://a-b/D S|T",
		`Databricks.Catalogs("h","/p",[Catalog="x",Database="y"]){[Name="c",Kind="Database"]}[Data]{[Name="s"]}[Data]{[Name="t"]}[Data]`: "databricks://h/c s|t",
		`Databricks.Query("h","/p",[Catalog="c",Database="s"])("select 1 from t")`:                                                       "databricks://h/c s|t",
		`GoogleBigQuery.Database(){[Name="p"]}[Data]{[Name="s"]}[Data]{[Name="t"]}[Data]`:                                                "bigquery:///p s|t",
		`Odbc.DataSource("dsn=Sales"){[Name="s",Kind="Schema"]}[Data]{[Name="t",Kind="Table"]}[Data]`:                                    "Sales s|t",
		`Odbc.Query([Driver="PostgreSQL",Server="h",Database="d",Pwd="x"], "select * from S.T")`:                                         "postgres://h/d s|t",
		`Lakehouse.Contents(null){[workspaceId="w"]}[Data]{[lakehouseId="l"]}[Data]{[Id="t",ItemKind="Table"]}[Data]`:                    "wl t",
		`Fabric.Warehouse(){[workspaceId="w"]}[Data]{[warehouseId="l"]}[Data]{[Schema="s",Item="t"]}[Data]`:                              "wl s|t",
		`PowerBI.Dataflows(){[workspaceId="w"]}[Data]{[dataflowId="f"]}[Data]{[entity="e"]}[Data]`:                                       "wf e",
		`DeltaLake.Table(AzureStorage.DataLake("https://onelake.dfs.fabric.microsoft.com/w/l/Tables/s/t"))`:                              "wl s|t",

		`let unused = U, #"a ""b""" = T /* U */ in #"a ""b""" // U`:                                       sqlT,
		`let Server = Server & "2" in Sql.Database(Server,"d",[Query="select 1 from s.t"])`:               "sqlserver://db2/d s|t",
		`[Other Name = U, in = T][in]`:                                                                    sqlT,
		`if Env = "prod" then T else U`:                                                                   sqlT,
		`if Text.StartsWith(Env, "d") then T else U`:                                                      sqlU,
		`if Table.IsEmpty(T) then #table({"a"}, {}) else T`:                                               sqlT,
		`try T otherwise null`:                                                                            sqlT,
		`T & U`:                                                                                           sqlT + "; " + sqlU,
		`Table.Combine(List.Transform({"t", "u"}, each Get(_)))`:                                          sqlT + "; " + sqlU,
		`Table.SelectRows(T, each List.Contains(U[id], [id]))`:                                            sqlT + "; " + sqlU,
		`Table.Transpose(T)`:                                                                              sqlT,
		`Get(Text.Combine({"a", Text.Upper("b"), Text.From(1 + 1)}, "#(#)("))`:                            "sqlserver://db/d s|a#(B#(2",
		`Value.NativeQuery(DB, "select 1#(lf)from o.s.t join s.u on 1=1")`:                                "sqlserver://db/o s|t; " + sqlU,
		`Value.NativeQuery(DB, "select a into #x from s.t; select a from #x")`:                            sqlT,
		`Value.NativeQuery(DB, "select 1 from s.t where d > '" & Date.ToText(DateTime.LocalNow()) & "'")`: sqlT,

		`Excel.Workbook(File.Contents("b.xlsx")){[Item="budget",Kind="Sheet"]}[Data]`:                                 "",
		`Table.PromoteHeaders(Csv.Document(Web.Contents("https://example.com/t.csv")))`:                               "",
		`Table.FromRows({{1}}, let _t = ((type nullable text) meta [Serialized.Text = true]) in type table [A = _t])`: "",
		`#table(type table [a = Int64.Type], List.Transform({1..3}, (i) => {i}))`:                                     "",
	} {
		result := document().Analyze(m)
		assert.Equal(t, want, tablesOf(result), m)
		assert.False(t, result.Partial(), "%s: %v", m, result.Problems)
	}
}

func TestWhatCannotBeReadIsPartialAndNotGuessed(t *testing.T) {
	for m, want := range map[string]string{
		`Table.ExpandRecordColumn(T, "related", {"name"})`: "sqlserver://db/d s|t",
		`let a = T in`: "",
		`"open`:        "",
		`Broken`:       "",
		`Circle`:       "",
		`T & Missing`:  "sqlserver://db/d s|t",
		`Custom.Contents("h"){[Schema="s",Item="t"]}[Data]`:                        "",
		`Sql.Database(Missing,"d"){[Schema="s",Item="t"]}[Data]`:                   "",
		`Get(Date.ToText(DateTime.LocalNow()))`:                                    "",
		`DB{0}[Data]`:                                                              "",
		`Table.SelectRows(DB, each [Name] = "t")`:                                  "",
		`if DateTime.LocalNow() > #date(2020,1,1) then T else U`:                   "",
		`{T, U}{Number.Random()}`:                                                  "",
		`Odbc.DataSource("dsn=x"){[Name="a"]}[Data]`:                               "",
		`Value.NativeQuery(DB, "exec s.p")`:                                        "",
		`Value.NativeQuery(DB, "select 1 from s.t_" & Text.From(Number.Random()))`: "",
		`let f = (n) => @f(n + 1) in f(0)`:                                         "",
		`Expression.Evaluate("T", #shared)`:                                        "",
	} {
		result := document().Analyze(m)
		assert.Equal(t, want, tablesOf(result), m)
		assert.True(t, result.Partial(), m)
	}
}

func TestColumns(t *testing.T) {
	for _, c := range []struct{ m, columns, want string }{
		{`T`, "a b", "t.a>a t.b>b"},
		{`Table.RenameColumns(T, {{"a","b"},{"b","a"},{"c","d"}})`, "a b c d", "t.a>b t.b>a t.c>d"},
		{`Table.SelectColumns(Table.RemoveColumns(T, "b"), {"a"})`, "a b c", "t.a>a"},
		{`T[[a],[Order Date]]`, "", "t.Order Date>Order Date t.a>a"},
		{`Table.AddColumn(T, "n", each if [a] > 1 then [#"b-c"] else _[d], type number)`, "n", "t.a>n t.b-c>n t.d>n"},
		{`Table.AddIndexColumn(Table.AddColumn(T, "k", each 1), "i")`, "k i", ""},
		{`Table.SelectRows(Table.RenameColumns(T, {"a","b"}), (r) => r[b] <> null)`, "c", "t.a> t.c>c"},
		{`Table.TransformColumns(Table.DuplicateColumn(T, "a", "b"), {{"b", Text.Trim}})`, "b", "t.a>b"},
		{`Table.ReplaceValue(T, null, each [b], Replacer.ReplaceValue, {"a"})`, "a", "t.a>a t.b>a"},
		{`Table.SplitColumn(T, "a", Splitter.SplitTextByDelimiter(" "), {"x","y"})`, "a x y", "t.a>x t.a>y"},
		{`Table.CombineColumns(T, {"a","b"}, Combiner.CombineTextByDelimiter(""), "m")`, "a m", "t.a>m t.b>m"},
		{`Table.Group(T, {"k"}, {{"s", each List.Sum([v])}, {"n", Table.RowCount}})`, "k s n v", "t.k> t.k>k t.v>s"},
		{`Table.Unpivot(T, {"a","b"}, "Attribute", "Value")`, "Attribute Value", "t.a>Value t.b>Value"},
		{`Table.UnpivotOtherColumns(T, {"k"}, "Attribute", "Value")`, "k Value", "t.k>k"},
		{`Table.Pivot(T, List.Distinct(T[a]), "a", "v")`, "Jan", "t.a> t.v>"},
		{`Table.Combine({T, Table.RenameColumns(U, {"b","a"})})`, "a", "t.a>a u.b>a"},
		{`Table.ExpandTableColumn(Table.NestedJoin(T, {"k"}, U, {"j"}, "U", JoinKind.LeftOuter), "U", {"a"}, {"U.a"})`, "a U.a", "t.a>a t.k> u.a>U.a u.j>"},
		{`Table.Join(T, "k", U, "j")`, "k j either", "t.k> t.k>k u.j> u.j>j"},
		{`Table.PromoteHeaders(T)`, "a", ""},
		{`Table.RenameColumns(Value.NativeQuery(DB, "select a + b as n from s.t where c = 1"), {"n","m"})`, "m z", "t.a>m t.b>m t.c>"},
		{`Value.NativeQuery(DB, "select *, a as n from s.t")`, "n z", "t.a>n t.z>z"},
		{`Value.NativeQuery(DB, "select * from s.t cross join s.u")`, "z", ""},
		{`Value.NativeQuery(DB, "select a into #x from s.t; select a as b from #x")`, "b", "t.a>b"},
	} {
		result := document().Analyze(c.m, strings.Fields(c.columns)...)
		var pairs []string
		for _, s := range result.Sources {
			for _, pair := range s.Columns {
				pairs = append(pairs, fmt.Sprintf("%s.%s>%s", s.Name.Last(), pair.From, pair.To))
			}
		}
		assert.Equal(t, c.want, strings.Join(pairs, " "), c.m)
		assert.NotEmpty(t, result.Sources, c.m)
		assert.False(t, result.Partial(), "%s: %v", c.m, result.Problems)
	}
}

func TestCopies(t *testing.T) {
	for m, want := range map[string]string{
		`T`: "a>a b>b",
		`Table.Sort(Table.SelectRows(Table.RenameColumns(T, {"x","a"}), each [b] > 1), "b")`:           "b>b x>a",
		`Table.DuplicateColumn(T, "a", "b")`:                                                           "a>a a>b",
		`Table.Group(T, {"a"}, {"b", each List.Max([b])})`:                                             "a>a",
		`Table.ExpandTableColumn(Table.NestedJoin(T, "k", U, "k", "U"), "U", {"x"}, {"b"})`:            "a>a x>b",
		`Table.AggregateTableColumn(Table.NestedJoin(T, "k", U, "k", "U"), "U", {"x", List.Sum, "b"})`: "a>a",
		`Table.TransformColumnTypes(T, {{"b", type text}})`:                                            "a>a",
		`Table.TransformColumnTypes(T, List.Transform(Table.ColumnNames(T), each {_, type text}))`:     "",
		`Table.TransformColumns(T, {"b", Text.Trim})`:                                                  "a>a",
		`Table.TransformColumns(T, {"b", Text.Trim}, Text.Upper)`:                                      "",
		`Table.AddColumn(T, "b", each -[a])`:                                                           "a>a",
		`Table.FillDown(T, {"b"})`:                                                                     "a>a",
		`Table.ReplaceValue(T, null, 0, Replacer.ReplaceValue, {"b"})`:                                 "a>a",
		`Table.ReplaceValue(T, null, 0, Replacer.ReplaceValue, Table.ColumnNames(T))`:                  "",
		`Table.InsertRows(T, 0, {[a = 1, b = 2]})`:                                                     "",
		`Table.SplitColumn(T, "x", Splitter.SplitTextByDelimiter(" "), {"b"})`:                         "a>a",
		`Table.Pivot(T, {"b"}, "k", "v", List.Sum)`:                                                    "a>a",
		`T & Table.RemoveColumns(T, "b")`:                                                              "a>a",
		`T & U`:                                                                                        "",
		`T & #table({"a", "b"}, {{1, 2}})`:                                                             "",
		`Value.NativeQuery(DB, "select x as a, -b as b from s.t")`:                                     "x>a",
		`Value.NativeQuery(DB, "select -a as a into #x from s.t; select a from #x")`:                   "",
	} {
		result := document().Analyze(m, "a", "b")
		require.NotEmpty(t, result.Sources, m)
		require.NotEmpty(t, result.Sources[0].Columns, m)
		var copies []string
		for _, s := range result.Sources {
			for _, pair := range s.Columns {
				if pair.Copy {
					copies = append(copies, pair.From+">"+pair.To)
				}
			}
		}
		assert.Equal(t, want, strings.Join(copies, " "), m)
	}
}

func TestEntity(t *testing.T) {
	assert.Equal(t, "sqlserver://db/d s|t", tablesOf(document().Entity("DB", "s", "t")))
	assert.True(t, document().Entity("Server", "s", "t").Partial())
}

func TestSecretsStayOut(t *testing.T) {
	for _, m := range []string{
		`Odbc.Query("Driver={PostgreSQL};Server=h;Uid=me;Pwd=hunter2", "select 1 from t")`,
		`Odbc.Query("Pwd=hunter2", "select 1 from t")`,
		`Sql.Database("me:hunter2@h", "d", [Query = "select 'hunter2' 'hunter2' from from"])`,
		`let key = "hunter2" "hunter2" in key`,
	} {
		assert.NotContains(t, fmt.Sprintf("%+v", powerquery.Analyze(m)), "hunter2", m)
	}
}

func chain(first, step string, n int) string {
	var b strings.Builder
	b.WriteString("let s0 = " + first)
	for i := range n {
		fmt.Fprintf(&b, ", s%d = %s", i+1, strings.ReplaceAll(step, "$", fmt.Sprint("s", i)))
	}
	return fmt.Sprintf("%s in s%d", &b, n)
}

func TestLimits(t *testing.T) {
	for name, m := range map[string]string{
		"size":     strings.Repeat(" ", powerquery.MaxBytes) + "T",
		"nesting":  strings.Repeat("(", 100_000),
		"operands": "1" + strings.Repeat("+1", 100_000),
		"text":     chain(`"ab"`, "$ & $", 64),
		"list":     chain(`{1}`, "$ & $", 64),
		"tree":     chain(`{T}`, "{$, $}", 64),
		"calls":    chain(`(x) => x`, "(x) => $($(x))", 64) + "(T)",
	} {
		result := document().Analyze(m)
		if assert.True(t, result.Partial(), name) {
			assert.Equal(t, powerquery.ProblemLimit, result.Problems[len(result.Problems)-1].Kind, name)
		}
	}
	long := document().Analyze(chain("T", `Table.Combine({$, Table.RenameColumns($, {"x", "y"})})`, 500), "a")
	require.Empty(t, long.Problems)
	assert.Len(t, long.Sources[0].Columns, 1)
}

func TestParseSection(t *testing.T) {
	queries, err := powerquery.ParseSection("[Staging = [Kind = \"x\"]]\r\nsection Section1;\r\n[A = {1}] shared #\"a b\" = \";\";\r\nbad = 1 % 2; shared c = 2;")
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"a b": `";"`, "bad": "1 % 2", "c": "2"}, queries)

	for _, end := range []string{"\n", "\r\n", "\r"} {
		_, err = powerquery.ParseSection("section S;" + end + "shared a = 1")
		assert.EqualError(t, err, "line 2, column 13: expected ;")
	}
}

func FuzzAnalyze(f *testing.F) {
	f.Add(`Table.ExpandTableColumn(Table.NestedJoin(T, {"k"}, U, {"j"}, "U"), "U", {"a"})`)
	f.Add(`let f = (a, optional b as text) => try a[x]{0}? otherwise type table [a = text] in f(DB) meta [a = 0x1F]`)
	f.Add(`Value.NativeQuery(Odbc.DataSource("dsn=a"), "select " & Text.Replace("a#(lf)", "a", Env) & " from t")`)
	f.Add(`section S; shared a = Table.Group(T, "k", {"n", each [v]});`)
	d := document()
	f.Fuzz(func(t *testing.T, m string) {
		result := d.Analyze(m, "a")
		require.Equal(t, result, d.Analyze(m, "a"))
		for _, source := range result.Sources {
			require.NotEmpty(t, source.Name.Last())
		}
		if queries, err := powerquery.ParseSection(m); err != nil {
			require.Nil(t, queries)
		}
	})
}

func BenchmarkAnalyze(b *testing.B) {
	d := document()
	for _, steps := range []int{10, 100, 1000} {
		m := chain("T", `Table.AddColumn($, "$", each [a] + 1, type number)`, steps)
		b.Run(fmt.Sprint(steps, " steps"), func(b *testing.B) {
			for b.Loop() {
				d.Analyze(m, "a", "b", "s1")
			}
		})
	}
}

func TestSQLThatSelectsFromAFunctionIsReadInPart(t *testing.T) {
	problems := func(sql string) []powerquery.Problem {
		return powerquery.NewDocument(nil).Analyze(`Sql.Database("h", "d", [Query = "`+sql+`"])`, "a").Problems
	}
	assert.Equal(t, []powerquery.Problem{{Kind: powerquery.ProblemDynamic, Message: "the SQL selects from a function"}}, problems("select a from dbo.sales(2026)"))
	assert.Empty(t, problems("select a from dbo.t cross apply string_split(b, ',')"))
}

func TestNativeSQLIsReadInItsDialect(t *testing.T) {
	for m, want := range map[string]string{
		"Odbc.Query(\"dsn=BQ\", \"select h from `p-1.ds.t`\")":                                        "BQ ds|t",
		"Odbc.Query(\"dsn=BQ\", \"select h from p-1.ds.t\")":                                          "BQ ds|t",
		"Odbc.Query(\"dsn=M\", \"select h from `d`.`t`\")":                                            "M d|t",
		`Odbc.Query("dsn=S", "select top 5 h from [my schema].[t] with (nolock)")`:                    "S my schema|t",
		"Odbc.Query(\"Driver={MySQL ODBC};Server=h;Database=d\", \"select h from `a.b`\")":            "mysql://h/d a.b",
		"Value.NativeQuery(GoogleBigQuery.Database(){[Name=\"q\"]}[Data], \"select h from `p.s.t`\")": "bigquery:///p s|t",
	} {
		assert.Equal(t, want, tablesOf(document().Analyze(m)), m)
	}
}
