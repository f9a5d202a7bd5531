package crosssystem_test

import (
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/dbt"
	events "github.com/stocktake/stocktake/connector/openlineage"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/lineage"
	"github.com/stocktake/stocktake/lineage/openlineage"
)

func TestAColumnReachesAnExposure(t *testing.T) {
	t.Parallel()
	db := pgtest.Shared(t).NewNamedDatabase(t, "shop")
	db.Exec(t, `CREATE SCHEMA sales; CREATE SCHEMA staging; CREATE SCHEMA mart;
		CREATE TABLE sales.orders (id int, placed date, total numeric);
		CREATE VIEW sales.gross_orders AS SELECT placed, total * 1.2 AS gross FROM sales.orders;
		CREATE TABLE staging.daily (day date, takings numeric);
		CREATE TABLE mart.revenue (month date, revenue numeric)`)
	server, err := url.Parse(db.URL())
	require.NoError(t, err)
	sent, err := os.ReadFile("testdata/airflow.jsonl")
	require.NoError(t, err)

	const (
		total    = "pg.shop.sales.orders.total"
		job      = `airflow.prod."nightly.load_daily"`
		exposure = "dbt.finance.exposures.board"
	)
	inEveryOrder(t, []string{"pg", "airflow", "dbt"}, func(t *testing.T, order []string) []string {
		r := rig.New(t, nil, harvest.Options{
			Connectors: []connector.Connector{postgres.Connector{}, events.Connector{}, dbt.Connector{}},
			Keyring:    harvest.Keys{harvest.NewSecretKey()},
		})
		r.Put(harvest.Spec{Code: "pg", URL: db.URL()})
		r.Put(harvest.Spec{Code: "airflow", URL: "openlineage:"})
		r.Put(harvest.Spec{Code: "dbt", URL: "dbt:testdata"})
		intake := r.Harvester.Intake(openlineage.Options{})
		defer func() { require.NoError(t, intake.Close()) }()
		for _, code := range order {
			if code != "airflow" {
				run := r.Sync(code)
				require.Equal(t, harvest.Succeeded, run.State)
				require.Zero(t, run.Warnings)
				continue
			}
			report, err := intake.Import(t.Context(), code, strings.NewReader(strings.ReplaceAll(string(sent), "ADDRESS", server.Host)))
			require.NoError(t, err)
			require.Equal(t, openlineage.Report{Stored: 2}, report)
		}

		columns := []string{"pg.shop.sales.gross_orders.gross", "pg.shop.staging.daily.takings", "pg.shop.mart.revenue.revenue"}
		reached := r.Reached(total, lineage.WalkOptions{Direction: lineage.Down})
		assert.Subset(t, reached, append(columns, job, exposure))
		assert.NotContains(t, reached, "pg.shop.mart.revenue.month")
		assert.Empty(t, r.Reached("pg.shop.sales.orders.id", lineage.WalkOptions{Direction: lineage.Down}))
		assert.Subset(t, r.Reached(columns[2], lineage.WalkOptions{Direction: lineage.Up}), []string{columns[1], columns[0], total})
		assert.Subset(t, r.Reached(exposure, lineage.WalkOptions{Direction: lineage.Up}), []string{"dbt.finance.models.revenue", job, "pg.shop.sales.gross_orders", "pg.shop.sales.orders"})

		whole := contents(t, r)
		assert.ElementsMatch(t, []string{"pg.shop.sales.orders table", "pg.shop.staging.daily table", "pg.shop.mart.revenue table"},
			slices.DeleteFunc(slices.Clone(whole), func(text string) bool { return !strings.HasSuffix(text, " table") }))
		assert.Subset(t, whole, []string{columns[0] + " > " + columns[1] + " dictionary", columns[1] + " > " + columns[2] + " automap"})
		return whole
	})
}
