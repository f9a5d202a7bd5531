package harvest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/connector/sqlfiles"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/scope"
)

const checkedShop = `
CREATE TYPE state AS ENUM ('new', 'paid');
CREATE TABLE customers (id serial PRIMARY KEY, name varchar(100) NOT NULL, email text, since timestamptz DEFAULT now(), vip bool);
CREATE TABLE orders (id serial PRIMARY KEY, customer int REFERENCES customers, total numeric(10,2) CHECK (total >= 0),
	note text, state state DEFAULT 'new', closed date, touched timestamp);
CREATE TABLE scratch (x int);
CREATE TABLE log (at timestamp, what text);
CREATE VIEW v1 AS SELECT id, total, note FROM orders;
CREATE VIEW v2 AS SELECT id, total FROM v1;
CREATE VIEW names AS SELECT name FROM customers;
CREATE PROCEDURE close(n int) LANGUAGE plpgsql AS $$ BEGIN UPDATE orders SET closed = now() WHERE id < n; END $$;
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$
	BEGIN NEW.touched := now(); INSERT INTO log VALUES (now(), 'touched'); RETURN NEW; END $$;
CREATE TRIGGER touching BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION touch();
CREATE FUNCTION next(a int) RETURNS int LANGUAGE sql AS $$ SELECT a + 1 $$;
CREATE VIEW nexts AS SELECT next(id) FROM customers;
CREATE SCHEMA old; CREATE TABLE old.t (a int); CREATE VIEW old.w AS SELECT a FROM old.t;
`

var checkedConnectors = connector.Set{postgres.Connector{}, sqlfiles.Connector{}}

func rigWithShop(t *testing.T) *rig.Rig {
	db := pgtest.Shared(t).NewDatabase(t)
	db.Exec(t, checkedShop)
	r := rig.New(t, nil, harvest.Options{Connectors: checkedConnectors, Keyring: harvest.Keys{harvest.NewSecretKey()}})
	r.Put(harvest.Spec{Code: "pg", URL: db.URL()})
	r.Sync("pg")
	return r
}

func checkSQL(t *testing.T, r *rig.Rig, sql string) *harvest.Check {
	check, err := r.Harvester.CheckMigration(t.Context(), "pg", harvest.Migration{Scripts: []harvest.Script{{Name: "m.sql", SQL: sql}}})
	require.NoError(t, err)
	return check
}

func checkURL(t *testing.T, r *rig.Rig, url string) (*harvest.Check, error) {
	c, config, err := checkedConnectors.Parse(url)
	require.NoError(t, err)
	candidate, err := connector.Capture(t.Context(), c, config, scope.Filter{})
	require.NoError(t, err)
	return r.Harvester.CheckCandidate(t.Context(), "pg", candidate, harvest.CandidateOptions{})
}

// broken returns the names of what a check says would fail.
func broken(check *harvest.Check) (names []string) {
	seen := map[string]bool{}
	for i := range check.Findings {
		for _, a := range check.Findings[i].Outermost() {
			if a.Effect == "breaks" && !seen[a.Name] {
				seen[a.Name], names = true, append(names, a.Name)
			}
		}
	}
	return names
}

