package oracle_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/connector/oracle"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/oracle"
	"github.com/stocktake/stocktake/scope"
)

func described(fields []catalog.Field) (lines []string) {
	for _, field := range fields {
		values := try.Said(field.Attributes)
		delete(values, "position")
		delete(values, "nullable")
		lines = append(lines, field.Name+" "+strings.TrimPrefix(fmt.Sprint(values), "map"))
		for _, nested := range described(field.Fields) {
			lines = append(lines, field.Name+"."+nested)
		}
	}
	return lines
}

func TestEveryReleaseGivesTheSameCatalogue(t *testing.T) {
	for _, version := range []string{"11.2.0.4.0", "12.1.0.2.0", "23.0.0.0.0"} {
		t.Run(version, func(t *testing.T) {
			_, c := sales(t, version)
			s := read(t, c)
			assert.Empty(t, s.Warnings())
			assert.Equal(t, []string{"HR", "MART", "PUBLIC"}, children(s))
			assert.Equal(t, []string{"AUDIT_LOG", "AUDIT_LOG()", "DEPT", "EMP", "TOP_PAY"}, children(s, "HR"))
			assert.Equal(t, []string{"STAFF", "TOP_PAY"}, children(s, "PUBLIC"))

			emp := try.Item(t, s, "HR", "EMP")
			assert.Equal(t, map[string]string{
				"description": "Everyone on the payroll", "primary_key": "ID", "unique_keys": "(NAME, DEPT_ID)",
				"checks":    `PAID: CHECK (pay >= 0 or "NAME" IS NOT NULL)`,
				"indexes":   "EMP_NAME: INDEX (UPPER(\"NAME\"), PAY)\nEMP_PK: PRIMARY KEY (ID)\nEMP_UK: UNIQUE (NAME, DEPT_ID)",
				"row_count": "107", "size_bytes": "7490",
			}, try.Said(emp.Attributes))
			assert.Equal(t, []string{
				"ID [type:NUMBER(6)]", "NAME [description:As in the passport type:VARCHAR2(30 CHAR)]",
				"PAY [default:0 type:NUMBER(8,2)]",
				`YEARLY [generated:virtual generated_as:"PAY"*12 type:NUMBER]`, "DEPT_ID [type:NUMBER(*,0)]",
			}, described(emp.Fields))
			assert.Equal(t, "false", emp.Fields[0].Attributes.Get("nullable"))
			assert.Equal(t, scope.Complete, emp.FieldsListed)
			assert.Equal(t, []string{". references HR.DEPT DEPT_ID>ID"}, links(t, s, "HR", "EMP"))
			assert.Equal(t, []string{
				"ID [type:NUMBER(4)]", "SITES [type:HR.ADDRESSES]", "SITES.STREET [type:VARCHAR2(40)]", "SITES.AT [type:HR.POINT]",
				"SITES.AT.X [type:NUMBER]", "SITES.AT.Y [type:NUMBER]",
			}, described(try.Item(t, s, "HR", "DEPT").Fields))

			view := try.Item(t, s, "MART", "BY_DEPT")
			assert.Equal(t, catalog.KindView, view.Kind)
			assert.Equal(t, map[string]string{
				"table_type": "materialized", "definition": "SELECT dept_id, SUM(pay) total FROM hr.emp GROUP BY dept_id",
			}, try.Said(view.Attributes))
		})
	}
}

func TestInvisibleIdentityAndUnusedColumns(t *testing.T) {
	d, c := empty(t, "19.0.0.0.0")
	d.Table("HR.T", col{Name: "SECRET", Invisible: true}, col{Name: "ID", Default: `"HR"."ISEQ$$_70123".nextval`},
		col{Name: "SYS_C00003_24030109:30:00$", Internal: true}, col{Name: "DOC", Type: "PUBLIC.XMLTYPE", Virtual: true},
		col{Name: "SHAPE", Type: "MDSYS.SDO_GEOMETRY"}, col{Name: "mixed Case", Type: "NVARCHAR2", Length: 9, Chars: true})
	d.Insert(
		"dba_tab_identity_cols",
		"owner, table_name, column_name, generation_type",
		[]any{"HR", "T", "ID", "BY DEFAULT"},
	)
	d.Table("HR.COPY", numbers("A", "B", "C", "D")...)
	d.Code("HR.P", "PROCEDURE", "PROCEDURE p IS BEGIN INSERT INTO copy SELECT * FROM t; END;")
	s := read(t, c)
	assert.Equal(t, []string{
		"ID [generated:by default as identity type:NUMBER]", "DOC [type:XMLTYPE]", "SHAPE [type:MDSYS.SDO_GEOMETRY]",
		"mixed Case [type:NVARCHAR2(9)]", "SECRET [invisible:true type:NUMBER]",
	}, described(try.Item(t, s, "HR", "T").Fields))
	assert.Contains(t, links(t, s, "HR", "P"), "HR.T flows HR.COPY ID>A DOC>B SHAPE>C mixed Case>D")
}

