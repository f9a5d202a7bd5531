package sqlfiles_test

import (
	"fmt"
	"os"
	"path/filepath"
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
	"github.com/stocktake/stocktake/lineage"
	"github.com/stocktake/stocktake/lineage/sqlparse"
)

// The names that need quotes are in backticks, and ~ stands for a quote within one.
const joinedSchema = `
CREATE TABLE site (land int, code int, PRIMARY KEY (land, code));
CREATE TABLE staff (id int PRIMARY KEY, boss int, FOREIGN KEY (boss) REFERENCES staff (id));
CREATE TABLE 'order' (id int PRIMARY KEY, from_land int, from_code int, to_land int, to_code int, 'Sold ~By~' int,
	FOREIGN KEY (from_land, from_code) REFERENCES site (land, code), FOREIGN KEY (to_land, to_code) REFERENCES site (land, code),
	FOREIGN KEY ('Sold ~By~') REFERENCES staff (id));
CREATE TABLE 'Pay.Slip' (worker int, 'user' int);
CREATE TABLE badge (holder int UNIQUE);
CREATE TABLE island (id int);
CREATE VIEW wages AS SELECT s.id FROM staff s JOIN 'Pay.Slip' p ON worker = s.id;
CREATE VIEW chiefs AS SELECT b.id FROM staff b, staff s WHERE b.id = s.boss;
CREATE VIEW vague AS SELECT s.id FROM staff s JOIN island i ON i.id = s.id OR i.id = s.boss`

// Each join is written as each server reads it, from the server itself and from a folder of the same SQL.
func TestJoinsRunOnTheirServers(t *testing.T) {
	for name, open := range map[string]func(*testing.T) server{
		"postgres": postgresServer, "sqlite": sqliteServer,
		"mysql": func(t *testing.T) server { return mysqlServer(t, mysqltest.Fresh(t)) },
	} {
		t.Run(name, func(t *testing.T) {
			s, quote := open(t), `"`
			if name == "mysql" {
				quote = "`"
			}
			spell := strings.NewReplacer("'", quote, "~", quote+quote).Replace
			for statement := range strings.SplitSeq(spell(joinedSchema), ";") {
				_, err := s.db.ExecContext(t.Context(), statement)
				require.NoError(t, err, statement)
			}
			dir, log := t.TempDir(), filepath.Join(t.TempDir(), "log.sql")
			testfiles.Write(t, dir, files{"V1__all.sql": spell(joinedSchema)})
			require.NoError(t, os.WriteFile(log, []byte("SELECT 1 FROM badge JOIN staff ON holder = id"), 0o600))
			for _, url := range []string{s.url, "sql:" + dir + s.settings} {
				logged := url == s.url && name != "sqlite"
				if logged {
					url += map[bool]string{false: "?", true: "&"}[strings.Contains(url, "?")] + "log=" + log
				}
				joins := joinsOn(t, s, url)
				assert.Equal(t, []string{
					spell("site.code = 'order'.from_code AND site.land = 'order'.from_land, many, key; 'order'.'Sold ~By~' = staff.id, key"),
					spell("site.code = 'order'.to_code AND site.land = 'order'.to_land, many, key; 'order'.'Sold ~By~' = staff.id, key"),
				}, joins("site", "staff"), url)
				assert.Equal(t, []string{"staff.boss = staff_2.id, key, chiefs"}, joins("staff", "staff"), url)
				assert.Equal(t, []string{spell("'Pay.Slip'.worker = staff.id, wages")}, joins("Pay.Slip", "staff"), url)
				assert.Empty(t, joins("staff", "island"), url)
				if logged {
					assert.Equal(t, []string{spell("'Pay.Slip'.worker = staff.id, wages; staff.id = badge.holder, log")}, joins("Pay.Slip", "badge"))
				}
			}
		})
	}
}

// joinsOn syncs a source, and returns a function that runs the joins between two of its tables and sums them up.
func joinsOn(t *testing.T, s server, url string) func(from, to string) []string {
	connectors := []connector.Connector{sqlfiles.Connector{}, postgres.Connector{}, mysql.Connector{}, sqlite.Connector{}}
	r := rig.New(t, nil, harvest.Options{Connectors: connectors})
	r.Put(harvest.Spec{Code: "s", URL: url})
	r.Sync("s")
	keys := map[string]catalog.Key{}
	for _, asset := range r.Assets("s") {
		if asset.Kind == catalog.KindTable {
			keys[asset.Name] = asset.Key
		}
	}
	return func(from, to string) (summaries []string) {
		found, err := r.Graph.Joins(t.Context(), keys[from], keys[to], lineage.JoinOptions{})
		require.NoError(t, err)
		for _, join := range found {
			assert.NoError(t, s.db.QueryRowContext(t.Context(), "SELECT count(*) "+join.SQL).Scan(new(int)), join.SQL)
			var steps []string
			for _, step := range join.Steps {
				words := []string{step.On}
				for word, holds := range map[string]bool{"many": step.Many, "key": step.References || step.ReferencedBy, "log": step.Logged} {
					if holds {
						words = append(words, word)
					}
				}
				slices.Sort(words[1:])
				slices.Reverse(words[1:])
				for _, view := range step.Views {
					words = append(words, view[len(view)-1])
				}
				steps = append(steps, strings.Join(words, ", "))
			}
			summaries = append(summaries, strings.Join(steps, "; "))
		}
		return summaries
	}
}

func TestEveryKeywordOfAServerIsQuotedIfItMustBe(t *testing.T) {
	for dialect, c := range map[sqlparse.Dialect]struct {
		server
		keywords string
	}{
		sqlparse.PostgreSQL: {postgresServer(t), "SELECT string_agg(word, ' ') FROM pg_get_keywords()"},
		sqlparse.MySQL: {
			mysqlServer(t, mysqltest.Fresh(t)), "SELECT group_concat(lower(word) SEPARATOR ' ') FROM information_schema.keywords",
		},
	} {
		var words string
		require.NoError(t, c.db.QueryRowContext(t.Context(), c.keywords).Scan(&words))
		require.Greater(t, len(strings.Fields(words)), 400)
		for word := range strings.FieldsSeq(words) {
			query := fmt.Sprintf("WITH %[1]s AS (SELECT 7 AS %[1]s) SELECT %[1]s.%[1]s FROM %[1]s", dialect.Quote(word))
			assert.NoError(t, c.db.QueryRowContext(t.Context(), query).Scan(new(int)), query)
		}
	}
}
