package postgres_test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/snapshot"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/scope"
)

// tangled has a little of every way in which one thing shows in the description of another.
const tangled = `
	CREATE SCHEMA a; CREATE SCHEMA b;
	CREATE TYPE a.mood AS ENUM ('low', 'high'); CREATE TYPE a.pair AS (x int, y int);
	CREATE DOMAIN b.code AS text CHECK (VALUE <> '');
	CREATE COLLATION a.plain FROM "C"; CREATE SEQUENCE b.counter; CREATE TEXT SEARCH CONFIGURATION a.words (COPY = simple);
	CREATE FUNCTION a.twice(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 2 * n';
	CREATE OPERATOR a.## (RIGHTARG = int, FUNCTION = a.twice);
	CREATE TABLE a.people (id serial PRIMARY KEY, name text, mood a.mood DEFAULT 'low', spot a.pair, codes b.code[]);
	CREATE TABLE a.shape (w int, h int); CREATE TABLE a.lone (id int, note text); CREATE TABLE a.heir () INHERITS (a.lone);
	CREATE TABLE b.orders (id int PRIMARY KEY DEFAULT nextval('b.counter'), buyer int REFERENCES a.people,
		total int DEFAULT a.twice(1), boxes a.shape[], double int GENERATED ALWAYS AS (total * 2) STORED);
	ALTER TABLE b.orders ADD CHECK (total > 0) NOT VALID; CREATE INDEX ON b.orders (buyer);
	CREATE UNIQUE INDEX ON a.shape (w); ALTER TABLE a.people ADD CHECK (mood <> 'high' OR a.twice(id) > 0);
	CREATE TABLE b.log (day int PRIMARY KEY, buyer int REFERENCES a.people) PARTITION BY RANGE (day);
	CREATE TABLE b.log1 PARTITION OF b.log FOR VALUES FROM (0) TO (10);
	CREATE TABLE b.spare (day int PRIMARY KEY, buyer int);
	CREATE TABLE a.notes (day int REFERENCES b.log, other int REFERENCES b.spare, first int REFERENCES b.log1);
	CREATE VIEW b.sales AS SELECT o.id, p.name COLLATE a.plain, (p.spot).x, OPERATOR(a.##) o.total AS t,
		to_tsvector('a.words', p.name) FROM b.orders o JOIN a.people p ON p.id = o.buyer WHERE p.mood = 'high';
	CREATE VIEW b.boxes AS SELECT 1 AS one FROM b.orders o, unnest(o.boxes) u;
	CREATE VIEW a.early AS SELECT day FROM b.log1 UNION SELECT day FROM b.spare;
	CREATE VIEW a.joined AS SELECT id FROM a.lone JOIN a.people USING (id);
	CREATE MATERIALIZED VIEW a.top AS SELECT id FROM b.sales;
	CREATE FUNCTION b.names() RETURNS TABLE (name text) LANGUAGE sql AS 'SELECT note FROM a.lone';
	CREATE VIEW b.named AS SELECT name FROM b.names();
	CREATE FUNCTION b.audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO a.lone SELECT NEW.id; RETURN NEW; END';
	CREATE TRIGGER audit AFTER INSERT ON b.orders FOR EACH ROW EXECUTE FUNCTION b.audit();
	CREATE FOREIGN DATA WRAPPER far; CREATE SERVER there FOREIGN DATA WRAPPER far OPTIONS (host 'h');
	CREATE FOREIGN TABLE b.remote (id int) SERVER there OPTIONS (table_name 't');`

