package sqlfiles_test

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
)

// A grammar makes random DDL for one server. In its statements these stand for names:
//
//	{t} {u}  two tables           {c} {d}  a column of each     {k} {i}  a constraint and an index of {t}
//	{r}      a table or a view    {e}      a column of that     {v}      a view
//	{new}    a table's name       {n}      a column's name      {x}      any other name
//	{fresh}  a name that nothing has had
//
// The first two rows are asked of the server, so constraints go by the names that it gave them.
type grammar struct {
	statements []string
	names      []string
	// furniture is what else a dump has to hold: rows, routines and triggers.
	furniture []string
	// undumped is an attribute that loading a dump does not bring back as it was.
	undumped string
	// These list names. The last three are given a table.
	tables, views, columns, constraints, indexes string
}

// A history is the statements that a server has accepted.
type history struct {
	grammar
	t        *testing.T
	db       *sql.DB
	random   *rand.Rand
	accepted []string
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

func (h *history) list(query string, args ...any) (names []string) {
	rows, err := h.db.QueryContext(h.t.Context(), query, args...)
	if err != nil {
		return nil // a view whose table has gone
	}
	defer rows.Close()
	for rows.Next() {
		var name string
		require.NoError(h.t, rows.Scan(&name))
		names = append(names, name)
	}
	if rows.Err() != nil {
		return nil
	}
	slices.Sort(names)
	return names
}

func (h *history) pick(names ...string) string {
	if len(names) == 0 {
		return "(" // the statement will be refused
	}
	return names[h.random.IntN(len(names))]
}

func (h *history) fill(template string) string {
	given := map[string]string{}
	relation := func(name string, queries ...string) string {
		if given[name] == "" {
			var all []string
			for _, query := range queries {
				all = append(all, h.list(query)...)
			}
			// What selects * from a table with no columns is taken to select from one that is not known.
			if given[name] = h.pick(all...); name == "r" && h.list(h.columns, given[name]) == nil {
				given[name] = h.pick()
			}
		}
		return given[name]
	}
	draw := map[string]func() string{
		"t":   func() string { return relation("t", h.tables) },
		"u":   func() string { return relation("u", h.tables) },
		"v":   func() string { return relation("v", h.views) },
		"r":   func() string { return relation("r", h.tables, h.views) },
		"c":   func() string { return h.pick(h.list(h.columns, relation("t", h.tables))...) },
		"d":   func() string { return h.pick(h.list(h.columns, relation("u", h.tables))...) },
		"e":   func() string { return h.pick(h.list(h.columns, relation("r", h.tables, h.views))...) },
		"k":   func() string { return h.pick(h.list(h.constraints, relation("t", h.tables))...) },
		"i":   func() string { return h.pick(h.list(h.indexes, relation("t", h.tables))...) },
		"new": func() string { return h.pick(h.names...) },
		"n": func() string {
			return h.pick("id", "a", "b", "c", "a_b", "a_column_whose_name_is_far_longer_than_most")
		},
		"fresh": func() string { return fmt.Sprint("f", len(h.accepted)) },
		"x":     func() string { return fmt.Sprint("x", h.random.IntN(6)) },
	}
	return placeholder.ReplaceAllStringFunc(template, func(text string) string {
		return draw[strings.Trim(text, "{}")]()
	})
}

// try runs a statement, and keeps it if the server does.
func (h *history) try(statement string) bool {
	_, err := h.db.ExecContext(h.t.Context(), statement)
	if err == nil {
		h.accepted = append(h.accepted, statement+";\n")
	}
	return err == nil
}

// grow tries some statements, and counts for each of the grammar's how many were accepted.
func (h *history) grow(tries int, counts map[string]int) {
	for range tries {
		template := h.pick(h.statements...)
		if h.try(h.fill(template)) {
			counts[template]++
		}
	}
	// MySQL and SQLite keep a view whose table has gone, and can say nothing of it.
	for _, view := range h.list(h.views) {
		if _, err := h.db.ExecContext(h.t.Context(), "SELECT * FROM "+view); err != nil {
			h.try("DROP VIEW " + view)
		}
	}
}

// files deals the statements out to migrations, in two folders.
func (h *history) files() files {
	texts := files{}
	for i, version := 0, 1; i < len(h.accepted); version++ {
		end := min(len(h.accepted), i+1+h.random.IntN(12))
		texts[fmt.Sprintf("%s/V%d__step.sql", h.pick("core", "extra"), version)] = strings.Join(h.accepted[i:end], "")
		i = end
	}
	return texts
}

var commonStatements = []string{
	"CREATE TABLE {new} (id integer PRIMARY KEY, a integer UNIQUE, b integer NOT NULL, c integer DEFAULT 1)",
	"CREATE TABLE {new} (id integer UNIQUE, a integer, b integer, UNIQUE (a, b), UNIQUE (a), PRIMARY KEY ({n}))",
	"CREATE TABLE IF NOT EXISTS {new} (id integer, a integer, CONSTRAINT {x} UNIQUE (id), FOREIGN KEY (a) REFERENCES {u} ({d}))",
	"CREATE TABLE {new} AS SELECT * FROM {r}",
	"CREATE VIEW {new} AS SELECT * FROM {r}",
	"CREATE VIEW {new} AS SELECT {e}, {e} + 1 AS {fresh} FROM {r} WHERE {e} > 0",
	"CREATE VIEW {new} (a, b) AS SELECT p.{c}, q.{e} FROM {t} p JOIN {r} q ON p.{c} = q.{e}",
	"DROP VIEW {v}",
	"DROP TABLE IF EXISTS {new}",
	"ALTER TABLE {t} RENAME TO {new}",
	"ALTER TABLE {t} ADD COLUMN {n} integer",
	"ALTER TABLE {t} DROP COLUMN {c}",
	"ALTER TABLE {t} RENAME COLUMN {c} TO {n}",
	"CREATE UNIQUE INDEX IF NOT EXISTS {x} ON {t} ({c} DESC)",
	"CREATE UNIQUE INDEX {x} ON {t} ({c}, {c})",
	"CREATE INDEX {x} ON {t} ({c})",
	"CREATE TABLE {new} (id integer, a integer, b integer, CHECK (a > 0), CHECK (a < b), CONSTRAINT {x} CHECK (id IN (1, 2)))",
}

var serverStatements = []string{
	"ALTER TABLE {t} ADD PRIMARY KEY ({c})",
	"ALTER TABLE {t} ADD UNIQUE ({c})",
	"ALTER TABLE {t} ADD UNIQUE ({c}, {c}), DROP CONSTRAINT {k}",
	"ALTER TABLE {t} ADD FOREIGN KEY ({c}) REFERENCES {u} ({d})",
	"ALTER TABLE {t} ADD CONSTRAINT {x} FOREIGN KEY ({c}) REFERENCES {u} (id)",
	"ALTER TABLE {t} ADD CHECK ({c} > 1 /* why */ OR {c} IS NULL)",
	"ALTER TABLE {t} ADD CONSTRAINT {x} CHECK ({c} <> 3)",
	"ALTER TABLE {t} DROP CONSTRAINT {k}",
	"ALTER TABLE {t} ALTER COLUMN {c} SET DEFAULT 2",
	"ALTER TABLE {t} ALTER COLUMN {c} DROP DEFAULT",
	"CREATE OR REPLACE VIEW {v} AS SELECT * FROM {t}",
}

const postgresRelations = `SELECT n.nspname || '.' || relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
	WHERE pg_class.oid >= 16384 AND relkind IN `

const notes, someNotes = "CREATE TABLE notes (said text)", "INSERT INTO notes VALUES ('it''s; -- no\nCREATE TABLE x (a int);'), (NULL)"

var postgresGrammar = grammar{
	furniture: []string{
		notes, someNotes, "CREATE SEQUENCE counter", "GRANT SELECT ON notes TO PUBLIC",
		"CREATE FUNCTION noted() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN DELETE FROM notes; RETURN NEW; END'",
		"CREATE TRIGGER noted BEFORE INSERT ON notes FOR EACH ROW EXECUTE FUNCTION noted()",
	},
	names:       []string{"t", "u", "t_a", "w", "y", "z", "s.t", "s.u", "q.t", "a_table_whose_name_is_far_longer_than_most"},
	tables:      postgresRelations + "('r', 'p') AND NOT relispartition",
	views:       postgresRelations + "('v', 'm')",
	columns:     "SELECT attname FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped",
	constraints: "SELECT conname FROM pg_constraint WHERE conrelid = to_regclass($1)",
	indexes:     "SELECT indexrelid::regclass::text FROM pg_index WHERE indrelid = to_regclass($1)",
	statements: slices.Concat(commonStatements, serverStatements, []string{
		"CREATE SCHEMA IF NOT EXISTS s",
		"CREATE SCHEMA s",
		"ALTER SCHEMA s RENAME TO q",
		"DROP SCHEMA q CASCADE",
		"ALTER TABLE {r} SET SCHEMA s",
		"ALTER TABLE {r} RENAME TO y",
		"ALTER TABLE {r} RENAME {e} TO {n}",
		"CREATE TABLE {new} (c integer, LIKE {t})",
		"CREATE TABLE {new} (LIKE {t} INCLUDING ALL)",
		"CREATE TABLE {new} ({n} integer) INHERITS ({t})",
		"ALTER TABLE {t} INHERIT {u}",
		"CREATE TYPE pair AS (a integer, b integer)",
		"CREATE TABLE {new} OF pair (a WITH OPTIONS PRIMARY KEY)",
		"ALTER TYPE pair ADD ATTRIBUTE {n} integer CASCADE",
		"DROP TYPE pair CASCADE",
		"CREATE TYPE mood AS ENUM ('a'); ALTER TABLE {t} ADD m mood UNIQUE; CREATE VIEW {new} AS SELECT * FROM {t}; " +
			"ALTER TYPE mood RENAME TO temper; DROP TYPE temper CASCADE",
		"CREATE MATERIALIZED VIEW {new} AS SELECT {e} FROM {r}",
		"DROP TABLE {t} CASCADE",
		"DROP VIEW {v} CASCADE",
		"ALTER TABLE {t} DROP COLUMN {c} CASCADE",
		"ALTER TABLE {t} DROP CONSTRAINT {k} CASCADE",
		"ALTER TABLE {t} DROP CONSTRAINT IF EXISTS {x}",
		"ALTER TABLE {t} RENAME CONSTRAINT {k} TO {x}",
		"ALTER TABLE {t} ADD COLUMN IF NOT EXISTS {n} integer UNIQUE REFERENCES {u}",
		"ALTER TABLE {t} ALTER {c} SET NOT NULL",
		"ALTER TABLE {t} ALTER {c} DROP NOT NULL, ALTER {c} TYPE bigint",
		"ALTER TABLE {t} ADD UNIQUE USING INDEX {i}",
		"CREATE UNIQUE INDEX ON {t} ({c}) INCLUDE ({c})",
		"CREATE UNIQUE INDEX {x} ON {t} ({c}) WHERE {c} > 0",
		"CREATE UNIQUE INDEX {x} ON {t} (abs({c}))",
		"CREATE INDEX ON {t} USING hash ({c})",
		"CREATE INDEX ON {t} ({c}, ({c} + 1) DESC) WHERE {c} IN (1, 2)",
		"ALTER TABLE {t} ADD EXCLUDE USING btree ({c} WITH =) WHERE ({c} > 0)",
		"ALTER TABLE {t} ADD CHECK ({c} > 5) NO INHERIT",
		"ALTER TABLE {t} ADD {n} integer CHECK ({n} >= 0)",
		"ALTER TABLE ONLY {t} DROP CONSTRAINT {k}",
		"CREATE TYPE state AS ENUM ('x0', 'x1', 'it''s')",
		"ALTER TYPE state ADD VALUE IF NOT EXISTS '{x}'",
		"ALTER TYPE state ADD VALUE '{fresh}' BEFORE 'it''s'",
		"ALTER TYPE state ADD VALUE '{fresh}' AFTER 'it''s'",
		"ALTER TYPE state RENAME VALUE '{x}' TO '{fresh}'",
		"ALTER TYPE state RENAME VALUE 'x0' TO '{fresh}'",
		"ALTER TABLE {t} ADD state state CHECK (state <> 'x0')",
		"ALTER TABLE {t} ADD {fresh} public.state[]",
		"ALTER INDEX {i} RENAME TO {x}",
		"DROP INDEX {i} CASCADE",
		"COMMENT ON COLUMN {r}.{e} IS '{x}'",
		"COMMENT ON TABLE {t} IS '{x}'",
		"COMMENT ON VIEW {v} IS '{x}'",
	}),
}

const mysqlOwn = " WHERE table_schema = DATABASE() AND "

var mysqlGrammar = grammar{
	undumped: catalog.AttrIndexes, // MariaDB lets a foreign key to its own table lose its index
	furniture: []string{
		notes, someNotes, "CREATE PROCEDURE tidy() BEGIN DELETE FROM notes; SELECT 1; END",
		"CREATE TRIGGER noted BEFORE INSERT ON notes FOR EACH ROW BEGIN SET NEW.said = 'a'; END",
	},
	names:       []string{"t", "u", "t_a", "w", "y", "z", "p", "q"},
	tables:      "SELECT table_name FROM information_schema.tables" + mysqlOwn + "table_type = 'BASE TABLE'",
	views:       "SELECT table_name FROM information_schema.tables" + mysqlOwn + "table_type = 'VIEW'",
	columns:     "SELECT column_name FROM information_schema.columns" + mysqlOwn + "table_name = ?",
	constraints: "SELECT CONCAT('`', constraint_name, '`') FROM information_schema.table_constraints" + mysqlOwn + "table_name = ?",
	indexes:     "SELECT CONCAT('`', index_name, '`') FROM information_schema.statistics" + mysqlOwn + "table_name = ?",
	statements: slices.Concat(commonStatements, serverStatements, []string{
		"CREATE TABLE {new} (id integer KEY, a integer INVISIBLE, b integer COMMENT '{x}', KEY (a), UNIQUE KEY (a, b)) COMMENT '{x}'",
		"CREATE TABLE {new} LIKE {t}",
		"RENAME TABLE {t} TO aside, {u} TO {t}, aside TO {u}",
		"ALTER TABLE {t} ADD {n} integer UNIQUE FIRST",
		"ALTER TABLE {t} ADD {n} integer NOT NULL AFTER {c}",
		"ALTER TABLE {t} CHANGE {c} {n} integer DEFAULT 3",
		"ALTER TABLE {t} MODIFY {c} integer NOT NULL AFTER {c}",
		"ALTER TABLE {t} MODIFY {c} integer INVISIBLE",
		"ALTER TABLE {t} ADD INDEX ({c}, {c})",
		"ALTER TABLE {t} ADD m enum('a','it''s')",
		"ALTER TABLE {t} MODIFY {c} enum('b','{x}')",
		"ALTER TABLE {t} ADD {fresh} text, ADD FULLTEXT ({fresh})",
		"ALTER TABLE {t} DROP PRIMARY KEY",
		"ALTER TABLE {t} DROP FOREIGN KEY {k}",
		"ALTER TABLE {t} DROP INDEX {i}",
		"ALTER TABLE {t} RENAME INDEX {i} TO {x}",
		"DROP INDEX {i} ON {t}",
	}),
}

var sqliteGrammar = grammar{
	furniture: []string{
		notes, someNotes, "CREATE TABLE counted (id integer PRIMARY KEY AUTOINCREMENT)", "INSERT INTO counted VALUES (1)", "ANALYZE",
		"CREATE TRIGGER noted AFTER INSERT ON notes BEGIN DELETE FROM counted; END",
	},
	names:   []string{"t", "u", "t_a", "w", "y", "z", "p", "q"},
	tables:  "SELECT name FROM sqlite_schema WHERE type = 'table'",
	views:   "SELECT name FROM sqlite_schema WHERE type = 'view'",
	columns: "SELECT name FROM pragma_table_info(?)",
	indexes: "SELECT name FROM pragma_index_list(?)",
	statements: slices.Concat(commonStatements, []string{
		"CREATE TABLE {new} (id text PRIMARY KEY, a integer REFERENCES {u})",
		"CREATE TABLE {new} (id text, a integer, PRIMARY KEY (id, a)) WITHOUT ROWID",
		"ALTER TABLE {t} ADD {n} integer REFERENCES {u} ({d})",
		"CREATE UNIQUE INDEX {x} ON {t} ({c}) WHERE {c} > 0",
		"CREATE UNIQUE INDEX {x} ON {t} (abs({c}))",
		"ALTER TABLE {t} ADD {n} integer CONSTRAINT {x} CHECK ({n} > 0) CHECK ({c} < 9)",
		"DROP INDEX {i}",
	}),
}
