package ssis_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/internal/testkit/testfiles"
)

// derive makes the column v from an expression.
func derive(name, from, text string, inputs ...string) part {
	return part{
		class: "Microsoft.DerivedColumn", name: name, in: []port{{name: from, columns: cols(inputs...)}},
		out: []port{{columns: []col{{name: "v", props: props{"Expression": text, "FriendlyExpression": "stale"}}}}},
	}
}

func lookup(manager, connectionType string) part {
	return part{
		class: "Microsoft.Lookup", name: "t", manager: manager,
		props: props{
			"SqlCommand":           "select * from [dbo].[r]",
			"ReferenceMetadataXml": "",
			"ConnectionType":       connectionType,
		},
		in: []port{{name: "a", columns: []col{
			{name: "a.x", props: props{"JoinToReferenceColumn": "k"}},
			{name: "a.y", attributes: overwritten, props: props{"CopyFromReferenceColumn": "w"}},
		}}},
		out: []port{{columns: []col{{name: "v", props: props{"CopyFromReferenceColumn": "v"}}}}, {name: "none"}},
	}
}

func TestTransformations(t *testing.T) {
	// step is a component t that is fed by the table a.
	step := func(class string, properties props, in []col, out ...port) part {
		return part{
			class: "Microsoft." + class,
			name:  "t",
			props: properties,
			in:    []port{{name: "a", columns: in}},
			out:   out,
		}
	}
	made := func(async bool, columns ...col) port { return port{columns: columns, async: async} }
	from := func(name, property, id string, more ...string) col {
		c := col{name: name, props: props{property: "#«" + id + "»"}}
		for pair := range slices.Chunk(more, 2) {
			c.props[pair[0]] = pair[1]
		}
		return c
	}
	b, v := source("b", "", "x", "y"), target("o", "t", "t.v>v")
	vw := target("o", "t", "t.v>v", "t.w>w")
	union := func(class string) part {
		return part{class: class, name: "t", out: []port{made(true, cols("v", "w")...)}, in: []port{
			{
				name: "a",
				columns: []col{
					from("a.x", "OutputColumnLineageID", "t.v"),
					from("a.y", "OutputColumnLineageID", "t.w"),
				},
			},
			{name: "b", columns: []col{from("b.y", "OutputColumnLineageID", "t.v")}},
		}}
	}
	failing := source("b", "", "x")
	failing.out = append(failing.out, port{name: "bad", isError: true, columns: cols("x", "ErrorCode")})
	command := step("OLEDBCommand", props{"SqlCommand": "UPDATE o SET v = ? WHERE k = ?", "DefaultCodePage": "1252"},
		cols("a.x>Param_1", "a.y>Param_0"), port{})
	command.manager = "DB"
	scd := step("SCD", props{"SqlCommand": "SELECT k FROM dim", "CurrentRowWhere": ""}, cols("a.x>k"), port{})
	scd.manager = "DB"

	for name, c := range map[string]struct {
		parts []part
		want  []string
	}{
		"derived column": {
			[]part{derive("t", "a", `[ISNULL](#«a.x») ? "#1 y" : #«a.z»`, "a.x", "a.y", "a.z"), v},
			[]string{"a.x > o.v", "a.z > o.v"},
		},
		"derived copy": {[]part{derive("t", "a", "(#«a.x»)", "a.x"), v}, []string{"a.x = o.v"}},
		"derived by names": {[]part{derive("t", "a", "(DT_I4)[x] + Y", "a.x", "a.y"), v},
			[]string{"a.x > o.v", "a.y > o.v"}},
		"derived constant": {[]part{derive("t", "a", "@[User::x]", "a.x"), v}, []string{"a > o"}},
		"a replaced column changes only downstream, and not in error rows": {
			[]part{
				step("Multicast", nil, nil, port{name: "left"}, port{name: "right"}),
				{class: "Microsoft.DerivedColumn", name: "d", out: []port{{}, {name: "bad", isError: true}},
					in: []port{{
						name: "left", columns: []col{from("a.x", "Expression", "a.y", "FriendlyExpression",
							"y").with(overwritten)},
					}}},
				target("o", "d", "a.x>v"), target("p", "right", "a.x>v"), target("q", "bad", "a.x>v"),
			},
			[]string{"a.y = o.v", "a.x = p.v", "a.x = q.v"},
		},
		"data conversion": {
			[]part{step("DataConvert", nil, cols("a.x"),
				made(false, from("v", "SourceInputColumnLineageID", "a.x", "FastParse", ""))), v},
			[]string{"a.x > o.v"},
		},
		"copy column": {
			[]part{step("CopyMap", nil, cols("a.x"), made(false, from("v", "copyColumnId", "a.x"))), v},
			[]string{"a.x = o.v"},
		},
		"character map": {
			[]part{
				step("CharacterMap", nil, []col{{name: "a.x"}, {name: "a.y", attributes: overwritten}},
					made(false, from("v", "InputColumnLineageId", "a.x", "MapFlags", "512"))),
				target("o", "t", "t.v>v", "a.y>w", "a.x>u"),
			},
			[]string{"a.x > o.v", "a.y > o.w", "a.x = o.u"},
		},
		"lookup": {
			[]part{lookup("DB", "0"), target("o", "t", "t.v>v", "a.y>w"), target("p", "none", "a.y>w")},
			[]string{"r.v = o.v", "r.w = o.w", "a.x ? o", "r.k ? o", "a.y = p.w", "a.x ? p", "r.k ? p"},
		},
		"conditional split": {
			[]part{
				step("ConditionalSplit", nil, cols("a.x", "a.y"),
					port{name: "rest", props: props{"IsDefaultOut": "true"}},
					port{name: "second", props: props{"Expression": "#«a.y» > 1", "EvaluationOrder": "1"}},
					port{name: "first", props: props{"Expression": "#«a.x» > 1", "EvaluationOrder": "0"}}),
				target("o", "first"), target("p", "second"), target("q", "rest"),
			},
			[]string{"a.x ? o", "a.x ? p", "a.y ? p", "a.x ? q", "a.y ? q"},
		},
		"union all": {[]part{b, union("Microsoft.UnionAll"), vw}, []string{"a.x > o.v", "b.y > o.v", "a.y > o.w"}},
		"merge":     {[]part{b, union("Microsoft.Merge"), vw}, []string{"a.x > o.v", "b.y > o.v", "a.y > o.w"}},
		"merge by mapped columns": {
			[]part{b, {class: "Microsoft.Merge", name: "t", out: []port{made(true, cols("v")...)}, in: []port{
				{name: "a", columns: []col{{name: "a.x", attributes: `mappedColumnId="«t.v»"`}}},
				{name: "b", columns: []col{{name: "b.y", attributes: `mappedColumnId="«t.v»"`}}},
			}}, v},
			[]string{"a.x > o.v", "b.y > o.v"},
		},
		"merge join": {
			[]part{b, {
				class: "Microsoft.MergeJoin", name: "t", props: props{"NumKeyColumns": "1"},
				in: []port{
					{name: "a", columns: []col{{name: "a.x", attributes: `cachedSortKeyPosition="-1"`},
						{name: "a.y", attributes: `cachedSortKeyPosition="2"`}}},
					{name: "b", columns: []col{{name: "b.x", attributes: `cachedSortKeyPosition="-1"`}, {name: "b.y"}}},
				},
				out: []port{made(true, from("v", "InputColumnID", "t.in0.a.y"),
					from("w", "InputColumnID", "t.in1.b.y"))},
			}, vw},
			[]string{"a.y = o.v", "b.y = o.w", "a.x ? o", "b.x ? o"},
		},
		"sort": {
			[]part{step("Sort", props{"EliminateDuplicates": "false"},
				[]col{{name: "a.x", props: props{"NewSortKeyPosition": "0"}},
					{name: "a.y", props: props{"NewSortKeyPosition": "-1"}}},
				made(true, from("v", "SortColumnId", "a.x"))), v},
			[]string{"a.x = o.v", "a.y ? o"},
		},
		"aggregate": {
			[]part{step("Aggregate", props{"AutoExtendFactor": "25"}, cols("a.x", "a.y"), made(true,
				from("v", "AggregationColumnId", "a.x", "AggregationType", "0"),
				from("w", "AggregationColumnId", "a.y", "AggregationType", "4"),
				col{name: "n", props: props{"AggregationColumnId": "0", "AggregationType": "2"}},
			)), target("o", "t", "t.v>v", "t.w>w", "t.n>n")},
			[]string{"a.x = o.v", "a.y > o.w", "a.x ? o"},
		},
		"pivot": {
			[]part{step("Pivot", nil,
				[]col{{name: "a.x", props: props{"PivotUsage": "1"}}, {name: "a.y", props: props{"PivotUsage": "2"}},
					{name: "a.z", props: props{"PivotUsage": "3"}}},
				made(true, from("v", "SourceColumn", "a.x"),
					from("w", "SourceColumn", "a.z", "PivotKeyValue", "2020"))), vw},
			[]string{"a.x = o.v", "a.z > o.w", "a.x ? o", "a.y ? o"},
		},
		"unpivot": {
			[]part{step("UnPivot", nil,
				[]col{from("a.x", "DestinationColumn", "t.v"), from("a.y", "DestinationColumn", "t.w"),
					from("a.z", "DestinationColumn", "t.w")},
				made(true, cols("v", "w", "key")...)), target("o", "t", "t.v>v", "t.w>w", "t.key>key")},
			[]string{"a.x = o.v", "a.y > o.w", "a.z > o.w"},
		},
		"row count": {
			[]part{step("RowCount", props{"VariableName": "User::n"}, nil, port{}), target("o", "t", "a.x>v")},
			[]string{"a.x = o.v"},
		},
		"command":                   {[]part{command}, []string{"a.y > o.v", "a.x ? o"}},
		"slowly changing dimension": {[]part{scd, target("dim", "t", "a.y>v")}, []string{"a.y = dim.v", "a.x ? dim"}},
		"errors of a source": {[]part{failing, target("o", "bad", "bad.x>v", "bad.ErrorCode>code")},
			[]string{"b.x = o.v"}},
		"a query": {
			[]part{source("t", "SELECT x + 1 AS v, y w FROM b WHERE z > ?", "v", "w"), vw},
			[]string{"b.x > o.v", "b.y = o.w", "b.z ? o"},
		},
		"a destination given as a query": {
			[]part{target("t", "a", "a.x>v").as("Microsoft.OLEDBDestination", "DB",
				props{"AccessMode": "2", "OpenRowset": "", "SqlCommand": "SELECT w AS v FROM o"})},
			[]string{"a.x = o.w"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			tasks := flow("Flow", append(c.parts, source("a", "", "x", "y", "z"))...)
			for _, text := range []string{pack("P", tasks), oldPack("P", tasks)} {
				snapshot := readPackage(t, text)
				assert.ElementsMatch(t, c.want, facts(snapshot))
				assert.Empty(t, snapshot.Warnings())
			}
		})
	}
}

