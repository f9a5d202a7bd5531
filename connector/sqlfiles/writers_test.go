package sqlfiles_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/mysql"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/connector/sqlfiles"
	"github.com/stocktake/stocktake/connector/sqlite"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/mysqltest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/testfiles"
)

type migration struct {
	sql  string
	want catalog.Restriction
}

const leaked = "hunter2secret"

// judgeMigrations runs each on a server and adds it to a folder, and syncs both. Each must break writers as it
// should, and break nothing else.
func judgeMigrations(t *testing.T, s server, migrations []migration) {
	connectors := []connector.Connector{sqlfiles.Connector{}, postgres.Connector{}, mysql.Connector{}, sqlite.Connector{}}
	r, dir, history := rig.New(t, nil, harvest.Options{Connectors: connectors}), t.TempDir(), ""
	for i, m := range migrations {
		for statement := range strings.SplitSeq(m.sql, ";") {
			_, err := s.db.ExecContext(t.Context(), statement)
			require.NoError(t, err, statement)
		}
		history += m.sql + ";\n"
		testfiles.Write(t, dir, files{"V1__all.sql": history})
		for code, url := range map[string]string{"live": s.url, "folder": "sql:" + dir + s.settings} {
			if i == 0 {
				r.Put(harvest.Spec{Code: code, URL: url})
			}
			run := r.Sync(code)
			require.Zero(t, run.Warnings, run.Notes)
			var got []string
			for _, line := range rig.All(t, r.Harvester.Lines(t.Context(), run.ID, harvest.LineOptions{})) {
				assert.NotContains(t, line.Old+line.New+line.Reason, leaked)
				// With no ids, a column that is renamed goes missing.
				if line.Breaking && (!strings.Contains(m.sql, "RENAME COLUMN") || line.BreaksWriters != "") {
					got = append(got, line.Field+" "+string(line.BreaksWriters))
					assert.Equal(t, m.want, line.BreaksWriters, "%s: %s: %+v", code, m.sql, line)
				}
			}
			assert.Len(t, got, min(1, len(m.want)), "%s: %s", code, m.sql)
			for _, asset := range r.Assets(code) {
				assert.NotContains(t, asset.Attributes.Get(catalog.AttrChecks)+asset.Attributes.Get(catalog.AttrIndexes), leaked)
			}
		}
	}
}

const withSecret = "CHECK (note <> 'postgres://app:" + leaked + "@db/shop')"

var serverMigrations = []migration{
	{"CREATE TABLE t (id integer PRIMARY KEY, n integer DEFAULT 1, m integer, note varchar(99), CHECK (n > 0))", ""},
	{"ALTER TABLE t ADD a integer NOT NULL", catalog.RestrictRequired},
	{"ALTER TABLE t ADD b integer NOT NULL DEFAULT 0", ""},
	{"ALTER TABLE t ADD c integer UNIQUE CHECK (c > 0), ADD doc json", ""},
	{"ALTER TABLE t ALTER n DROP DEFAULT", catalog.RestrictDefault},
	{"ALTER TABLE t ADD UNIQUE (n)", catalog.RestrictUnique},
	{"CREATE INDEX plain ON t (m)", ""},
	{"ALTER TABLE t ADD CONSTRAINT known CHECK (note IN ('a', 'b'))", catalog.RestrictCheck},
	{"ALTER TABLE t DROP CONSTRAINT known; ALTER TABLE t ADD CONSTRAINT wider CHECK (note IN ('a', 'b', 'c'))", ""},
	{"ALTER TABLE t RENAME COLUMN n TO amount", ""},
	{"ALTER TABLE t ADD " + withSecret, catalog.RestrictCheck},
}

func TestWhatBreaksWritersOnPostgreSQL(t *testing.T) {
	judgeMigrations(t, postgresServer(t), slices.Concat(serverMigrations, []migration{
		{"ALTER TABLE t ALTER m SET NOT NULL", catalog.RestrictNotNull},
		{"ALTER TABLE t ADD i integer GENERATED ALWAYS AS IDENTITY, ADD s serial", ""},
		{"ALTER TABLE t ADD g integer NOT NULL GENERATED ALWAYS AS (id + 1) STORED", ""},
		{"ALTER TABLE t ALTER i DROP IDENTITY", catalog.RestrictDefault},
		{"ALTER TABLE t ALTER note TYPE text", ""},
		{"CREATE UNIQUE INDEX ON t (lower(note)) WHERE note <> 'password=" + leaked + "'", catalog.RestrictUnique},
		{"CREATE TYPE mood AS ENUM ('calm', 'cross'); ALTER TABLE t ADD mood mood CHECK (mood <> 'cross')", ""},
		{"ALTER TYPE mood ADD VALUE 'glad' BEFORE 'cross'", ""},
		{"ALTER TYPE mood RENAME VALUE 'cross' TO 'angry'", catalog.RestrictEnum},
		{
			"ALTER TABLE t DROP CONSTRAINT t_mood_check; ALTER TYPE mood RENAME TO old; CREATE TYPE mood AS ENUM ('calm');" +
				"ALTER TABLE t ALTER mood TYPE mood USING mood::text::mood; DROP TYPE old",
			catalog.RestrictEnum,
		},
	}))
}

func TestWhatBreaksWritersOnMariaDB(t *testing.T) {
	judgeMigrations(t, mysqlServer(t, mysqltest.Fresh(t)), slices.Concat(serverMigrations, []migration{
		{"ALTER TABLE t MODIFY m integer NOT NULL", catalog.RestrictNotNull},
		{"ALTER TABLE t ADD mood enum('calm','cross')", ""},
		{"ALTER TABLE t MODIFY mood enum('calm','glad','cross')", ""},
		{"ALTER TABLE t MODIFY mood enum('calm','glad')", catalog.RestrictEnum},
		{"CREATE TABLE u (a integer)", ""},
		{"ALTER TABLE u ADD id integer AUTO_INCREMENT PRIMARY KEY", ""},
	}))
}

func TestWhatBreaksWritersOnSQLite(t *testing.T) {
	rebuilt := func(columns string) string {
		return "CREATE TABLE next (" + columns + "); DROP TABLE t; ALTER TABLE next RENAME TO t"
	}
	judgeMigrations(t, sqliteServer(t), []migration{
		{"CREATE TABLE t (n integer DEFAULT 1 CHECK (n > 0), note text)", ""},
		{rebuilt("n integer DEFAULT 1, note text, CONSTRAINT positive CHECK (\"n\">0)"), ""},
		{rebuilt("n integer DEFAULT 1 NOT NULL, note text"), catalog.RestrictNotNull},
		{rebuilt("n integer NOT NULL, note text"), catalog.RestrictDefault},
		{rebuilt("n integer NOT NULL, note text, a integer NOT NULL"), catalog.RestrictRequired},
		{rebuilt("n integer NOT NULL, note text " + withSecret + ", a integer NOT NULL"), catalog.RestrictCheck},
		{"CREATE UNIQUE INDEX one ON t (note) WHERE a > 0", catalog.RestrictUnique},
		{"ALTER TABLE t RENAME COLUMN note TO remark", ""},
	})
}
