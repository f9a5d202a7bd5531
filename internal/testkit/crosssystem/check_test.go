package crosssystem_test

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/dbt"
	events "github.com/stocktake/stocktake/connector/openlineage"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/connector/tableau"
	"github.com/stocktake/stocktake/harvest"
	faketableau "github.com/stocktake/stocktake/internal/testkit/fake/tableau"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/lineage/openlineage"
	"github.com/stocktake/stocktake/scope"
)

// pipeline has a view of sales.orders that a job loads into staging.daily, from which dbt builds
// mart.revenue, which a dashboard shows.
func pipeline(t *testing.T) *rig.Rig {
	db := pgtest.Fresh(t).NewNamedDatabase(t, "shop")
	db.Exec(t, `CREATE SCHEMA sales; CREATE SCHEMA staging; CREATE SCHEMA mart;
		CREATE TABLE sales.orders (id int, placed date, total numeric);
		CREATE VIEW sales.gross_orders AS SELECT placed, total * 1.2 AS gross FROM sales.orders;
		CREATE TABLE staging.daily (day date, takings numeric);
		CREATE TABLE mart.revenue (month date, revenue numeric)`)
	server, err := url.Parse(db.URL())
	require.NoError(t, err)
	site := faketableau.Start(faketableau.Chain(&faketableau.Table{
		ID: "revenue", Name: "revenue", FullName: "[mart].[revenue]", ConnectionType: "postgres", Host: server.Hostname(),
		Database: "shop", Columns: []string{"month", "revenue"},
	}, "revenue"))
	t.Cleanup(site.Close)
	r := rig.New(t, nil, harvest.Options{
		Connectors: []connector.Connector{postgres.Connector{}, events.Connector{}, dbt.Connector{}, tableau.Connector{}},
		Keyring:    harvest.Keys{harvest.NewSecretKey()},
	})
	for _, source := range [][2]string{{"pg", db.URL()}, {"dbt", "dbt:testdata"}, {"tab", site.URL()}, {"airflow", "openlineage:"}} {
		r.Put(harvest.Spec{Code: source[0], URL: source[1]})
		require.Equal(t, harvest.Succeeded, r.Sync(source[0]).State)
	}
	sent, err := os.ReadFile("testdata/airflow.jsonl")
	require.NoError(t, err)
	intake := r.Harvester.Intake(openlineage.Options{})
	_, err = intake.Import(t.Context(), "airflow", strings.NewReader(strings.ReplaceAll(string(sent), "ADDRESS", server.Host)))
	require.NoError(t, err)
	require.NoError(t, intake.Close())
	_, err = r.Catalog.Annotate(t.Context(), rig.Key(workbook), catalog.Annotation{Owners: catalog.ListEdit{Add: []string{"finance-bi"}}})
	require.NoError(t, err)
	return r
}

// effects returns what a check says of each asset that it reaches, but for columns.
func effects(check *harvest.Check) (all []string) {
	for i := range check.Findings {
		for _, a := range check.Findings[i].Outermost() {
			all = append(all, string(a.Effect)+" "+a.Key.String()+" "+strings.Join(a.Contacts, ","))
		}
	}
	return all
}

func TestAChangeNamesTheDashboardThatItBreaks(t *testing.T) {
	t.Parallel()
	r := pipeline(t)
	migrate := func(sql string) *harvest.Check {
		check, err := r.Harvester.CheckMigration(t.Context(), "pg", harvest.Migration{Scripts: []harvest.Script{{SQL: sql}}})
		require.NoError(t, err)
		return check
	}
	const job = `airflow.prod."nightly.load_daily"`

	check := migrate("ALTER TABLE mart.revenue RENAME revenue TO takings")
	assert.Equal(t, harvest.Breaks, check.Verdict)
	assert.Contains(t, effects(check), "breaks "+dashboard+" finance-bi")
	assert.Contains(t, check.Findings[0].Contacts, "finance-bi")

	check = migrate("ALTER TABLE sales.orders DROP total CASCADE")
	assert.Equal(t, harvest.Breaks, check.Verdict)
	assert.Subset(t, effects(check), []string{
		"breaks pg.shop.sales.gross_orders postgres", "breaks " + job + " ", "stale pg.shop.staging.daily postgres",
		"stale pg.shop.mart.revenue postgres", "stale " + dashboard + " finance-bi",
	})

	check = migrate("ALTER TABLE staging.daily DROP takings")
	assert.Subset(t, effects(check), []string{"breaks " + job + " ", "breaks dbt.finance.models.revenue ", "stale " + dashboard + " finance-bi"})

	check = migrate("ALTER TABLE staging.daily ADD shop int NOT NULL")
	assert.Contains(t, effects(check), "breaks "+job+" ")

	assert.Equal(t, harvest.Passes, migrate("ALTER TABLE sales.orders DROP id, ADD note text").Verdict)
	assert.Equal(t, harvest.Passes, migrate("ALTER TABLE sales.orders RENAME total TO net").Verdict, "the view follows")

	manifest, err := os.ReadFile("testdata/target/manifest.json")
	require.NoError(t, err)
	compiled := func(old, now string) *harvest.Check {
		path := filepath.Join(t.TempDir(), "manifest.json")
		require.Contains(t, string(manifest), old)
		require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(manifest), old, now)), 0o600))
		config, err := dbt.Connector{}.Parse("dbt:" + path)
		require.NoError(t, err)
		candidate, err := connector.Capture(t.Context(), dbt.Connector{}, config, scope.Filter{})
		require.NoError(t, err)
		check, err := r.Harvester.CheckCandidate(t.Context(), "dbt", candidate, harvest.CandidateOptions{})
		require.NoError(t, err)
		return check
	}
	check = compiled(", sum(takings) as revenue", "")
	assert.Equal(t, harvest.Breaks, check.Verdict)
	assert.Contains(t, effects(check), "breaks "+dashboard+" finance-bi")
	assert.Equal(t, harvest.Passes, compiled("sum(takings) as revenue", "sum(takings) as revenue, count(*) as days").Verdict)
	assert.Equal(t, harvest.Unknown, compiled("sum(takings) as revenue", "sum(takings as revenue").Verdict)
}