func (c col) with(attributes string) col {
	c.attributes = attributes
	return c
}

func TestSourcesAndDestinations(t *testing.T) {
	const host = "Microsoft.ManagedComponentHost"
	managed := func(class string, properties props) props {
		properties["UserComponentTypeName"] = "Microsoft.SqlServer.Dts.Pipeline." + class +
			", Microsoft.SqlServer, Version=11.0.0.0"
		return properties
	}
	in, out := source("a", "", "x"), target("o", "a", "a.x>v")
	for want, parts := range map[string][2]part{
		"t.x = u.v": {
			in.as(host, "DB", managed("DataReaderSourceAdapter",
				props{"AccessMode": "0", "TableOrViewName": `"dbo"."t"`})),
			out.as(host, "DB", managed("ADONETDestination", props{"TableOrViewName": `"dbo"."u"`})),
		},
		"t.y = u.v": {
			in.as("Microsoft.SSISODBCSrc", "DSN",
				props{"AccessMode": "1", "TableName": "stale", "SqlCommand": "SELECT y x FROM `s`.`t`"}),
			out.as("Microsoft.SSISODBCDst", "DSN", props{"TableName": `"u"`}),
		},
		`C:\in.csv.x = u.v`: {
			in.as("Microsoft.FlatFileSource", "CSV", nil),
			out.as("DTSAdapter.SQLServerDestination.3", "DB", props{"BulkInsertTableName": "[u]"}),
		},
		"Sheet 1$.x = Out$.v": {
			in.as("Microsoft.ExcelSource", "Book", props{"AccessMode": "0", "OpenRowset": "'Sheet 1$'"}),
			out.as("Microsoft.ExcelDestination", "Book", props{"AccessMode": "0", "OpenRowset": "Out$"}),
		},
		`Sheet1$.y = C:\stage.raw.v`: {
			in.as("Microsoft.ExcelSource", "Book",
				props{"AccessMode": "2", "SqlCommand": "SELECT y AS x FROM [Sheet1$]"}),
			out.as("Microsoft.RawDestination", "", props{"AccessMode": "1", "FileNameVariable": "User::Raw"}),
		},
		"a.x = Orders.v": {
			in.as(host, "", managed("XmlSourceAdapter", props{"XMLData": `C:\in.xml`})),
			out.as("Microsoft.OLEDBDestination", "DB", props{"AccessMode": "4", "OpenRowsetVariable": "User::Table"}),
		},
		"Sales Data.x = My Table.v": {
			in.as("Microsoft.OLEDBSource", "DB", props{"OpenRowset": "Sales Data"}),
			out.as("Microsoft.SSISODBCDst", "DSN", props{"TableName": "`s`.`My Table`"}),
		},
		"Orders.y = o.v": {in.as("Microsoft.OLEDBSource", "DB",
			props{"AccessMode": "3", "SqlCommandVariable": "User::SQL"}), out},
	} {
		snapshot := readPackage(t, pack(
			"P",
			flow("Flow", parts[:]...),
			manager("DSN", "ODBC", "Dsn=Legacy;"),
			manager("CSV", "FLATFILE", `C:\in.csv`),
			manager(
				"Book",
				"EXCEL",
				`Provider=Microsoft.ACE.OLEDB.12.0;Data Source=C:\b.xlsx;Extended Properties="Excel 12.0;HDR=YES";`,
			),
			variable(
				"Raw",
				`C:\stage.raw`,
			),
			variable("Table", "dbo.Orders"),
			variable("SQL", `="SELECT y x FROM " + @Table`),
		))
		assert.Equal(t, []string{want}, facts(snapshot))
		assert.Empty(t, snapshot.Warnings(), want)
	}
}