// A change selects the statements that could be run. In it, @ is a fresh name and ~ the prefix of the test's roles.
func changes() []string {
	relations := func(kinds, ddl string) string {
		return `SELECT format($$` + ddl + `$$, oid::regclass) FROM pg_class
			WHERE oid >= 16384 AND relpersistence <> 't' AND strpos('` + kinds + `', relkind) > 0`
	}
	columns := func(kinds, ddl string) string {
		return `SELECT format($$` + ddl + `$$, attrelid::regclass, attname) FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
			WHERE c.oid >= 16384 AND attnum > 0 AND NOT attisdropped AND strpos('` + kinds + `', relkind) > 0`
	}
	own := func(ddl, values, rows string) string {
		return `SELECT format($$` + ddl + `$$, ` + values + `) FROM ` + rows + ` AND oid >= 16384`
	}
	fixed := func(ddl string) string { return `SELECT $ddl$` + ddl + `$ddl$` }
	return []string{
		relations("rp", `COMMENT ON TABLE %s IS '@'`), relations("rp", `COMMENT ON TABLE %s IS NULL`),
		relations("v", `COMMENT ON VIEW %s IS '@'`), relations("rpvmfS", `ALTER TABLE %s RENAME TO @`),
		relations("rpv", `ALTER TABLE %s OWNER TO ~owner`), relations("rpf", `ALTER TABLE %s ADD @ int`),
		relations("r", `ALTER TABLE %s ADD name text`), relations("r", `ALTER TABLE %s SET UNLOGGED`),
		relations("rpv", `GRANT SELECT ON %s TO PUBLIC`), relations("rv", `CREATE VIEW public.@ AS SELECT * FROM %s`),
		relations("r", `CREATE TABLE public.@ (LIKE %s INCLUDING ALL)`), relations("rpvS", `ALTER TABLE %s SET SCHEMA public`),
		relations("r", `DROP TABLE %s`), relations("i", `DROP INDEX %s`), relations("S", `ALTER SEQUENCE %s RENAME TO @`),
		relations("r", `INSERT INTO %s DEFAULT VALUES; ANALYZE %1$s`), relations("rp", `ANALYZE %s`),
		relations("p", `CREATE TABLE public.@ PARTITION OF %s DEFAULT`), relations("c", `ALTER TYPE %s ADD ATTRIBUTE @ int`),
		columns("rpvf", `COMMENT ON COLUMN %s.%I IS '@'`), columns("rpv", `COMMENT ON COLUMN %s.%I IS NULL`),
		columns("rpvmf", `ALTER TABLE %s RENAME %I TO @`), columns("c", `ALTER TYPE %s RENAME ATTRIBUTE %I TO @`),
		columns("rpv", `ALTER TABLE %s ALTER %I SET DEFAULT length('@')`), columns("rp", `ALTER TABLE %s ALTER %I DROP DEFAULT`),
		columns("rp", `ALTER TABLE %s ALTER %I SET NOT NULL`), columns("rp", `ALTER TABLE %s ALTER %I TYPE bigint`),
		columns("rp", `ALTER TABLE %s DROP %I`), columns("rm", `CREATE UNIQUE INDEX ON %s (%I)`),
		columns("f", `ALTER FOREIGN TABLE %s ALTER %I OPTIONS (column_name '@')`),
		own(`ALTER TABLE %s DROP CONSTRAINT %I`, `conrelid::regclass, conname`, `pg_constraint WHERE conrelid <> 0`),
		own(`ALTER TABLE %s ADD FOREIGN KEY (id) REFERENCES %1$s`, `conrelid::regclass`, `pg_constraint WHERE contype = 'p'`),
		own(`CREATE OR REPLACE VIEW %s AS SELECT * FROM (%s) @`, `oid::regclass, rtrim(pg_get_viewdef(oid), ';')`, `pg_class WHERE relkind = 'v'`),
		own(`ALTER TABLE %s DETACH PARTITION %s`, `pg_partition_root(oid), oid::regclass`, `pg_class WHERE relispartition AND relkind = 'r'`),
		own(`ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (10) TO (20)`,
			`(SELECT partrelid::regclass FROM pg_partitioned_table), oid::regclass`, `pg_class WHERE relkind = 'r' AND relnatts = 2`),
		own(`ALTER TYPE %s RENAME TO @`, `oid::regtype`, `pg_type WHERE typtype IN ('e', 'd')`),
		own(`ALTER TYPE %s RENAME TO @`, `reltype::regtype`, `pg_class WHERE relkind = 'c'`),
		own(`ALTER TYPE %s RENAME VALUE %L TO '@'`, `enumtypid::regtype, enumlabel`, `pg_enum WHERE true`),
		own(`ALTER SCHEMA %I RENAME TO @`, `nspname`, `pg_namespace WHERE nspname !~ '^pg_'`),
		own(`COMMENT ON SCHEMA %I IS '@'`, `nspname`, `pg_namespace WHERE nspname !~ '^pg_'`),
		own(`ALTER FUNCTION %s RENAME TO @`, `oid::regprocedure`, `pg_proc WHERE true`),
		own(`COMMENT ON FUNCTION %s IS '@'`, `oid::regprocedure`, `pg_proc WHERE true`),
		own(`ALTER EXTENSION plpgsql ADD FUNCTION %s`, `oid::regprocedure`, `pg_proc WHERE proretset`),
		own(`CREATE OR REPLACE FUNCTION %s RETURNS TABLE (name text) LANGUAGE sql AS 'SELECT ''@'''`, `oid::regprocedure`, `pg_proc WHERE proretset`),
		own(`ALTER TRIGGER %I ON %s RENAME TO @`, `tgname, tgrelid::regclass`, `pg_trigger WHERE NOT tgisinternal`),
		own(`ALTER TABLE %s DISABLE TRIGGER USER`, `tgrelid::regclass`, `pg_trigger WHERE NOT tgisinternal`),
		own(`ALTER COLLATION %s.%I RENAME TO @`, `collnamespace::regnamespace, collname`, `pg_collation WHERE true`),
		own(`ALTER OPERATOR %s SET SCHEMA public`, `oid::regoperator`, `pg_operator WHERE true`),
		own(`ALTER TEXT SEARCH CONFIGURATION %s RENAME TO @`, `oid::regconfig`, `pg_ts_config WHERE true`),
		own(`ALTER SERVER %I OPTIONS (SET host '@')`, `srvname`, `pg_foreign_server WHERE true`),
		own(`ALTER ROLE %I RENAME TO ~owner@; CREATE ROLE ~owner`, `rolname`, `pg_roles WHERE rolname = '~owner'`),
		own(`COMMENT ON DATABASE %I IS '@'`, `datname`, `pg_database WHERE datname = current_database()`),
		own(`ALTER DATABASE %I SET search_path = a, b`, `datname`, `pg_database WHERE datname = current_database()`),
		columns("rp", `ALTER TABLE %s ADD CHECK (%I IS NOT NULL OR 'b.spare'::regclass IS NULL)`),
		columns("rpm", `CREATE INDEX ON %s (%I) WHERE 'a.shape'::regclass IS NOT NULL`),
		columns("r", `CREATE INDEX ON %s (a.twice(%I))`), relations("iI", `ALTER INDEX %s RENAME TO @`),
		relations("iI", `COMMENT ON INDEX %s IS '@'`), relations("i", `REINDEX INDEX CONCURRENTLY %s`),
		own(`ALTER TABLE %s RENAME CONSTRAINT %I TO @`, `conrelid::regclass, conname`, `pg_constraint WHERE conrelid <> 0`),
		own(`ALTER TABLE %s VALIDATE CONSTRAINT %I`, `conrelid::regclass, conname`, `pg_constraint WHERE NOT convalidated`),
		own(`ALTER TABLE %s DROP CONSTRAINT %I`, `conrelid::regclass, conname`, `pg_constraint WHERE contype = 'c'`),
		own(`ALTER DOMAIN %s ADD CHECK (VALUE <> '@')`, `oid::regtype`, `pg_type WHERE typtype = 'd'`),
		own(`ALTER DOMAIN %s DROP CONSTRAINT %I`, `contypid::regtype, conname`, `pg_constraint WHERE contypid <> 0`),
		own(`ALTER TYPE %s ADD VALUE '@'`, `oid::regtype`, `pg_type WHERE typtype = 'e'`),
		own(`ALTER TYPE %s ADD VALUE '@' BEFORE %L`, `enumtypid::regtype, enumlabel`, `pg_enum WHERE true`),
		columns("r", `ALTER TABLE %s ADD EXCLUDE (%I WITH =)`), columns("r", `CREATE INDEX ON %s USING hash (%I)`),
		own(`ALTER TABLE %s ADD UNIQUE USING INDEX %I`, `(SELECT indrelid::regclass FROM pg_index WHERE indexrelid = oid), relname`,
			`pg_class WHERE relkind = 'i'`),
		relations("p", `CREATE INDEX ON ONLY %s (day)`), // which is not valid while there are partitions
		fixed(`COMMENT ON SCHEMA public IS NULL`),       // initdb wrote it
		fixed(`CREATE TEMPORARY TABLE @ (id int)`), fixed(`VACUUM FREEZE pg_attribute`), fixed(`VACUUM FULL pg_class`),
		fixed(`REVOKE EXECUTE ON FUNCTION pg_get_viewdef(oid) FROM PUBLIC`), fixed(`REVOKE SELECT ON pg_description FROM PUBLIC`),
	}
}