func TestACheckSaysWhatAMigrationBreaks(t *testing.T) {
	t.Parallel()
	r := rigWithShop(t)
	before := len(r.Feed())
	for sql, want := range map[string][]string{
		"ALTER TABLE orders DROP note":                            {"v1", "v2"},
		`ALTER TABLE "public".Orders DROP IF EXISTS note CASCADE`: {"v1", "v2"},
		"DO $$ BEGIN ALTER TABLE orders DROP note; END $$":        {"v1", "v2"},
		"ALTER TABLE orders DROP closed":                          {"close(integer)"},
		"ALTER TABLE orders RENAME TO purchases":                  {"close(integer)"},
		"ALTER TABLE orders DROP touched":                         {"touch()", "touching on orders"},
		"ALTER TABLE log ADD who text NOT NULL":                   {"touch()", "touching on orders"},
		"ALTER TABLE customers ALTER name TYPE varchar(10)":       {"names"},
		"DROP FUNCTION next(int)":                                 {"nexts"},
		"DROP VIEW v1; CREATE VIEW v1 AS SELECT id FROM orders":   {"v2"},
		"DROP VIEW names, nexts; DROP TABLE customers":            nil, // the server refuses, for the foreign key
		`CREATE TABLE copy (LIKE orders); ALTER TABLE copy DROP closed;
		 ALTER TABLE orders RENAME TO former; ALTER TABLE copy RENAME TO orders`: {"close(integer)"},
	} {
		check := checkSQL(t, r, sql)
		assert.Equal(t, harvest.Breaks, check.Verdict, sql)
		assert.ElementsMatch(t, want, broken(check), sql)
	}
	for _, sql := range []string{
		"DROP TABLE scratch",
		"DROP SCHEMA old CASCADE",
		"ALTER TABLE orders RENAME total TO amount; ALTER TABLE customers RENAME TO clients",
		"ALTER TABLE orders ADD shop int NOT NULL", // nothing inserts into it
		"ALTER TABLE customers ALTER id TYPE bigint; CREATE INDEX CONCURRENTLY ON orders (total); GRANT SELECT ON orders TO public",
		"DROP VIEW names, nexts; DROP TABLE customers CASCADE",
		"DROP VIEW v2, v1; ALTER TABLE orders DROP total; CREATE VIEW v1 AS SELECT id, note FROM orders",
		"DROP FUNCTION next(int); CREATE FUNCTION next(b integer) RETURNS int LANGUAGE sql AS $$ SELECT 2 $$",
		"ALTER TABLE orders DROP closed; DROP PROCEDURE close",
		`ALTER TABLE orders DROP touched;
		 CREATE OR REPLACE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$`,
		"CREATE FUNCTION clear(t text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'DROP TABLE ' || t; END $$",
		"-- +goose Up\nALTER TABLE orders ADD shop int;\n-- +goose Down\nDROP TABLE orders CASCADE;",
	} {
		check := checkSQL(t, r, sql)
		assert.Equal(t, harvest.Passes, check.Verdict, "%s: %+v", sql, check)
	}
	for _, sql := range []string{
		"ALTER TABEL orders DROP note",
		"ALTER TABLE orders SHED note",
		"ALTER TABLE ordres DROP note",
		"ALTER TABLE t DROP a", // it is in another schema
		"DROP OWNED BY postgres",
		`\i other.sql`,
		"DO $$ DECLARE t text; BEGIN FOR t IN SELECT tablename FROM pg_tables LOOP EXECUTE 'DROP TABLE ' || t; END LOOP; END $$",
		"CREATE PROCEDURE p() LANGUAGE plpgsql AS $$ BEGIN ALTER TABLE orders DROP note; END $$; CALL p()",
		"CREATE FUNCTION clear(t text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'DROP TABLE ' || t; END $$;\nSELECT clear(note) FROM orders",
	} {
		check := checkSQL(t, r, sql)
		assert.Equal(t, harvest.Unknown, check.Verdict, "%s: %+v", sql, check)
	}
	assert.Len(t, r.Feed(), before)
}