func TestWhatOracleMakesForItselfIsLeftOut(t *testing.T) {
	d, c := empty(t, "19.0.0.0.0")
	for _, name := range []string{
		"BIN$x5PqEuBGQZ3gU9kFAArZ5w==$0", "MLOG$_T", "RUPD$_T", "AQ$_Q_S", "SYS_FBA_HIST_7", "MDRT_1A2$",
		"DR$X$I", "SITES_STORE",
		"SYS_IOT_OVER_7", "IOT", "BIN$MINE", "MDRT_MINE", "SALES", "FEED", "SCRATCH",
	} {
		d.Table("HR."+name, numbers("A")...)
	}
	d.Exec(`UPDATE dba_objects SET secondary = 'Y' WHERE object_name = 'DR$X$I';
		UPDATE dba_all_tables SET nested = 'YES' WHERE table_name = 'SITES_STORE';
		UPDATE dba_all_tables SET iot_type = 'IOT_OVERFLOW' WHERE table_name = 'SYS_IOT_OVER_7';
		UPDATE dba_all_tables SET iot_type = 'IOT' WHERE table_name = 'IOT';
		UPDATE dba_all_tables SET partitioned = 'YES' WHERE table_name = 'SALES';
		UPDATE dba_all_tables SET "temporary" = 'Y' WHERE table_name = 'SCRATCH';
		INSERT INTO dba_tab_partitions VALUES ('HR', 'SALES', 'Q1'), ('HR', 'SALES', 'Q2');
		INSERT INTO dba_external_tables VALUES ('HR', 'FEED')`)
	d.Object("HR.SALES", "TABLE PARTITION")
	d.Key("HR.SALES", "SYS_C009", "U", "SYS_NC0000400005$")
	d.Index("HR.SALES", "SYS_AI_7x", "NORMAL", "NONUNIQUE", "A")
	d.Index("HR.FEED", "BY_A", "NORMAL", "UNIQUE", "A")
	s := read(t, c)
	assert.Equal(t, []string{"BIN$MINE", "FEED", "IOT", "MDRT_MINE", "SALES", "SCRATCH"}, children(s, "HR"))
	for name, want := range map[string]map[string]string{
		"SALES": {"table_type": "partitioned", "partitions": "2"}, "IOT": {"table_type": "index-organized"},
		"FEED":    {"table_type": "external", "unique_keys": "(A)", "indexes": "BY_A: UNIQUE INDEX (A)"},
		"SCRATCH": {"table_type": "temporary"},
	} {
		assert.Equal(t, want, try.Said(try.Item(t, s, "HR", name).Attributes), name)
	}
}

func TestTypesThatHoldThemselvesOrMultiplyComeToAnEnd(t *testing.T) {
	d, c := empty(t, "19.0.0.0.0")
	d.Type("HR.NODE", col{Name: "NEXT", Type: "HR.NODE"})
	d.Table("HR.LIST", col{Name: "HEAD", Type: "HR.NODE"})
	d.Type("HR.T0", numbers("A")...)
	for i := range 30 {
		inner := fmt.Sprint("HR.T", i)
		d.Type(fmt.Sprint("HR.T", i+1), col{Name: "L", Type: inner}, col{Name: "R", Type: inner})
	}
	d.Table("HR.TREE", col{Name: "ROOT", Type: "HR.T30"})
	s := read(t, c)
	assert.Len(t, described(try.Item(t, s, "HR", "LIST").Fields), 2)
	assert.Equal(t, scope.Unlisted, try.Item(t, s, "HR", "TREE").FieldsListed)
	assert.Contains(t, fmt.Sprint(s.Warnings()), "HR.TREE has more than")
}

func TestAViewThatDoesNotCompileKeepsWhatIsStored(t *testing.T) {
	d, c := empty(t, "19.0.0.0.0")
	d.View("HR.FORCED", "SELECT a FROM gone")
	d.View("HR.BROKEN", "SELECT a FROM gone", col{Name: "A", Type: "UNDEFINED"})
	d.Exec("UPDATE dba_objects SET status = 'INVALID'")
	s := read(t, c)
	assert.Equal(t, scope.Unlisted, try.Item(t, s, "HR", "FORCED").FieldsListed)
	assert.Equal(t, []string{"A []"}, described(try.Item(t, s, "HR", "BROKEN").Fields))
}