// mutate runs one of the statements that a change selects, if the server takes any.
func (s source) mutate(t *testing.T, random *rand.Rand, change string) (ran string) {
	t.Helper()
	db := s.Open(t)
	defer db.Close()
	change = strings.NewReplacer("!~", "!~", "@", fmt.Sprint("n", random.Uint32()), "~", s.role).Replace(change)
	statements := lines(t, db, change+" ORDER BY 1")
	for _, i := range random.Perm(len(statements)) {
		if _, err := db.ExecContext(t.Context(), statements[i]); err == nil {
			return statements[i]
		}
	}
	return ""
}

func (s source) regrant(t *testing.T) {
	t.Helper()
	s.Exec(t, `DO $$ BEGIN
		IF NOT has_table_privilege('public', 'pg_description', 'SELECT') THEN GRANT SELECT ON pg_description TO PUBLIC; END IF;
		IF NOT has_function_privilege('public', 'pg_get_viewdef(oid)', 'EXECUTE') THEN GRANT EXECUTE ON FUNCTION pg_get_viewdef(oid) TO PUBLIC; END IF;
		END $$`)
}

func newTangle(t *testing.T) source {
	t.Helper()
	s := newSource(t)
	s.Exec(t, tangled+"CREATE ROLE "+s.role+"owner")
	return s
}

