package postgres_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/scope"
)

func TestRowsThatWereNeverCountedAreUnknown(t *testing.T) {
	s := newSource(t)
	s.Exec(t, `
		CREATE TABLE fresh (id int PRIMARY KEY) WITH (autovacuum_enabled = off);
		CREATE TABLE counted (id int);
		CREATE TABLE split (id int) PARTITION BY LIST (id);
		CREATE TABLE vacant PARTITION OF split FOR VALUES IN (0);
		CREATE TABLE filled PARTITION OF split DEFAULT WITH (autovacuum_enabled = off);
		INSERT INTO fresh VALUES (1); INSERT INTO counted VALUES (1); INSERT INTO split VALUES (1);
		ANALYZE counted, vacant`)
	snapshot := s.readWhole(t)
	for table, want := range map[string]string{"fresh": "", "split": "", "counted": "1"} {
		assert.Equal(t, want, s.item(t, snapshot, "public", table).Attributes.Get(catalog.AttrRowCount), table)
	}
}

func TestBytesThatAreNotUTF8CostNothingElse(t *testing.T) {
	server := pgtest.Fresh(t)
	require.NoError(t, server.Exec(t.Context(), "postgres", "CREATE DATABASE old ENCODING 'SQL_ASCII' TEMPLATE template0 LC_COLLATE 'C' LC_CTYPE 'C'"))
	// Each ~ becomes é in Latin-1, and each ^ è.
	run := func(statements string) {
		escaped := strings.NewReplacer("'", "''", "~", `\xe9`, "^", `\xe8`).Replace(statements)
		require.NoError(t, server.Exec(t.Context(), "old", "DO $$ BEGIN EXECUTE E'"+escaped+"'; END $$"))
	}
	run(`CREATE ROLE "ren~"; CREATE SCHEMA "ann~e"; CREATE TYPE "humeur~" AS ENUM ('~');
		CREATE TABLE "ann~e"."caf~" ("cl~" int PRIMARY KEY, mood "humeur~" DEFAULT '~');
		CREATE TABLE "ann~e"."caf^" (id int REFERENCES "ann~e"."caf~");
		CREATE TABLE noted (id int); COMMENT ON COLUMN noted.id IS 'd~j'; ALTER TABLE noted OWNER TO "ren~";
		CREATE VIEW seen AS SELECT "cl~" AS id FROM "ann~e"."caf~";
		CREATE FUNCTION "f~"() RETURNS int LANGUAGE sql AS 'SELECT 1';
		CREATE TABLE "naïve" (id int)`)
	const schema, table, key = "ann\uFFFDE9e", "caf\uFFFDE9", "cl\uFFFDE9"
	snapshot := try.Read(t, postgres.Connector{}, server.URL("old"))
	assert.Empty(t, snapshot.Coverage().Gaps())
	assert.Equal(t, key, try.Item(t, snapshot, "old", schema, table).Fields[0].Name)
	assert.Equal(t, []catalog.Reference{{
		To: catalog.Name{Path: []string{"old", schema, table}}, Relation: catalog.References,
		Columns: []catalog.ColumnPair{{From: "id", To: key}},
	}}, try.Item(t, snapshot, "old", schema, "caf\uFFFDE8").References)
	assert.Contains(t, try.Item(t, snapshot, "old", "public", "seen").Query.SQL, table)
	assert.Len(t, try.Item(t, snapshot, "old", "public", "naïve").Fields, 1)

	warnings := strings.Join(snapshot.Warnings(), "\n")
	assert.Contains(t, warnings, "old.public.noted has bytes that are not valid text (in the owner, the description of column id)")
	assert.Contains(t, warnings, "old.public.seen has bytes that are not valid text (in the definition)")
	assert.NotContains(t, warnings, "naïve")

	place := scope.Place{"old", schema, table}
	try.Item(t, try.Read(t, postgres.Connector{}, server.URL("old"), place.String()), place...)

	// The names of databases are shared by all of them, whatever their encodings.
	require.NoError(t, server.Exec(t.Context(), "postgres", "CREATE DATABASE other"))
	require.NoError(t, server.Exec(t.Context(), "other", "CREATE TABLE inside (id int)"))
	run(`ALTER DATABASE other RENAME TO "autr~"`)
	snapshot = try.Read(t, postgres.Connector{}, server.URL(""))
	assert.Empty(t, snapshot.Coverage().Gaps())
	try.Item(t, snapshot, "autr\uFFFDE9", "public", "inside")
}

func TestAByteThatItsCodePageLacksCostsNothingElse(t *testing.T) {
	server := pgtest.Fresh(t)
	require.NoError(t, server.Exec(t.Context(), "postgres", `CREATE DATABASE west ENCODING 'WIN1252' TEMPLATE template0 LC_COLLATE 'C' LC_CTYPE 'C'`))
	require.NoError(t, server.Exec(t.Context(), "west", `DO $$ BEGIN EXECUTE E'CREATE TABLE "a\x9d" (id int);
		CREATE TABLE "\x80" ("cl\xe9" int PRIMARY KEY); CREATE TABLE child (id int REFERENCES "\x80")'; END $$`))
	snapshot := try.Read(t, postgres.Connector{}, server.URL("west"))
	assert.Empty(t, snapshot.Coverage().Gaps())
	assert.Len(t, snapshot.Warnings(), 1)
	try.Item(t, snapshot, "west", "public", "a\uFFFD9D")
	assert.Equal(t, "clé", try.Item(t, snapshot, "west", "public", "child").References[0].Columns[0].To)
	try.Item(t, try.Read(t, postgres.Connector{}, server.URL("west"), `west.public."€"`, `west.public."Ω"`), "west", "public", "€")
}
