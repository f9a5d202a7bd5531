package sqlfiles_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/mysql"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/connector/sqlite"
	"github.com/stocktake/stocktake/internal/replay"
	"github.com/stocktake/stocktake/internal/testkit/mysqltest"
	"github.com/stocktake/stocktake/lineage/sqlparse"
	"github.com/stocktake/stocktake/scope"
)

// uncatalogued matches the statements that rest on what no catalogue holds: inheritance, the names of foreign
// keys, composite types, whether an index was made for a foreign key, and the former names of columns, after
// which a copy of an index is called. Views are left out with them.
var uncatalogued = regexp.MustCompile(`INHERIT|INCLUDING|REFERENCES|pair|VIEW|AS SELECT`)

func liveTables(t *testing.T, c connector.Connector, url string) (tables []catalog.Item) {
	config, err := c.Parse(url)
	require.NoError(t, err)
	snapshot, err := connector.Capture(t.Context(), c, config, scope.Filter{})
	require.NoError(t, err)
	for item := range snapshot.Items(nil) {
		if item.Kind == catalog.KindTable {
			tables = append(tables, item)
		}
	}
	return tables
}

func playedOnto(t *testing.T, tables []catalog.Item, options sqlparse.Options, statements []string) (played []catalog.Item) {
	schema := replay.New(replay.Options{SQL: options})
	schema.Load(slices.Values(tables))
	file := &replay.File{Path: "V1__step.sql", Text: strings.Join(statements, ""), Migration: true}
	require.NoError(t, schema.Play(t.Context(), []*replay.File{file}))
	require.Empty(t, file.Problems)
	for o := range schema.Objects() {
		played = append(played, schema.Item(o, true))
	}
	return played
}

// constraintsOf gives the attributes that say what tables accept, as one function or another words them.
func constraintsOf(tables []catalog.Item, word func(catalog.Attributes) map[string]string) holding {
	held := holding{}
	for _, table := range tables {
		held[table.Place.String()] = word(table.Attributes)
		for _, column := range table.Fields {
			held[table.Place.Child(column.Name).String()] = word(column.Attributes)
		}
	}
	return held
}

func letterForLetter(attributes catalog.Attributes) map[string]string {
	facts := map[string]string{}
	for _, name := range []string{
		catalog.AttrChecks, catalog.AttrIndexes, catalog.AttrEnumValues, catalog.AttrPrimaryKey, catalog.AttrUniqueKeys,
	} {
		facts[name] = attributes.Get(name)
	}
	return facts
}

// playOntoCatalogued runs random migrations on a server, and plays each onto what was catalogued before it.
func playOntoCatalogued(t *testing.T, g grammar, c connector.Connector, start func(*testing.T) (server, sqlparse.Options)) {
	g.statements = slices.DeleteFunc(slices.Clone(g.statements), uncatalogued.MatchString)
	for seed := range *histories {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s, options := start(t)
			s.db.SetMaxOpenConns(1)
			h := &history{grammar: g, t: t, db: s.db, random: rand.New(rand.NewPCG(seed, 2))}
			// An enum is catalogued only while a column is of it.
			if h.try("CREATE TYPE state AS ENUM ('x0', 'x1', 'it''s'); CREATE SCHEMA keep; CREATE TABLE keep.t (s state)") {
				h.tables += " AND nspname <> 'keep'"
			}
			require.True(t, h.try("CREATE TABLE t (id integer)"))
			meaning := func(a catalog.Attributes) map[string]string { return accepted(a, options.Dialect == sqlparse.MySQL) }
			before := liveTables(t, c, s.url)
			for range 6 {
				untouched := playedOnto(t, before, options, nil)
				require.Equal(t, constraintsOf(before, letterForLetter), constraintsOf(untouched, letterForLetter))

				done := len(h.accepted)
				h.grow(25, map[string]int{})
				after, played := liveTables(t, c, s.url), playedOnto(t, before, options, h.accepted[done:])
				if found := differences(constraintsOf(after, meaning), constraintsOf(played, meaning)); found != nil {
					t.Fatalf("%s\nafter\n%s-- catalogued here\n%s", strings.Join(found, "\n"),
						strings.Join(h.accepted[:done], ""), strings.Join(h.accepted[done:], ""))
				}
				before = after
			}
		})
	}
}

func TestMigrationsOfWhatPostgreSQLCatalogued(t *testing.T) {
	playOntoCatalogued(t, postgresGrammar, postgres.Connector{}, func(t *testing.T) (server, sqlparse.Options) {
		s := postgresServer(t)
		_, database, _ := strings.Cut(s.settings, "database=")
		return s, sqlparse.Options{Dialect: sqlparse.PostgreSQL, Database: database, Schema: "public"}
	})
}

func TestMigrationsOfWhatSQLiteCatalogued(t *testing.T) {
	playOntoCatalogued(t, sqliteGrammar, sqlite.Connector{}, func(t *testing.T) (server, sqlparse.Options) {
		return sqliteServer(t), sqlparse.Options{Dialect: sqlparse.SQLite, Schema: "main"}
	})
}

func TestMigrationsOfWhatMariaDBCatalogued(t *testing.T) {
	s := mysqltest.Fresh(t)
	playOntoCatalogued(t, mysqlGrammar, mysql.Connector{}, func(t *testing.T) (server, sqlparse.Options) {
		return mysqlServer(t, s), sqlparse.Options{Dialect: sqlparse.MySQL, Schema: "d"}
	})
}