func TestACacheCarriesColumnsToALookup(t *testing.T) {
	fill := flow(
		"Fill",
		source("b", "", "x", "y"),
		part{class: "Microsoft.Cache", name: "c", manager: "Cache", in: []port{{
			name: "b", columns: []col{{name: "b.x", props: props{"CacheColumnName": "k"}},
				{name: "b.y", props: props{"CacheColumnName": "v"}}},
		}}},
	)
	use := flow("Use", source("a", "", "x", "y"), lookup("Cache", "1"), target("o", "t", "t.v>v"))
	cache := manager("Cache", "CACHE", "")
	assert.ElementsMatch(
		t,
		[]string{"b.y = o.v", "b.x ? o", "a.x ? o"},
		facts(readPackage(t, pack("P", cache, use, fill))),
	)

	apart := testfiles.Write(
		t,
		t.TempDir(),
		map[string]string{"Cache.conmgr": cache, "A.dtsx": pack("A", use), "B.dtsx": pack("B", fill)},
	)
	const file = "packages: Cache"
	assert.ElementsMatch(t,
		[]string{"b.x = " + file + ".k", "b.y = " + file + ".v", file + ".v = o.v", file + ".k ? o", "a.x ? o"},
		facts(read(t, apart)))
}

func TestWhatIsNotUnderstoodGivesAWarningAndNoEdge(t *testing.T) {
	// It has the properties of a derived column, which prove nothing.
	script := derive("t", "a", "#«a.x»", "a.x")
	script.in[0].columns = append(script.in[0].columns, col{name: "a.y", attributes: overwritten})
	for class, properties := range map[string]props{
		"Microsoft.ManagedComponentHost":           {"UserComponentTypeName": "Microsoft.ScriptComponentHost"},
		"Acme.DerivedColumn":                       nil,
		`{AC4E}" contactInfo="Derived Column;Acme`: nil,
	} {
		parts := []part{
			source("a", "", "x", "y"),
			script.as(class, "", properties),
			target("o", "t", "a.x>x", "a.y>y", "t.v>v"),
		}
		snapshot := readPackage(t, pack("P", flow("Flow", parts...)))
		assert.Equal(t, []string{"a.x = o.x"}, facts(snapshot))
		require.Len(t, snapshot.Warnings(), 1)
		assert.Regexp(t, `^P.dtsx:1: t: a component of the type \S+ is not understood`, snapshot.Warnings()[0])
	}

	script.out[0].async = true
	parts := []part{source("a", "", "x", "y"), script.as("Acme.Hash", "", nil), target("o", "t", "t.v>v")}
	assert.Empty(t, facts(readPackage(t, pack("P", flow("Flow", parts...)))))
}

