package sqlfiles_test

import (
	"database/sql"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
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
	"github.com/stocktake/stocktake/internal/constraint"
	"github.com/stocktake/stocktake/internal/testkit/mysqltest"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/internal/testkit/publicdata"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/testfiles"
)

var histories = flag.Uint64("histories", 6, "how many random histories to play on each server")

func TestMain(m *testing.M) { pgtest.Main(m) }

// A server is a real database, as a source and as the settings of a folder that is for it.
type server struct {
	db       *sql.DB
	url      string
	settings string
	dump     func() *exec.Cmd
}

func postgresServer(t *testing.T) server {
	db := pgtest.Shared(t).NewDatabase(t)
	return server{db.Open(t), db.URL(), "?dialect=postgres&database=" + db.Name, func() *exec.Cmd {
		return exec.CommandContext(t.Context(), filepath.Join(db.Server.BinDir, "pg_dump"), "--create", "--clean", db.URL())
	}}
}

func mysqlServer(t *testing.T, s *mysqltest.Server) server {
	s.NewDatabase(t, "d", "DO 1")
	db, err := sql.Open("mysql", fmt.Sprintf("%s:%s@tcp(%s)/d", mysqltest.Admin, s.Password, s.Address))
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return server{db, s.URL("d"), "?dialect=mariadb&database=d", func() *exec.Cmd { return s.Dump("--routines", "--databases", "d") }}
}

func sqliteServer(t *testing.T) server {
	path := filepath.Join(t.TempDir(), "d.db")
	db, err := sql.Open("sqlite", path+"?_pragma=synchronous(off)")
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return server{db, "sqlite:" + path, "?dialect=sqlite", func() *exec.Cmd { return exec.CommandContext(t.Context(), "sqlite3", path, ".dump") }}
}

// A holding is what a source has: for each table, view, column and link, what both kinds of source can know.
type holding map[string]map[string]string

func catalogued(t *testing.T, url string) (holding, harvest.Run) {
	connectors := []connector.Connector{sqlfiles.Connector{}, postgres.Connector{}, mysql.Connector{}, sqlite.Connector{}}
	r := rig.New(t, nil, harvest.Options{Connectors: connectors})
	r.Put(harvest.Spec{Code: "s", URL: url})
	run := r.Sync("s")
	compared := map[catalog.Kind][]string{
		catalog.KindSchema: nil,
		catalog.KindTable:  {catalog.AttrDescription, catalog.AttrPrimaryKey, catalog.AttrUniqueKeys, catalog.AttrPartitions},
		catalog.KindView:   {catalog.AttrDescription},
		catalog.KindColumn: {catalog.AttrDescription, catalog.AttrPosition, catalog.AttrNullable, catalog.AttrType, catalog.AttrDefault},
	}
	held := holding{}
	for _, asset := range r.Assets("s") {
		if names, ok := compared[asset.Kind]; ok && asset.Status == catalog.Present {
			facts := map[string]string{"kind": string(asset.Kind)}
			for _, name := range names {
				facts[name] = asset.Attributes.Get(name)
			}
			if asset.Kind != catalog.KindSchema {
				maps.Copy(facts, accepted(asset.Attributes, strings.Contains(url, "mysql") || strings.Contains(url, "mariadb")))
			}
			held[asset.Key.String()] = facts
		}
	}
	for _, link := range rig.All(t, r.Catalog.Links(t.Context(), rig.Key("s"), catalog.LinkOptions{})) {
		from, to := link.From.String(), link.To.String()
		intoView := held.is(to, catalog.KindView) || held.is(parent(to), catalog.KindView)
		if (intoView || link.Relation == catalog.References) && held[from] != nil && held[to] != nil {
			held[fmt.Sprint(from, " ", link.Relation, " ", to)] = map[string]string{}
		}
	}
	return held, run
}

// accepted words what a table or a column accepts so that the server's spelling does not show. In a folder for
// MySQL the checks that the server named have no name.
func accepted(attributes catalog.Attributes, namelessChecks bool) map[string]string {
	facts := map[string]string{catalog.AttrEnumValues: attributes.Get(catalog.AttrEnumValues)}
	for _, name := range []string{catalog.AttrChecks, catalog.AttrIndexes} {
		var lines []string
		for _, c := range constraint.Parse(attributes.Get(name)) {
			if namelessChecks && strings.HasPrefix(c.Name, "CONSTRAINT_") {
				c.Name = ""
			}
			lines = append(lines, fmt.Sprint(c.Name, " ", c.Kind, " ", strings.ReplaceAll(c.Meaning(nil), "\n", "|")))
		}
		slices.Sort(lines)
		facts[name] = strings.Join(lines, "; ")
	}
	return facts
}