// follow reads the database after an earlier reading, and returns what to follow next.
func (s source) follow(t *testing.T, saved [][]byte) (*catalog.Snapshot, [][]byte) {
	t.Helper()
	conn, err := connector.Open(t.Context(), postgres.Connector{}, parse(t, s.url))
	require.NoError(t, err)
	defer conn.Close()
	into := catalog.NewSnapshot(conn.Origin(), scope.Filter{})
	earlier, _ := snapshot.Load("", saved)
	into.Follow(earlier)
	_, err = conn.Fill(t.Context(), into, 0)
	require.NoError(t, err)
	if parts := into.Save(""); parts != nil {
		saved = parts
	}
	return into, saved
}

func TestNoChangeHidesBehindAVersion(t *testing.T) {
	for seed := range uint64(3) {
		s, random, all := newTangle(t), rand.New(rand.NewPCG(seed, 0)), changes()
		_, saved := s.follow(t, nil)
		var history []string
		spared := 0
		// Changes come alone, in twos and in threes, so that one can make up for the rows that another drops.
		for together := range slices.Chunk(random.Perm(len(all)), 1+int(seed)) {
			for _, i := range together {
				history = append(history, s.mutate(t, random, all[i]))
			}
			var got *catalog.Snapshot
			got, saved = s.follow(t, saved)
			want, why := s.read(t), strings.Join(history, "\n")
			require.Equal(t, items(want), items(got), why)
			require.Equal(t, gaps(want), gaps(got), why)
			require.ElementsMatch(t, want.Coverage().Listings(), got.Coverage().Listings(), why)
			require.Equal(t, want.Warnings(), got.Warnings(), why)
			if got.Recalled() > 0 {
				spared++
			}
			s.regrant(t)
		}
		require.Greater(t, spared, len(all)/(3<<(2*seed)), "many changes leave something to recall")
	}
}