func TestPathsInACircleAreReported(t *testing.T) {
	snapshot := readPackage(
		t,
		pack("P", flow("Flow", derive("s", "t", "1"), derive("t", "s", "1"), target("o", "t", "t.v>v"))),
	)
	assert.Equal(
		t,
		[]string{"P.dtsx:1: Flow: some of its paths run in a circle or come from nowhere"},
		snapshot.Warnings(),
	)
}

func TestABareColumnIsPlacedByWhatAnotherPackageSaved(t *testing.T) {
	joined := flow("Flow", source("t", "SELECT y FROM a JOIN b ON a.x = b.x", "y"), target("o", "t", "t.y>v"))
	dir := testfiles.Write(t, t.TempDir(), map[string]string{"A.dtsx": pack("A", joined)})
	alone := read(t, dir)
	assert.ElementsMatch(t, []string{"a.x ? o", "b.x ? o"}, facts(alone))
	assert.Equal(t, []string{"A.dtsx:1: t: the SQL does not say which table the column y comes from"}, alone.Warnings())

	both := read(t, testfiles.Write(t, dir, map[string]string{"B.dtsx": pack("B", flow("Flow", source("b", "", "x", "y")))}))
	assert.ElementsMatch(t, []string{"a.x ? o", "b.x ? o", "b.y = o.v"}, facts(both))
	assert.Empty(t, both.Warnings())
}

