package ssis_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/testkit/testfiles"
)

const copyAToB = "INSERT INTO b (y) SELECT x FROM a"

func TestTasks(t *testing.T) {
	const sql, disabled = "Microsoft.ExecuteSQLTask", `<DTS:Property DTS:Name="Disabled">-1</DTS:Property>`
	copied := []string{"a.x = b.y"}
	computed := func(text string) string {
		return task(sql, "T", expression("SqlStatementSource", text)+sqlData(copyAToB, "", ""))
	}
	fromTable := computed(`"INSERT INTO b (y) SELECT x FROM " + @[User::Table]`)
	result := `<SQLTask:ResultBinding SQLTask:DtsVariableName="User::Table"/>`
	files := func(spec string) string {
		return task("STOCK:FOREACHLOOP", spec, `<DTS:ForEachEnumerator>`+data(`<ForEachFileEnumeratorProperties>
			<FEFEProperty Folder="C:\in\"/><FEFEProperty FileSpec="`+spec+`"/></ForEachFileEnumeratorProperties>`)+
			`</DTS:ForEachEnumerator><DTS:ForEachVariableMapping DTS:VariableName="User::Table"/>`+
			task("Microsoft.BulkInsertTask", "T", data(`<BulkInsertTaskData SourceConnectionName="{CSV}"
				DestinationConnectionName="{DB}" DestinationTableName="[Shop].[dbo].[b]"/>`)))
	}
	for name, c := range map[string]struct {
		inside, warning string
		want            []string
	}{
		"SQL": {inside: sqlTask("T", copyAToB+"\nGO\nEXEC dbo.p ?"), want: []string{"a.x = b.y", "call p"}},
		"a procedure": {inside: task(sql, "T", sqlData("dbo.p", `SQLTask:IsStoredProc="True"`, "")),
			want: []string{"call p"}},
		"a variable": {inside: task(sql, "T", variable("S", copyAToB)+
			sqlData("User::S", `SQLTask:SqlStmtSourceType="Variable"`, "")), want: copied},
		"a file": {inside: task(sql, "T", sqlData("CSV", `SQLTask:SqlStmtSourceType="FileConnection"`, "")),
			warning: "in a file"},
		"an expression": {inside: fromTable, want: []string{"c.x = b.y"}},
		"an inner variable hides an outer": {
			inside: task("STOCK:SEQUENCE", "S", variable("Table", "d")+fromTable), want: []string{"d.x = b.y"},
		},
		"a value that a run gives": {inside: computed(`"` + copyAToB +
			` WHERE 1 < '" + (DT_WSTR,30)GETDATE() + "'"`), want: copied},
		"a parameter that is not here": {inside: computed(`"DELETE " + @[$Project::Table]`), want: copied},
		"a table that a task chooses": {
			inside:  fromTable + task(sql, "Choose", sqlData("SELECT 'e'", "", result)),
			warning: "known only at run time",
		},
		"a table that a disabled task would choose": {
			inside: fromTable + task(sql, "Choose", disabled+sqlData("SELECT 'e'", "", result)),
			want:   []string{"c.x = b.y"},
		},
		"a table that a script chooses": {
			inside: fromTable + task("Microsoft.ScriptTask", "S",
				data(`<ScriptProject ReadWriteVariables="User::N,User::Table"/>`)),
			warning: "the type ScriptTask",
		},
		"a disabled container": {inside: task("STOCK:SEQUENCE", "S", disabled+sqlTask("T", copyAToB))},
		"disabled by expression": {inside: task(sql, "T", disabled+expression("Disable", "@Off")+
			sqlData(copyAToB, "", "")), want: copied},
		"an event handler": {
			inside: `<DTS:EventHandlers><DTS:EventHandler DTS:EventName="OnError">` + sqlTask("T", copyAToB) +
				`</DTS:EventHandler></DTS:EventHandlers>`,
			want: copied,
		},
		"loops that share a variable": {inside: files("a*.csv") + files("b*.csv"),
			want: []string{`C:\in\a*.csv > b`, `C:\in\b*.csv > b`}},
		"an expression for a component": {
			inside: task("Microsoft.Pipeline", "F", expression("[a].[OpenRowset]", "@Table")+
				pipeline(source("a", "", "x"), target("b", "a", "a.x>y"))),
			want: []string{"c.x = b.y"},
		},
		"a package of the project": {inside: runs("Child.dtsx"), want: []string{"call Child"}},
		"a package of another":     {inside: runs("Other.dtsx"), warning: `it runs "other"`},
	} {
		t.Run(name, func(t *testing.T) {
			csv := manager("CSV", "FLATFILE", "stale.csv", expression("ConnectionString", "@[User::Table]"))
			snapshot := read(t, testfiles.Write(t, t.TempDir(), map[string]string{
				"P.dtsx": pack(
					"P",
					variable("Table", "c"),
					csv,
					c.inside,
				), "Child.dtsx": pack("C"), "x/Other.dtsx": pack("O"),
			}))
			assert.ElementsMatch(t, c.want, facts(snapshot))
			if c.warning == "" {
				assert.Empty(t, snapshot.Warnings())
			} else {
				assert.Contains(t, strings.Join(snapshot.Warnings(), "\n"), c.warning)
			}
		})
	}
}

func runs(name string) string {
	return task("Microsoft.ExecutePackageTask", "Run", data(`<ExecutePackageTask>
		<UseProjectReference>True</UseProjectReference><PackageName>`+name+`</PackageName></ExecutePackageTask>`))
}