func TestACheckOfACandidateAgreesWithItsMigration(t *testing.T) {
	t.Parallel()
	r := rigWithShop(t)
	for _, sql := range []string{
		"SELECT 1",
		"DROP TABLE scratch",
		"ALTER TABLE orders DROP closed",
		"ALTER TABLE orders DROP closed; DROP PROCEDURE close",
		"ALTER TABLE orders DROP touched",
		"ALTER TABLE orders RENAME TO purchases",
		"ALTER TABLE orders RENAME total TO amount; ALTER TABLE customers RENAME TO clients",
		"ALTER TABLE log ADD who text NOT NULL",
		"DROP VIEW v2, v1; ALTER TABLE orders DROP total; CREATE VIEW v1 AS SELECT id, note FROM orders",
	} {
		want := checkSQL(t, r, sql)
		db, folder := pgtest.Shared(t).NewDatabase(t), t.TempDir()
		db.Exec(t, checkedShop+sql)
		require.NoError(t, os.WriteFile(filepath.Join(folder, "1.sql"), []byte(checkedShop+sql), 0o600))
		for _, url := range []string{db.URL(), "sql:" + folder + "?dialect=postgres"} {
			got, err := checkURL(t, r, url)
			require.NoError(t, err)
			assert.Equal(t, want.Verdict, got.Verdict, "%s at %s: %+v", sql, url, got)
			assert.Subset(t, broken(want), broken(got), sql)
			assert.Equal(t, len(want.Findings) == 0, len(got.Findings) == 0, "%s at %s: %+v", sql, url, got)
		}
	}
	_, err := checkURL(t, r, pgtest.Shared(t).NewDatabase(t).URL())
	require.ErrorIs(t, err, catalog.ErrInvalid)
	assert.ErrorContains(t, err, "nothing in common")
}

func TestANewScriptThatCannotBeReadIsNoPass(t *testing.T) {
	t.Parallel()
	for _, sql := range []string{
		"ALTER TABLE orders DORP closed",
		"ALTER TABLE orders ADD note text, DORP closed",
		"ALTER TABLE orders DROP closed, ADD (",
		"DO $$ BEGIN EXECUTE 'ALTER TABLE orders DROP ' || (SELECT what FROM log); END $$",
	} {
		folder := t.TempDir()
		url := "sql:" + folder + "?dialect=postgres"
		write := func(name, text string) {
			require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
		}
		write("1.sql", checkedShop)
		write("2.sql", "ALTER TABLE scratch FROBNICATE")
		r := rig.New(t, nil, harvest.Options{Connectors: checkedConnectors})
		r.Put(harvest.Spec{Code: "pg", URL: url})
		assert.Contains(t, strings.Join(r.Sync("pg").Notes, "\n"), `what "ALTER TABLE scratch FROBNICATE" does is not known`)
		merged, err := checkURL(t, r, url)
		require.NoError(t, err)
		assert.Equal(t, harvest.Passes, merged.Verdict, "what was merged before stops no later request: %+v", merged)

		write("3.sql", sql)
		got, err := checkURL(t, r, url)
		require.NoError(t, err)
		assert.NotEqual(t, harvest.Passes, got.Verdict, "%s: %+v", sql, got)
		assert.NotEmpty(t, got.Unread, sql)
		assert.NotEmpty(t, checkSQL(t, r, sql).Unread, sql)
	}
}

func TestAReportKeepsNamesAsText(t *testing.T) {
	t.Parallel()
	const hostile = "a`|\n::error::@team 100%"
	check := harvest.Check{Source: "pg", Verdict: harvest.Breaks, Findings: []harvest.Finding{{
		Line:     catalog.Line{Op: catalog.OpMissing, Kind: catalog.KindTable, Key: catalog.Key{"pg", hostile}, Breaking: true},
		Position: harvest.Position{File: "a,b:c.sql", Row: 3}, Breaks: true,
	}}}
	var markdown, annotations strings.Builder
	require.NoError(t, check.WriteMarkdown(&markdown))
	require.NoError(t, check.WriteAnnotations(&annotations))
	assert.Contains(t, markdown.String(), "drops table `` pg.\"a`| ::error::@team 100%\" ``\n")
	assert.Equal(t, "::error file=a%2Cb%3Ac.sql,line=3,title=Breaks::This drops table pg.\"a`| ::error::@team 100%25\"\n", annotations.String())

	for range 12 {
		check.Findings = append(check.Findings, check.Findings...)
	}
	markdown.Reset()
	require.NoError(t, check.WriteMarkdown(&markdown))
	assert.Less(t, markdown.Len(), 65_536)
	assert.Contains(t, markdown.String(), "did not fit")
}
