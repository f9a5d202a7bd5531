package replay_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/replay"
	"github.com/stocktake/stocktake/internal/testkit/testfiles"
	"github.com/stocktake/stocktake/lineage/sqlparse"
	"github.com/stocktake/stocktake/scope"
)

func options(t *testing.T, dialect string) replay.Options {
	d, err := sqlparse.ParseDialect(dialect)
	require.NoError(t, err)
	sql := sqlparse.Options{Dialect: d, Database: d.Fold(sqlparse.Ident{Text: "d"}), Schema: d.Fold(sqlparse.Ident{Text: "s"})}
	if replay.Flat(d) {
		sql.Database = ""
	}
	return replay.Options{SQL: sql}
}

// migrations makes a file of each part of a text, between bars.
func migrations(text string) (files []*replay.File) {
	for i, part := range strings.Split(text, " | ") {
		files = append(files, &replay.File{Path: fmt.Sprintf("V%d__x.sql", i+1), Text: part, Migration: true})
	}
	return files
}

func short(text string) string {
	return strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(text), "d."), "s.")
}

// describe writes out what stands, such as "t(a int!, b) primary key[a]", and then the links of views and jobs.
func describe(s *replay.Schema, files []*replay.File) string {
	var lines, links []string
	link := func(l sqlparse.Lineage) {
		for _, table := range l.In {
			if s.Find(table) == nil {
				links = append(links, "unknown "+table.String())
			}
		}
		for _, edge := range l.Edges {
			links = append(links, short(edge.From.String())+">"+short(edge.To.String()))
		}
	}
	for o := range s.Objects() {
		var columns []string
		for _, c := range o.Columns {
			text := strings.TrimSpace(c.Name.Text + " " + c.Type)
			if c.NotNull {
				text += "!"
			}
			columns = append(columns, text+prefixed("=", c.Default)+prefixed(" -- ", c.Comment))
		}
		line := short(strings.Join(s.Place(o), "."))
		if o.Kind.HasRows() {
			line += "(" + strings.Join(columns, ", ") + ")"
			link(s.Reads(o))
		}
		for _, k := range o.Constraints {
			if k.Kind == sqlparse.ConstraintPrimaryKey || k.Kind == sqlparse.ConstraintUnique || k.Kind == sqlparse.ConstraintForeignKey {
				line += fmt.Sprint(" ", k.Kind, k.Columns, short(k.References.String()))
			}
		}
		lines = append(lines, line+prefixed(" -- ", o.Comment))
	}
	for _, f := range files {
		link(f.Job())
	}
	slices.Sort(lines)
	slices.Sort(links)
	return strings.Join(append(lines, links...), "; ")
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// The differential tests of connector/sqlfiles cover what PostgreSQL, MariaDB and SQLite do with tables and
// views. These answers are model-labelled, from the engines' manuals.
var plays = map[string]struct{ dialect, sql, want string }{
	"SQL Server's names for constraints": {
		"tsql", `CREATE TABLE u (id int PRIMARY KEY) CREATE TABLE t (id int PRIMARY KEY, a int UNIQUE, parent int REFERENCES u,
			other int REFERENCES u, n int DEFAULT 1, m int CONSTRAINT df DEFAULT 2, o int DEFAULT 3) | ALTER TABLE t DROP CONSTRAINT PK__t__3213E83F1A2B3C4D
			ALTER TABLE t DROP CONSTRAINT [UQ__t__3BD0198F1A2B3C4D], FK__t__paren__1A2B3C4D, DF__t__n__1A2B3C4D ALTER TABLE t DROP df`,
		"t(id int!, a int, parent int, other int, n int, m int, o int=3) foreign key[other]u; u(id int!) primary key[id]",
	},
	"SQL Server's renames and indexes": {
		"tsql", `CREATE TABLE t (a int, b int, c int CONSTRAINT k UNIQUE, INDEX j UNIQUE (a, b)) CREATE UNIQUE NONCLUSTERED INDEX i ON t (a DESC) INCLUDE (b)
			WITH (ONLINE = ON) ON [PRIMARY] CREATE UNIQUE INDEX f ON t (b) WHERE b IS NOT NULL | EXEC sp_rename 't.i', 'i2', 'INDEX' DROP INDEX t.i2
			EXEC sp_rename 'k', 'k2' ALTER TABLE t DROP CONSTRAINT k2 ALTER SCHEMA x TRANSFER OBJECT::s.t | CREATE PROC p AS RETURN | sp_rename p, q`,
		"q; x.t(a int, b int, c int) unique[a b]",
	},
	"a temporal table": {
		"tsql", `CREATE TABLE t (a int, f date GENERATED ALWAYS AS ROW START HIDDEN NOT NULL, e date GENERATED ALWAYS AS ROW END HIDDEN NOT NULL,
			PERIOD FOR SYSTEM_TIME (f, e)) | CREATE VIEW v AS SELECT * FROM t`,
		"t(a int, f date!, e date!); v(a); t.a>v.a",
	},
	"indexes that make no key": {
		"postgres", `CREATE TABLE t (a int, b int); CREATE UNIQUE INDEX ON t (s.f(a)); CREATE UNIQUE INDEX ON t (b, (a + 1));
			CREATE UNIQUE INDEX ON ONLY t USING btree ((a) s.ops DESC NULLS LAST); ALTER TABLE t ALTER a SET (n_distinct = 1)`,
		"t(a int, b int) unique[a]",
	},
	"a guarded CREATE": {
		"tsql", "CREATE TABLE t (a int) | ALTER TABLE t ADD b int | IF OBJECT_ID('t') IS NULL CREATE TABLE t (a int) | " +
			"IF NOT EXISTS (SELECT 1 FROM sys.tables) BEGIN CREATE TABLE t (a int) END",
		"t(a int, b int)",
	},
	"descriptions": {
		"tsql", `CREATE TABLE t (a int, b int, c int, e int) | CREATE PROC p AS RETURN |
			EXECUTE [sys].[sp_addextendedproperty] N'Description', N'T', N'SCHEMA', [s], N'TABLE', t, NULL, NULL;
			EXEC sp_addextendedproperty @level2name = a, @value = 'A', @name = MS_Description, @level0type = 'schema', @level0name = 's',
				@level1type = 'table', @level1name = '[t]', @level2type = 'column'
			DECLARE @v AS sql_variant; SET @v = N'B'; DECLARE @schema AS sysname; SET @schema = SCHEMA_NAME();
			EXEC sp_addextendedproperty 'MS_Description', @v, 'SCHEMA', @schema, 'TABLE', N't', 'COLUMN', N'b';
			EXEC sp_addextendedproperty 'MS_Description', 'C', 'SCHEMA', s, 'TABLE', t, 'COLUMN', c
			EXEC sp_dropextendedproperty 'MS_Description', 'SCHEMA', s, 'TABLE', t, 'COLUMN', c
			EXEC sp_addextendedproperty 'Caption', 'E', 'SCHEMA', s, 'TABLE', t, 'COLUMN', e
			EXEC sp_addextendedproperty 'MS_Description', 'I', 'SCHEMA', s, 'TABLE', t, 'INDEX', i
			EXEC sp_addextendedproperty 'MS_Description', 'P', 'SCHEMA', s, 'PROCEDURE', p`,
		"p -- P; t(a int -- A, b int -- B, c int, e int) -- T",
	},
	"a view that is bound by name": {
		"tsql", "CREATE TABLE t (a int) | CREATE VIEW v AS SELECT * FROM t | EXEC sp_rename 't', 'old' CREATE TABLE t (a int, b int)",
		"old(a int); t(a int, b int); v(a); t.a>v.a",
	},
	"the server's own catalogue": {
		"tsql", "CREATE VIEW v AS SELECT o.name, c.COLUMN_NAME FROM sys.objects o, INFORMATION_SCHEMA.COLUMNS c, dbo.sysobjects, msdb.dbo.sysjobs j WHERE j.enabled = 1",
		"v(name, COLUMN_NAME)",
	},
	"Oracle's keys and invisible columns": {
		"oracle", `CREATE TABLE u (id INT PRIMARY KEY); CREATE TABLE t (id INT, a INT UNIQUE, h INT INVISIBLE, f INT REFERENCES u);
			CREATE UNIQUE INDEX k ON t (id); ALTER TABLE t ADD CONSTRAINT k PRIMARY KEY (id) USING INDEX k; ALTER TABLE t DROP UNIQUE (a);
			ALTER TABLE t MODIFY (f INVISIBLE); CREATE VIEW v AS SELECT * FROM t; ALTER TABLE u DROP PRIMARY KEY CASCADE;
			CREATE TABLE x.y (a INT); DROP USER x CASCADE; ALTER TABLE t ADD z INT; ALTER TABLE t SET UNUSED (z);`,
		"t(id INT!, a INT, h INT, f INT) primary key[id]; u(id INT!); v(id, a); t.a>v.a; t.id>v.id",
	},
	"Snowflake's schemas": {
		"snowflake", `CREATE TABLE a.t (x int); CREATE SCHEMA b CLONE a; ALTER TABLE b.t ADD y int; ALTER SCHEMA a SWAP WITH b;
			CREATE TABLE c.t (x int); CREATE OR REPLACE SCHEMA c; CREATE TABLE e.f.t (x int); DROP DATABASE e;
			CREATE TABLE g.h.t (x int); ALTER DATABASE g RENAME TO i; CREATE TABLE back (x int); DROP TABLE back; UNDROP TABLE back`,
		"a.t(x int, y int); b.t(x int); back(x int); i.h.t(x int)",
	},
	"a swap": {
		"snowflake", "CREATE TABLE feed (id int); CREATE TABLE t (id int) | CREATE TABLE w (id int, n int); INSERT INTO w SELECT id, id FROM feed; " +
			"ALTER TABLE t SWAP WITH w; DROP TABLE w | CREATE TABLE later (a int)",
		"feed(id int); later(a int); t(id int, n int); feed.id>t.id; feed.id>t.n",
	},
	"a swap with a table that stays": {
		"snowflake", "CREATE TABLE feed (id int); CREATE TABLE t (id int); CREATE TABLE w (id int) | INSERT INTO w SELECT id FROM feed; ALTER TABLE t SWAP WITH w",
		"feed(id int); t(id int); w(id int); feed.id>t.id",
	},
	"a table built aside and renamed": {
		"mysql", "CREATE TABLE feed (id int); CREATE TABLE t (id int) | CREATE TABLE w LIKE t; INSERT INTO w SELECT id FROM feed; " +
			"RENAME TABLE t TO old, w TO t; DROP TABLE old | ALTER TABLE feed RENAME COLUMN id TO n",
		"feed(n int); t(id int); feed.n>t.id",
	},
	"a table rebuilt from itself": {
		"sqlite", "CREATE TABLE t (a int); CREATE VIEW v AS SELECT * FROM t | CREATE TABLE new_t (b int); INSERT INTO new_t (b) SELECT a FROM t; " +
			"DROP TABLE t; ALTER TABLE new_t RENAME TO t",
		"t(b int); v(b); t.b>v.b",
	},
	"a copy in an old migration": {
		"postgres", "CREATE TABLE a (x int); CREATE TABLE b (x int) | INSERT INTO b SELECT x FROM a; INSERT INTO b SELECT x FROM elsewhere | COMMENT ON TABLE a IS 'A'",
		"a(x int) -- A; b(x int)",
	},
	"a backfill": {
		"postgres", "CREATE TABLE a (x int); CREATE TABLE b (x int) | ALTER TABLE b ADD y int; UPDATE b SET y = a.x FROM a",
		"a(x int); b(x int, y int)",
	},
	"a source that was dropped later": {
		"postgres", "CREATE TABLE a (x int) | CREATE TABLE b AS SELECT x FROM a | DROP TABLE a", "b(x)",
	},
	"Spark's partition columns": {
		"spark", `CREATE TABLE p (k int, a int) USING parquet PARTITIONED BY (k); CREATE TABLE dl (k int, a int) USING delta PARTITIONED BY (k);
			CREATE TABLE c USING orc PARTITIONED BY (k) AS SELECT 1 AS k, 2 AS a; CREATE TABLE h (a int) PARTITIONED BY (k int);
			ALTER TABLE h ADD COLUMNS (b int); ALTER TABLE p ADD COLUMNS (b int); ALTER TABLE dl ADD COLUMN b int AFTER k`,
		"c(a, k); dl(k int, b int, a int); h(a int, b int, k int); p(a int, b int, k int)",
	},
	"overloads": {
		"postgres", `CREATE FUNCTION f(a int) RETURNS int LANGUAGE sql AS 'SELECT 1'; CREATE FUNCTION f(a varchar(9), OUT b int) LANGUAGE sql AS 'SELECT 1';
			CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1'; DROP FUNCTION f(character varying); COMMENT ON FUNCTION f(int4) IS 'F';
			CREATE OR REPLACE FUNCTION f(a integer) RETURNS int LANGUAGE sql AS 'SELECT 2'; ALTER FUNCTION f() RENAME TO g`,
		"f(a integer) -- F; g()",
	},
	"a function's cascade": {
		"postgres", `CREATE FUNCTION f() RETURNS trigger LANGUAGE sql AS ''; CREATE FUNCTION g() RETURNS int LANGUAGE sql AS 'SELECT 1';
			CREATE SEQUENCE q; CREATE TABLE t (a int DEFAULT g(), b int DEFAULT nextval('q'::regclass)); CREATE TABLE u (a int); CREATE VIEW v AS SELECT g();
			CREATE VIEW w AS SELECT 'g()' AS g; CREATE TRIGGER x AFTER INSERT ON t EXECUTE FUNCTION f(); CREATE TRIGGER x AFTER INSERT ON u EXECUTE FUNCTION h();
			CREATE TRIGGER y AFTER INSERT ON u EXECUTE FUNCTION h(); CREATE TRIGGER y AFTER INSERT ON t EXECUTE FUNCTION h(); DROP TRIGGER y ON t;
			CREATE FUNCTION r() RETURNS SETOF u LANGUAGE sql AS ''; DROP FUNCTION f, g CASCADE; DROP SEQUENCE q CASCADE; ALTER TABLE u RENAME TO z;
			CREATE TABLE u (a int); DROP TABLE z CASCADE`,
		"t(a int, b int); u(a int); w(g)",
	},
	"an enum that is replaced": {
		"postgres", `CREATE TYPE "Role" AS ENUM ('a'); CREATE TABLE t (r "Role"[], id serial) | CREATE TYPE "Role_new" AS ENUM ('b');
			ALTER TABLE t ALTER r TYPE "Role_new"[] USING (r::text::"Role_new"[]); ALTER TYPE "Role" RENAME TO "Role_old";
			ALTER TYPE "Role_new" RENAME TO "Role"; DROP TYPE "Role_old" CASCADE`,
		`t(r "Role"[], id serial!)`,
	},
	"partitions": {
		"postgres", `CREATE TABLE t (a int PRIMARY KEY) PARTITION BY LIST (a); CREATE TABLE p PARTITION OF t FOR VALUES IN (1);
			CREATE TABLE q PARTITION OF t DEFAULT; ALTER TABLE t ADD b int; ALTER TABLE t DETACH PARTITION p; DROP TABLE t`,
		"p(a int!, b int) primary key[a]",
	},
	"a block that guards against errors": {
		"postgres", `CREATE TABLE t (a int CONSTRAINT k UNIQUE) | DO $$ BEGIN ALTER TABLE t ADD CONSTRAINT k UNIQUE (a); CREATE TABLE t (b int);
			EXCEPTION WHEN duplicate_object THEN null; END $$`,
		"t(a int) unique[a]",
	},
	"a dump of several databases": {
		"postgres", "\\connect one\nCREATE TABLE s.t (a int);\n\\connect -reuse-previous=on \"dbname='two-2'\"\nCREATE TABLE s.t (b int);",
		"one.s.t(a int); two-2.s.t(b int)",
	},
}

func TestPlay(t *testing.T) {
	for name, c := range plays {
		t.Run(name, func(t *testing.T) {
			s, files := replay.New(options(t, c.dialect)), migrations(strings.ReplaceAll(c.sql, " |\n", " | "))
			require.NoError(t, s.Play(t.Context(), files))
			for _, f := range files {
				assert.Empty(t, f.Problems)
			}
			assert.Equal(t, c.want, describe(s, files))
		})
	}
}

// No server would run these, but whatever they leave must hold together.
func TestMangledScriptsLeaveASoundSchema(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := slices.Sorted(maps.Keys(plays))
	for range 3000 {
		c := plays[names[random.IntN(len(names))]]
		words := strings.Fields(strings.NewReplacer("(", " ( ", ")", " ) ", ",", " , ", ";", " ; ").Replace(c.sql))
		for range 1 + random.IntN(6) {
			words[random.IntN(len(words))] = []string{"", words[random.IntN(len(words))]}[random.IntN(2)]
		}
		sql, opts := strings.Join(words, " "), options(t, c.dialect)
		opts.Report = func(c replay.Change) { require.Positive(t, c.Line, sql) }
		s, files := replay.New(opts), migrations(sql)
		require.NotPanics(t, func() {
			require.NoError(t, s.Play(t.Context(), files))
			describe(s, files)
		}, sql)
		for o := range s.Objects() {
			require.True(t, !o.Kind.HasRows() || s.Find(o.Name) == o, "%s cannot be found after %s", o.Name, sql)
		}
	}
}

func TestWhatDefinesNoAssetHidesNone(t *testing.T) {
	for _, sql := range []string{
		`CREATE SECURITY POLICY sec.p ADD FILTER PREDICATE sec.f(a) ON dbo.t, ADD BLOCK PREDICATE sec.f(a) ON dbo.t AFTER UPDATE,
			ADD BLOCK PREDICATE sec.f(a) ON dbo.t BEFORE DELETE WITH (STATE = ON)`,
		"ALTER SECURITY POLICY p ALTER FILTER PREDICATE sec.g(a) ON dbo.t, DROP BLOCK PREDICATE ON dbo.t AFTER INSERT",
		"ALTER ROLE r DROP MEMBER m", "CREATE TYPE dbo.ids AS TABLE (id int PRIMARY KEY)", "CREATE SEQUENCE q AS int START WITH 1",
		"CREATE PARTITION FUNCTION f (date) AS RANGE RIGHT FOR VALUES ('2020-01-01')", "CREATE PARTITION SCHEME p AS PARTITION f ALL TO ([PRIMARY])",
		"ALTER DATABASE [$(DatabaseName)] ADD FILEGROUP g CONTAINS MEMORY_OPTIMIZED_DATA", "CREATE CLUSTERED COLUMNSTORE INDEX i ON t",
		"CREATE FULLTEXT INDEX ON t (a LANGUAGE 1033) KEY INDEX k ON c", "CREATE PRIMARY XML INDEX i ON t (a)", "CREATE SCHEMA [x] AUTHORIZATION [dbo]",
		"GRANT ALTER, CREATE TABLE, EXECUTE ON SCHEMA::x TO u WITH GRANT OPTION", "ALTER AUTHORIZATION ON SCHEMA::x TO u",
		"CREATE DATABASE AUDIT SPECIFICATION a FOR SERVER AUDIT b ADD (SELECT, UPDATE ON dbo.t BY public) WITH (STATE = ON)",
		"ALTER DATABASE CURRENT SET SINGLE_USER WITH ROLLBACK IMMEDIATE", "ALTER FULLTEXT INDEX ON t DROP (a)",
		"ALTER EVENT SESSION e ON SERVER DROP EVENT sqlserver.login", "ALTER PARTITION FUNCTION f() MERGE RANGE (1)",
		"CREATE QUEUE q WITH ACTIVATION (PROCEDURE_NAME = p, EXECUTE AS OWNER)", "ADD SENSITIVITY CLASSIFICATION TO t.a WITH (LABEL = 'x')",
		"CREATE DEFAULT zero AS 0", "CREATE RULE r AS @x > 0", "ALTER INDEX ALL ON t REBUILD", "CREATE STATISTICS x ON t (a)",
		"CREATE EXTERNAL DATA SOURCE x WITH (LOCATION = 'y')", "CREATE COLUMN MASTER KEY k WITH (KEY_PATH = N'x')",
	} {
		files := migrations(sql + "\nGO\n")
		require.NoError(t, replay.New(options(t, "tsql")).Play(t.Context(), files))
		assert.Empty(t, files[0].Problems, sql)
	}
	for sql, blind := range map[string]bool{"CREATE ROLE 'r": false, "CREATE ROLE 'r\nGO\nCREATE TABLE t (a int)": true} {
		files := migrations(sql)
		require.NoError(t, replay.New(options(t, "tsql")).Play(t.Context(), files))
		assert.Len(t, files[0].Problems, 1, sql)
		assert.Equal(t, blind, files[0].Blind > 0, sql)
	}
}

func TestAConstraintThatCannotBeToldIsKept(t *testing.T) {
	s, files := replay.New(options(t, "tsql")), migrations("CREATE TABLE t (a int UNIQUE, b int UNIQUE)\nALTER TABLE t DROP CONSTRAINT UQ__t__3BD0198F1A2B3C4D")
	require.NoError(t, s.Play(t.Context(), files))
	assert.Equal(t, "t(a int, b int) unique[a] unique[b]", describe(s, files))
	assert.Contains(t, fmt.Sprint(files[0].Problems), "2:1: only the server knows which constraint of t")
}

func TestALongScriptStillFoldsItsWorkTable(t *testing.T) {
	var sql strings.Builder
	sql.WriteString("CREATE TABLE a (x int); CREATE TABLE b (x int); CREATE TABLE work AS SELECT x FROM a;")
	for i := range 600 {
		fmt.Fprintf(&sql, "CREATE VIEW v%d AS SELECT 1 AS n;", i)
	}
	sql.WriteString("INSERT INTO b SELECT * FROM work; DROP TABLE work; CREATE VIEW z AS SELECT * FROM v0")
	s, files := replay.New(options(t, "postgres")), migrations(sql.String())
	require.NoError(t, s.Play(t.Context(), files))
	assert.Contains(t, describe(s, files), "z(n); a.x>b.x; v0.n>z.n")
}

func TestASetupScriptDropsOnlyItsOwn(t *testing.T) {
	s := replay.New(options(t, "mysql"))
	files := []*replay.File{{Path: "ddl/t.sql", Text: "CREATE TABLE t (a int)"}, {Path: "setup.sql", Text: "DROP DATABASE IF EXISTS s; CREATE DATABASE s"}}
	require.NoError(t, s.Play(t.Context(), files))
	assert.Equal(t, "t(a int)", describe(s, files))
}

func readFolder(t *testing.T, dialect string, texts map[string]string) []*replay.File {
	dir := testfiles.Write(t, filepath.Join(t.TempDir(), "sql"), texts)
	files, err := replay.ReadFolder(t.Context(), dir, replay.FolderOptions{Dialect: options(t, dialect).SQL.Dialect})
	require.NoError(t, err)
	return files
}

func TestOrder(t *testing.T) {
	// A plus marks a migration, and a minus what is not played.
	for name, c := range map[string]struct {
		files string
		lists map[string]string
	}{
		"Flyway": {files: "beforeMigrate.sql +z/V1__a.sql +a/V1_0_1__a.sql +z/V01.1__a.sql +a/V1_2__a.sql +V1.10.0__a.sql +a/V2__a.sql +V10__a.sql " +
			"z/R__a.sql a/R__b.sql afterMigrate.sql -U2__a.sql -afterClean.sql"},
		"a baseline":     {files: "-V1__a.sql -B2__a.sql -V3__a.sql +B3__a.sql +V4__a.sql"},
		"two histories":  {files: "-a/V1__a.sql +b/V1__a.sql +a/B2__a.sql +b/V3__a.sql"},
		"golang-migrate": {files: "+2_a.up.sql +10_a.up.sql -10_a.down.sql"},
		"Prisma, Diesel": {files: "+2023-01-01-000000_a/up.sql -2023-01-01-000000_a/down.sql +20240101000000_a/migration.sql"},
		"plain scripts":  {files: "etl/2_load.sql etl/10_load.sql +migrations/001_a.sql -migrations/001_a.rollback.sql migrations/load_v2.sql views/v1.sql"},
		"a SQL Server project": {
			"Scripts/Script.PreDeployment.sql dbo/t.sql a/Script.PostDeployment.sql -bin/Debug/all.sql -obj/x.sql", map[string]string{"x.sqlproj": ""},
		},
		"Sqitch": {"+deploy/users.sql +deploy/flips.sql -revert/users.sql -verify/users.sql", map[string]string{"sqitch.plan": "%project=x\nusers 1\n@v1 1\nflips [users] 1"}},
		"Liquibase": {"z.sql more/b.sql more/c.sql a.sql y.sql", map[string]string{
			"db.changelog-master.xml": `<!-- <include file="y.sql"/> --><include file="db/changelog/z.sql"/><includeAll path="more/"/><include file="sub.yaml"/>`,
			"sub.yaml":                "- sqlFile:\n    path: a.sql",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			texts := map[string]string{}
			maps.Copy(texts, c.lists)
			for file := range strings.FieldsSeq(c.files) {
				texts[strings.TrimLeft(file, "+-")] = "SELECT 1"
			}
			var got []string
			for _, f := range readFolder(t, "postgres", texts) {
				got = append(got, map[bool]string{true: "+"}[f.Migration]+f.Path)
			}
			assert.Equal(t, slices.DeleteFunc(strings.Fields(c.files), func(file string) bool { return file[0] == '-' }), got)
		})
	}
}

func TestMarksInFiles(t *testing.T) {
	files := readFolder(t, "mysql", map[string]string{
		"1.sql": `--liquibase formatted sql
--changeset crew:1
CREATE TABLE a (x int)
--rollback DROP TABLE a
-- changeset "the crew":2 dbms:oracle,h2
CREATE TABLE b (x int)
--changeset crew:3 dbms:!oracle splitStatements:true endDelimiter://
CREATE PROCEDURE p() BEGIN SELECT 1; END//
CREATE TABLE c (x int)
//
--ignoreLines:1
DROP TABLE c;
--changeset crew:4 ignore:true
DROP TABLE a
--changeset crew:5
CREATE TABLE (`,
		"2.sql": "# --- !Ups\nCREATE TABLE e (x int);\n# --- !Downs\nDROP TABLE e;",
		"3.sql": "CREATE TABLE f (x int);\n-- //@UNDO\nDROP TABLE f;",
	})
	s := replay.New(options(t, "mysql"))
	require.NoError(t, s.Play(t.Context(), files))
	assert.Equal(t, "a(x int); c(x int); e(x int); f(x int); p", describe(s, files))
	require.Len(t, files[0].Problems, 1)
	assert.Equal(t, 16, files[0].Problems[0].Pos.Line)
}

func TestChangesToACataloguedSchema(t *testing.T) {
	at := func(name string) scope.Place { return scope.Place{"d", "s", name} }
	columns := []catalog.Field{{Name: "id"}, {Name: "The name", Attributes: catalog.Attributes{{Name: catalog.AttrType, Value: "text"}}}}
	link := func(r catalog.Reference) catalog.Lineage { return catalog.Lineage{References: []catalog.Reference{r}} }
	ids := []catalog.ColumnPair{{From: "id", To: "id"}}
	var told []string
	opts := options(t, "postgres")
	opts.Report = func(c replay.Change) {
		flag := map[bool]string{true: " (implied)"}[c.Implied] + map[bool]string{true: " (missed)"}[c.Missed]
		told = append(told, strings.Join(strings.Fields(fmt.Sprintf("%s:%d %s %s %s %s%s", c.File, c.Line, c.Op, c.Place, c.Constraint.Name, c.Before.Type, flag)), " "))
	}
	s := replay.New(opts)
	s.Load(slices.Values([]catalog.Item{
		{Place: at("v"), Kind: catalog.KindView, Fields: columns[:1], Lineage: link(catalog.Reference{From: catalog.Name{Path: at("t")}, Relation: catalog.Flows, Columns: ids})},
		{Place: at("u"), Kind: catalog.KindTable, Fields: columns, Lineage: link(catalog.Reference{To: catalog.Name{Path: at("t")}, Relation: catalog.References, Columns: ids})},
		{Place: at("t"), Kind: catalog.KindTable, Fields: columns, Attributes: catalog.Attributes{
			{Name: catalog.AttrPrimaryKey, Value: "id"}, {Name: catalog.AttrUniqueKeys, Value: `("The name"), (id, "The name")`},
		}},
		{Place: at("f(a integer)"), Kind: catalog.KindRoutine},
	}))
	files := migrations("ALTER TABLE t RENAME TO n;\nALTER TABLE n DROP CONSTRAINT \"t_The name_key\", ALTER \"The name\" TYPE int; | " +
		"DROP FUNCTION f(int);\nALTER TABLE n DROP id CASCADE;\nALTER TABLE nowhere ADD a int;")
	require.NoError(t, s.Play(t.Context(), files))
	assert.Equal(t, []string{
		"V1__x.sql:1 rename d.s.t", "V1__x.sql:2 drop constraint d.s.n t_The name_key", "V1__x.sql:2 set type d.s.n text",
		`V2__x.sql:1 drop d.s."f(a integer)"`, "V2__x.sql:2 drop column d.s.n", "V2__x.sql:2 drop d.s.v (implied)",
		"V2__x.sql:2 drop constraint d.s.u u_id_fkey (implied)", "V2__x.sql:3 add column d.s.nowhere (missed)",
	}, told)
	assert.Equal(t, "n(The name int); u(id, The name text)", describe(s, files))
	assert.Equal(t, at("t"), s.Find(sqlparse.Table{Name: sqlparse.Ident{Text: "n"}}).Catalogued)
}