func TestATableThatIsRenamedMeanwhileIsNotJudged(t *testing.T) {
	d, c := sales(t, "19.0.0.0.0")
	d.Before = func(statement string) error {
		if strings.Contains(statement, "internal_column_id") {
			d.Exec("UPDATE dba_tab_cols SET table_name = 'UNIT' WHERE table_name = 'DEPT'")
		}
		return nil
	}
	gaps := try.Read(t, c, url).Coverage().Gaps()
	require.Len(t, gaps, 1)
	assert.Equal(t, scope.Place{"HR", "DEPT"}, gaps[0].Place)
}

func TestWithoutTheDBAViewsOnlyTheLoginsOwnSchemaIsComplete(t *testing.T) {
	d, c := sales(t, "19.0.0.0.0")
	d.CatalogRole, d.User = false, "MART"
	d.Grant("HR.EMP")
	s := read(t, c)
	assert.Contains(t, fmt.Sprint(s.Warnings()), "grant it SELECT_CATALOG_ROLE")
	assert.Equal(t, []string{"EMP"}, children(s, "HR"))
	emp, payroll := try.Item(t, s, "HR", "EMP"), try.Item(t, s, "MART", "PAYROLL")
	assert.Equal(t, scope.Visible, emp.FieldsListed)
	assert.False(t, emp.ReferencesListed, "its foreign key leads to a hidden table")
	assert.Equal(t, scope.Complete, payroll.FieldsListed)
	assert.True(t, payroll.ReferencesListed)
	assert.Equal(t, []string{"HR.EMP flows . NAME>WHO PAY>AMOUNT"}, links(t, s, "MART", "PAYROLL"))
}

func TestAHiddenTableIsLinkedOnlyIfItsSchemaIsNamed(t *testing.T) {
	d, c := sales(t, "19.0.0.0.0")
	d.CatalogRole = false
	d.Table("MART.STAFF", numbers("ID")...)
	d.View("MART.OWN", "SELECT s.id FROM staff s, hr.dept", numbers("ID")...)
	d.Grant("MART.OWN", "MART.LOADS", "HR.EMP")
	s := read(t, c)
	assert.Equal(t, []string{"HR.DEPT flows ."}, links(t, s, "MART", "OWN"))
	assert.False(t, try.Item(t, s, "MART", "OWN").ReferencesListed)
	assert.Contains(
		t,
		fmt.Sprint(s.Warnings()),
		"MART.LOADS may not be whole, so no link there was retired: the login may not see its code",
	)
}

// estate has tables of ten columns and a key, and a view and a procedure for every tenth.
func estate(t testing.TB, tables int) (*fake.Database, oracle.Connector) {
	d, c := empty(t, "19.0.0.0.0")
	d.Exec("CREATE INDEX sys.by_constraint ON dba_cons_columns (owner, constraint_name)")
	for i := range tables {
		name := fmt.Sprint("HR.T", i)
		d.Table(
			name,
			append(numbers("A", "B", "C", "D", "E", "F", "G", "H", "I"), col{Name: "J", Default: "0", Comment: "j"})...)
		d.Key(name, fmt.Sprint("K", i), "P", "A")
		if i%10 == 1 {
			d.View(fmt.Sprint("HR.V", i), "SELECT a, b FROM "+name, numbers("A", "B")...)
			d.Code(fmt.Sprint("HR.P", i), "PROCEDURE", "PROCEDURE p IS BEGIN\nINSERT INTO t0 SELECT * FROM "+name+";\nEND;")
		}
	}
	return d, c
}

func TestTenThousandTablesTakeAsManyQueriesAsTen(t *testing.T) {
	for _, tables := range []int{10, 10_000} {
		d, c := estate(t, tables)
		assert.Len(t, children(read(t, c), "HR"), tables*12/10)
		queries := len(d.Statements())
		assert.Equal(t, 25, queries, "docs/connectors/oracle.md gives this number")
	}
}

func TestANarrowFilterIsPassedToTheServer(t *testing.T) {
	d, c := estate(t, 20)
	most := 0
	d.Keep = func(statement string, rows int) int {
		if strings.Contains(statement, "tab_cols") {
			most = max(most, rows)
		}
		return rows
	}
	assert.Equal(t, []string{"HR.T1 flows . A>A B>B"}, links(t, read(t, c, "HR.V1"), "HR", "V1"))
	assert.Equal(t, 10, most)
}

func BenchmarkRead(b *testing.B) {
	_, c := estate(b, 10_000)
	config := try.Parse(b, c, url)
	for b.Loop() {
		_, err := connector.Capture(b.Context(), c, config, scope.Filter{})
		require.NoError(b, err)
	}
}