func parent(key string) string { return key[:max(0, strings.LastIndex(key, "."))] }

func (h holding) is(key string, kind catalog.Kind) bool { return h[key]["kind"] == string(kind) }

var intWidth = regexp.MustCompile(`^int(\(11\))?$`)

// differences lists where what was played departs from what the server has.
func differences(live, played holding, unchecked ...string) (found []string) {
	spelled := func(value string) string {
		value = strings.TrimPrefix(value, "public.")
		return strings.TrimPrefix(intWidth.ReplaceAllString(strings.ToLower(value), "integer"), "null")
	}
	for key, want := range live {
		got := played[key]
		if got == nil && key != "s."+strings.Split(key, ".")[1]+".public" { // no statement makes that schema
			found = append(found, "missing: "+key)
		}
		for name := range got {
			// A query does not say what its columns are like.
			fromQuery := want["kind"] == string(catalog.KindColumn) && got[catalog.AttrType] == "" && name != catalog.AttrPosition
			if spelled(got[name]) != spelled(want[name]) && !slices.Contains(unchecked, name) && (!fromQuery || got[name] != "") {
				found = append(found, fmt.Sprintf("%s: %s is %q, not %q", key, name, got[name], want[name]))
			}
		}
	}
	for key := range played {
		if live[key] == nil {
			found = append(found, "extra: "+key)
		}
	}
	slices.Sort(found)
	return found
}

// requireDumpIsRead checks that a server's dump gives what the server does, and no warning.
func requireDumpIsRead(t *testing.T, s server, live holding, unchecked ...string) {
	t.Helper()
	dump, err := s.dump().Output()
	require.NoError(t, err)
	played, run := catalogued(t, "sql:"+testfiles.Write(t, t.TempDir(), files{"dump.sql": string(dump)})+s.settings)
	require.Zero(t, run.Warnings, run.Notes)
	// The server does not know what a view reads through crosstab, as one in AdventureWorks does.
	maps.DeleteFunc(played, func(key string, _ map[string]string) bool {
		return live[key] == nil && strings.Contains(key, "vsalespersonsalesbyfiscalyearsdata")
	})
	require.Empty(t, differences(live, played, unchecked...))
}

func playHistories(t *testing.T, g grammar, start func(*testing.T) server) {
	const rounds, tries = 3, 70
	counts := map[string]int{}
	for seed := range *histories {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := start(t)
			s.db.SetMaxOpenConns(1)
			h := &history{grammar: g, t: t, db: s.db, random: rand.New(rand.NewPCG(seed, 1))}
			for range rounds {
				h.grow(tries, counts)
				live, _ := catalogued(t, s.url)
				played, run := catalogued(t, "sql:"+testfiles.Write(t, t.TempDir(), h.files())+s.settings)
				require.Zero(t, run.Warnings, run.Notes)
				if found := differences(live, played); found != nil {
					t.Fatalf("%s\nafter\n%s", strings.Join(found, "\n"), strings.Join(h.accepted, ""))
				}
			}
			if seed < 2 {
				for _, statement := range g.furniture {
					require.True(t, h.try(statement), statement)
				}
				live, _ := catalogued(t, s.url)
				// A dump puts inherited columns first.
				requireDumpIsRead(t, s, live, catalog.AttrPosition, g.undumped)
			}
		})
	}
	assert.Greater(t, len(counts), len(g.statements)*9/10, "the server refuses too many kinds of statement")
}

func TestHistoriesEndAsOnPostgreSQL(t *testing.T) { playHistories(t, postgresGrammar, postgresServer) }

func TestHistoriesEndAsOnSQLite(t *testing.T) { playHistories(t, sqliteGrammar, sqliteServer) }

func TestHistoriesEndAsOnMariaDB(t *testing.T) {
	s := mysqltest.Fresh(t)
	playHistories(t, mysqlGrammar, func(t *testing.T) server { return mysqlServer(t, s) })
}

func TestDumpsOfSamples(t *testing.T) {
	data := publicdata.Path(t)
	for _, name := range []string{"pagila", "adventureworks"} {
		t.Run(name, func(t *testing.T) {
			s, path := postgresServer(t), filepath.Join(data, "samples/schemas/postgres", name+".sql")
			database := s.settings[strings.LastIndex(s.settings, "=")+1:]
			require.NoError(t, pgtest.Shared(t).Load(t.Context(), database, path, "ON_ERROR_STOP=0"))
			live, _ := catalogued(t, s.url)
			require.Greater(t, len(live), 200)
			// A dump puts the schema before every type and function.
			requireDumpIsRead(t, s, live, catalog.AttrType, catalog.AttrDefault)
		})
	}
}