func TestExpressions(t *testing.T) {
	doubling := variable("V0", "xx")
	for i := range 60 {
		doubling += variable(fmt.Sprint("V", i+1), fmt.Sprintf("=@V%d + @V%[1]d", i))
	}
	for text, want := range map[string]string{
		`"a\\b\x0041\"c"`:                                                                   `a\bA"c`,
		`UPPER(@[User::Env]) + "." + LOWER("CSV")`:                                          "PROD.csv",
		`@Env == "prod" && !(1 > 2) ? "live" : "dev"`:                                       "live",
		`@User::Env != "prod" || FALSE ? "a" : "b"`:                                         "b",
		`RIGHT("0" + (DT_STR, 2, 1252)(2 + 3 * 2), 2)`:                                      "08",
		`SUBSTRING(TRIM(" abcd "), 2, LEN(@Env))`:                                           "bcd",
		`REPLACE("x_{env}", "{env}", LEFT(@Env, 1))`:                                        "x_p",
		`"d_" + (DT_WSTR, 4)YEAR(GETDATE()) + RIGHT("0" + @[System::UserName], 2) + ".csv"`: "d_*.csv",
		`"f_" + (DAY(GETDATE()) == 1 ? "a" : "b")`:                                          "f_*",
		`"a" + @Self`:                     "ab*",
		`"a" + (`:                         "saved",
		`"a" + @Nowhere`:                  "saved",
		`@V60`:                            "packages/P: CSV",
		`@[System::UserName] + "\\a.csv"`: `packages/P: CSV *\a.csv`,
		strings.Repeat("(", 100_000):      "saved",
	} {
		csv := manager("CSV", "FLATFILE", "saved", expression("ConnectionString", text))
		reads := flow("F", source("a", "").as("Microsoft.FlatFileSource", "CSV", nil))
		if text == "@V60" {
			reads += doubling
		}
		links := references(
			readPackage(t, pack("P", csv, variable("Env", "prod"), variable("Self", `="b" + @Self`), reads)),
		)
		require.Len(t, links, 1, text)
		assert.Equal(t, want, links[0].From.Last(), text)
	}
}

func TestConnections(t *testing.T) {
	const secret = "hunter2-hunter2"
	parameter := `<DTS:PackageParameters><DTS:PackageParameter DTS:ObjectName="Secret" DTS:Sensitive="True">
		<DTS:Property DTS:Name="ParameterValue">` + secret + `</DTS:Property>
		</DTS:PackageParameter></DTS:PackageParameters>`
	type connection = catalog.Connection
	for _, c := range []struct {
		manager string
		want    connection
		path    string
	}{
		{
			manager("DB", "OLEDB",
				`Data Source=tcp:DB1,1444;Initial Catalog=Shop;Provider=MSOLEDBSQL;User ID=etl;Password=`+secret),
			connection{Technology: "sqlserver", Host: "db1", Port: 1444, Database: "Shop", User: "etl"}, "dbo.t",
		},
		{
			manager("DB", "OLEDB", "Data Source=ORCL;User ID=hr;Provider=OraOLEDB.Oracle.1;Password="+secret),
			connection{Technology: "oracle", Host: "orcl", User: "hr"}, "HR.T",
		},
		{
			manager("DB", "ADO.NET:Npgsql.NpgsqlConnection, Npgsql", "Host=pg;Database=shop;Username=etl;Password="+
				secret),
			connection{Technology: "postgres", Host: "pg", Database: "shop", User: "etl"}, "t",
		},
		{
			manager("DB", "OLEDB", "Data Source=ORCL;Provider=MSDAORA.1;User ID=hr/"+secret+"@orcl"),
			connection{Technology: "oracle", Host: "orcl", User: "hr"}, "HR.T",
		},
		{
			manager("DB", "OLEDB", "Data Source=ORCL;Provider=OraOLEDB.Oracle.1;User ID=etl[hr]"),
			connection{Technology: "oracle", Host: "orcl", User: "etl[hr]"}, "HR.T",
		},
		{manager("DB", "ODBC", "Dsn=Legacy;uid=etl;pwd="+secret), connection{User: "etl"}, "t"},
		{manager("DB", "ODBC", "uid=etl pwd="+secret), connection{}, "t"},
		{
			manager("DB", "OLEDB", "Data Source=old;Provider=SQLOLEDB;", expression("InitialCatalog", `"Shop"`),
				expression("ServerName", `"new"`)),
			connection{Technology: "sqlserver", Host: "new", Database: "Shop"}, "dbo.t",
		},
		{
			manager("DB", "OLEDB", "Data Source=old;Provider=SQLOLEDB;",
				expression("ConnectionString", "@[$Package::Secret]")),
			connection{Technology: "sqlserver"}, "dbo.t",
		},
		{
			manager("DB", "OLEDB", "", expression("ConnectionString",
				`"Data Source=" + @[System::MachineName] + ";Initial Catalog=Shop;Password=" + @[$Package::Secret]`)),
			connection{Technology: "sqlserver", Database: "Shop"}, "dbo.t",
		},
	} {
		snapshot := readPackage(t, pack("P", parameter, c.manager, sqlTask("T", "DELETE FROM t"),
			task("STOCK:SEQUENCE", "Noted", `<DTS:Property DTS:Name="Description">ftp://etl:`+secret+`@files</DTS:Property>`),
			sqlTask("Broken", "CREATE LOGIN x WITH PASSWORD = '"+secret+"'; SELECT ) '"+secret+"'")))
		links := references(snapshot)
		require.Len(t, links, 1)
		c.want.Alias = "DB"
		assert.Equal(t, c.want, links[0].To.Connection)
		assert.Equal(t, c.path, strings.Join(links[0].To.Path, "."))

		var saved strings.Builder
		_, err := snapshot.WriteTo(&saved)
		require.NoError(t, err)
		assert.NotContains(t, fmt.Sprint(saved.String(), snapshot.Warnings()), secret)
	}
}