// Random chains of replacements are held against a plain simulation, with the components saved in any order.
func TestAColumnHasTheSourcesThatARunWouldGiveIt(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		names := []string{"x", "y", "z"}
		sources := map[string][]string{"x": {"x"}, "y": {"y"}, "z": {"z"}}
		parts, last := []part{source("a", "", names...)}, "a"
		for i := range rapid.IntRange(0, 6).Draw(r, "steps") {
			column := rapid.SampledFrom(names)
			into, left, right := column.Draw(r, "into"), column.Draw(r, "left"), column.Draw(r, "right")
			replace := col{
				name:       "a." + into,
				attributes: overwritten,
				props:      props{"Expression": "#«a." + left + "» + #«a." + right + "»"},
			}
			next := part{
				class: "Microsoft.DerivedColumn",
				name:  fmt.Sprint("d", i),
				in:    []port{{name: last, columns: []col{replace}}},
				out:   []port{{}},
			}
			parts, last, sources[into] = append(parts, next), next.name, slices.Concat(sources[left], sources[right])
		}
		var want []string
		for _, name := range slices.Compact(slices.Sorted(slices.Values(sources["x"]))) {
			want = append(want, "a."+name+map[bool]string{true: " = ", false: " > "}[len(sources["x"]) == 1]+"o.v")
		}
		parts = rapid.Permutation(append(parts, target("o", last, "a.x>v"))).Draw(r, "order")
		assert.ElementsMatch(
			r,
			want,
			facts(read(t, testfiles.Write(t, dir, map[string]string{"P.dtsx": pack("P", flow("Flow", parts...))}))),
		)
	})
}
