package sqlparse_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/lineage/sqlparse"
)

// describe writes out an object, a column or a key to a line.
func describe(o *sqlparse.Object) []string {
	lines := []string{strings.TrimSpace(fmt.Sprint(o.Kind, " ", o.Name, " ", o.Comment))}
	for _, c := range o.Columns {
		line := c.Name.Text + " " + c.Type
		if c.NotNull {
			line += " !"
		}
		for _, part := range [][2]string{{" =", c.Default}, {" as ", c.Generated}, {" -- ", c.Comment}} {
			if part[1] != "" {
				line += part[0] + part[1]
			}
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	for _, k := range o.Constraints {
		line := fmt.Sprintf("%s %s%v", k.Kind, k.Name, k.Columns)
		if k.Kind == sqlparse.ConstraintForeignKey {
			line += fmt.Sprintf(" > %s%v", k.References, k.ReferencedColumns)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestDDL(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ dialect, sql, want string }{
		{
			"postgres", `CREATE TABLE s.t (id bigint PRIMARY KEY, at timestamp(3) with time zone DEFAULT now() NOT NULL,
				tags character varying(9)[] DEFAULT '{}'::text[], u int CONSTRAINT f REFERENCES s.u ON DELETE SET DEFAULT,
				g int GENERATED ALWAYS AS (id * 2) STORED, UNIQUE (u, at), CHECK (id > 0));
			COMMENT ON TABLE s.t IS 'It''s'; COMMENT ON COLUMN s.t.id IS 'Key'`,
			"table s.t It's|id bigint ! -- Key|at timestamp(3) with time zone ! =now()|tags character varying(9)[] ='{}'::text[]|u int|" +
				"g int as (id * 2)|primary key [id]|foreign key f[u] > s.u[]|unique [u at]|check []",
		},
		{
			"postgres", `CREATE TABLE t (p int, q int UNIQUE, r int); ALTER TABLE ONLY t ADD CONSTRAINT k PRIMARY KEY (p), DROP q, ADD s text;
			ALTER TABLE t RENAME p TO id; ALTER TABLE t ALTER r TYPE bigint USING r::bigint, ALTER r SET DEFAULT 1, ALTER s SET NOT NULL;
			ALTER TABLE t RENAME TO u; ALTER TABLE u SET SCHEMA s`,
			"table s.u|id int !|r bigint =1|s text !|primary key k[id]",
		},
		{
			"mysql", "CREATE TABLE t (id int unsigned NOT NULL AUTO_INCREMENT COMMENT 'Key', e enum('a','b') CHARACTER SET utf8 DEFAULT NULL," +
				"at timestamp DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP, PRIMARY KEY (id), KEY i (e), UNIQUE KEY u (e(1))) ENGINE=InnoDB COMMENT='T';" +
				"ALTER TABLE t CHANGE e f char(1) FIRST, DROP PRIMARY KEY",
			"table t T|f char(1)|id int unsigned ! -- Key|at timestamp =CURRENT_TIMESTAMP|index i[f]|unique u[f]",
		},
		{
			"tsql", `CREATE TABLE [dbo].[t] ([id] [int] IDENTITY(1,1) NOT NULL, n nvarchar(max) NULL, old int)
			GO
			ALTER TABLE dbo.t ADD CONSTRAINT d DEFAULT (N'') FOR n
			ALTER TABLE dbo.t ADD p int, q int
			ALTER TABLE dbo.t DROP COLUMN old, q
			ALTER TABLE dbo.t ALTER COLUMN p bigint NOT NULL
			EXEC sp_rename 'dbo.t.n', 'name', 'COLUMN'
			EXEC sys.sp_addextendedproperty @name = N'MS_Description', @value = N'Key', @level0type = N'SCHEMA', @level0name = N'dbo',
				@level1type = N'TABLE', @level1name = N't', @level2type = N'COLUMN', @level2name = N'id'`,
			"table dbo.t|id [int] ! -- Key|name nvarchar(max) =(N'')|p bigint !|default d[name]",
		},
		{
			"oracle", `CREATE TABLE t (id NUMBER(9), n VARCHAR2(3 CHAR)); ALTER TABLE t ADD (d DATE DEFAULT SYSDATE, e INT);
			ALTER TABLE t MODIFY (n NOT NULL); ALTER TABLE t DROP (e); ALTER TABLE t ADD CONSTRAINT f FOREIGN KEY (id) REFERENCES u (k) ENABLE`,
			"table t|id NUMBER(9)|n VARCHAR2(3 CHAR) !|d DATE =SYSDATE|foreign key f[id] > u[k]",
		},
		{
			"hive", "CREATE EXTERNAL TABLE t (s STRUCT<a: INT, b: STRING> COMMENT 'S') COMMENT 'T' PARTITIONED BY (d STRING) LOCATION '/p'",
			"table t T|s STRUCT<a: INT, b: STRING> -- S|d STRING",
		},
		{"sqlite", "CREATE TABLE t (p, key TEXT DEFAULT -1, comment)", "table t|p|key TEXT =-1|comment"},
		{"generic", "CREATE TABLE t (LIKE a, k int)", "table t|id|x|k int"},
		{"postgres", "CREATE MATERIALIZED VIEW v (p) AS SELECT id, count(*), x::text FROM a", "materialized view v|p|count|x"},
	} {
		script := analyze(t, c.dialect, c.sql)
		require.Empty(t, problems(script), c.sql)
		d, err := sqlparse.ParseDialect(c.dialect)
		require.NoError(t, err)
		object := script.Statements[0].Object
		for _, s := range script.Statements {
			for _, change := range s.Changes {
				assert.Equal(t, d.Key(object.Name), d.Key(change.Object), s.Text)
				object.Apply(d, change)
			}
		}
		assert.Equal(t, strings.Split(c.want, "|"), describe(object), c.sql)
	}
}

func TestViewDefinition(t *testing.T) {
	t.Parallel()
	s := lastStatement(analyze(t, "postgres", "CREATE VIEW v AS\n  SELECT x -- why\n  FROM a\nWITH CHECK OPTION;"))
	assert.Equal(t, "SELECT x -- why\n  FROM a", s.Object.Definition)

	s = lastStatement(analyze(t, "postgres", "CREATE VIEW v AS SELECT x FROM FROM a;"))
	assert.True(t, s.Partial())
	assert.Equal(t, []string{"view v"}, describe(s.Object), "a view that cannot be read still exists")
	assert.Equal(t, "SELECT x FROM FROM a", s.Object.Definition)
}

func TestRoutineObjects(t *testing.T) {
	t.Parallel()
	script := analyze(t, "oracle", `
		CREATE PACKAGE BODY s.k AS FUNCTION f (n NUMBER) RETURN NUMBER IS BEGIN DELETE FROM a; RETURN n; END; END;
		/
		CREATE TRIGGER g AFTER DELETE ON b BEGIN NULL; END;
		/
		DROP PROCEDURE p`)
	require.Len(t, script.Statements, 3)
	pkg, trigger := script.Statements[0].Object, script.Statements[1].Object
	assert.Equal(t, []string{"package s.k"}, describe(pkg))
	assert.Equal(t, []string{"function f"}, describe(pkg.Body[0].Object))
	assert.Equal(t, "n NUMBER", pkg.Body[0].Object.Parameters)
	assert.Equal(t, "DELETE FROM a", pkg.Body[0].Object.Body[0].Text)
	assert.Equal(t, "b", trigger.Parent.String())
	assert.Equal(t, []sqlparse.Change{{Op: sqlparse.OpDrop, Kind: sqlparse.ObjectProcedure, Object: sqlparse.Table{Name: plain("p")}}}, script.Statements[2].Changes)
}