func TestOnlyWhatDiffersIsRead(t *testing.T) {
	s := newSource(t)
	s.Exec(t, `CREATE TABLE a (x int PRIMARY KEY); CREATE TABLE b (x int REFERENCES a); CREATE TABLE c (x int, y int)`)
	_, saved := s.follow(t, nil)
	same, saved := s.follow(t, saved)
	require.Equal(t, 8, same.Recalled(), "the schema, three tables and four columns")

	s.Exec(t, `ALTER TABLE a RENAME x TO z`)
	changed, _ := s.follow(t, saved)
	require.Equal(t, 3, changed.Recalled(), "c and its columns, since b refers to a")
}

func TestChangesThatKeepTheCountOfRowsAreSeen(t *testing.T) {
	s := newSource(t)
	s.Exec(t, `CREATE TABLE a (x int); CREATE TABLE b (x int); CREATE TABLE c (x int); COMMENT ON TABLE a IS 'old'`)
	_, saved := s.follow(t, nil)
	requireSeen := func() {
		t.Helper()
		var got *catalog.Snapshot
		got, saved = s.follow(t, saved)
		require.Equal(t, items(s.read(t)), items(got))
		require.Positive(t, got.Recalled())
	}
	s.Exec(t, `COMMENT ON TABLE a IS NULL; COMMENT ON TABLE b IS 'moved'`)
	requireSeen()

	// A transaction that began before a reading, and commits after it.
	slow, err := s.Open(t).BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = slow.ExecContext(t.Context(), `SAVEPOINT inner_one; COMMENT ON TABLE b IS 'late'`)
	require.NoError(t, err)
	s.Exec(t, `COMMENT ON TABLE c IS 'meanwhile'`)
	requireSeen()
	require.NoError(t, slow.Commit())
	s.Exec(t, `VACUUM FREEZE pg_description`)
	requireSeen()
}

// restore replaces the database by a copy from a dump.
func (s source) restore(t *testing.T) {
	t.Helper()
	dump := filepath.Join(t.TempDir(), "dump.sql")
	out, err := exec.CommandContext(t.Context(), filepath.Join(s.Server.BinDir, "pg_dump"), "-f", dump, s.URL()).CombinedOutput()
	require.NoError(t, err, string(out))
	require.NoError(t, s.Server.Exec(t.Context(), "postgres", "DROP DATABASE "+s.Name+" WITH (FORCE)"))
	require.NoError(t, s.Server.Exec(t.Context(), "postgres", "CREATE DATABASE "+s.Name))
	s.Load(t, dump)
}

func TestASyncThatRecallsEqualsAFullOne(t *testing.T) {
	s, random, all := newTangle(t), rand.New(rand.NewPCG(7, 0)), changes()
	options := harvest.Options{Connectors: connector.Set{postgres.Connector{}}}
	quick, full := rig.New(t, nil, options), rig.New(t, nil, options)
	put := func(spec harvest.Spec) {
		spec.Code = "pg"
		quick.Put(spec)
		full.Put(spec)
	}
	put(harvest.Spec{URL: s.url})
	events := map[int]func(){
		3:  func() { s.restore(t) },
		8:  func() { put(harvest.Spec{URL: s.url, Exclude: []string{"**.name"}, OnMissing: catalog.Report}) },
		14: func() { put(harvest.Spec{URL: s.url, Include: []string{"*.public", "*.pubic"}}) },
		18: func() { put(harvest.Spec{URL: s.URL(), Include: []string{}, OnMissing: catalog.Delete}) },
		24: func() { put(harvest.Spec{URL: s.URL(), Bring: []string{"keys"}}) },
	}
	recalled := 0
	for step := range 30 {
		ran := ""
		if event := events[step]; event != nil {
			event()
		} else if step > 3 && step%4 != 0 {
			ran = s.mutate(t, random, all[random.IntN(len(all))])
		}
		got, want := quick.Sync("pg"), full.SyncWith("pg", harvest.SyncOptions{Full: true})
		require.Equal(t, full.Lines(want), quick.Lines(got), "step %d: %s", step, ran)
		require.Equal(t, want.Notes, got.Notes, "step %d: %s", step, ran)
		require.Equal(t, full.Links("pg"), quick.Links("pg"), "step %d: %s", step, ran)
		require.Zero(t, want.Recalled)
		recalled += min(got.Recalled, 1)
		s.regrant(t)
	}
	require.Greater(t, recalled, 8)
}
