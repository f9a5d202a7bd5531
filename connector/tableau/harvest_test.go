package tableau_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/cloudtest"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/tableau"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage"
)

// newRig has the site as the source "bi" and its warehouse as "sf", neither synced.
func newRig(t *testing.T, url string) *rig.Rig {
	r := cloudtest.Rig(t, harvest.Spec{Code: "bi", URL: url, OnMissing: catalog.Delete}, quick)
	warehouse := toy.New("SHOP.SALES.ORDERS(TOTAL, CLIENT)", "SHOP.SALES.CLIENTS(ID, EMAIL)")
	warehouse.Origin.Technology, warehouse.Origin.Addresses = "snowflake", []catalog.Connection{{Account: "acme-x1"}}
	r.Add("sf", catalog.Mark, warehouse)
	return r
}

const (
	revenue   = "bi.Finance.Revenue-workbook"
	clients   = "bi.Marketing.Finance.Clients-workbook"
	customSQL = clients + `.Spend-datasource."Custom SQL Query-sql"`
)

func TestAColumnReachesADashboard(t *testing.T) {
	for _, order := range [][]string{{"sf", "bi"}, {"bi", "sf"}} {
		server := start(t, acme())
		r := newRig(t, server.URL())
		for _, code := range order {
			assert.Zero(t, r.Sync(code).Warnings)
		}
		assert.ElementsMatch(t, []string{
			"bi.Finance.Orders-datasource.Amount", "bi.Finance.Orders-datasource.Tax", revenue + ".Orders-datasource.Amount",
			revenue + ".Trend.Amount", revenue + ".Trend", revenue + ".Overview", customSQL + ".SPENT", clients + ".Spend-datasource.Spent",
		}, r.Reached("sf.SHOP.SALES.ORDERS.TOTAL", lineage.WalkOptions{Direction: lineage.Down}))
		assert.ElementsMatch(t, []string{"bi.Finance.Orders-datasource", customSQL}, r.Reached("sf.SHOP.SALES.ORDERS", lineage.WalkOptions{Direction: lineage.Down, Depth: 1}),
			"an edge reaches through a published data source or custom SQL, or a spreadsheet was taken for the table")
		assert.Contains(t, r.Reached(customSQL+".EMAIL", lineage.WalkOptions{Direction: lineage.Down}), clients+".Spend.Email")
		assert.Empty(t, r.Lines(r.Sync("bi")))

		server.Edit(func(site *fake.Site) { site.DataSources[0].Fields[0].Table = warehouseTable("clients") })
		r.Sync("bi")
		assert.Equal(t, []string{customSQL}, r.Reached("sf.SHOP.SALES.ORDERS", lineage.WalkOptions{Direction: lineage.Down, Depth: 1}))
		assert.Equal(t, catalog.Present, r.Status("sf.SHOP.SALES.ORDERS"))
	}
}

func TestOnlyPlainColumnsAreCopies(t *testing.T) {
	r := newRig(t, start(t, acme()).URL())
	r.Sync("sf")
	r.Sync("bi")
	assert.ElementsMatch(t, []string{
		"sf.SHOP.SALES.ORDERS.TOTAL > bi.Finance.Orders-datasource.Amount",
		"bi.Finance.Orders-datasource.Amount > " + revenue + ".Orders-datasource.Amount",
		revenue + ".Orders-datasource.Amount > " + revenue + ".Trend.Amount",
		"sf.SHOP.SALES.CLIENTS.EMAIL > " + customSQL + ".EMAIL",
		customSQL + ".EMAIL > " + clients + ".Spend-datasource.Email",
		customSQL + ".SPENT > " + clients + ".Spend-datasource.Spent",
		clients + ".Spend-datasource.Email > " + clients + ".Spend.Email",
	}, slices.DeleteFunc(r.Copies(), func(pair string) bool { return strings.Contains(pair, "Plan") }))
}

func TestWhatIsBrought(t *testing.T) {
	r := newRig(t, start(t, acme()).URL()+"&bring=descriptions,owners,tags,usage,readers")
	r.Sync("bi")
	for _, want := range [][3]string{
		{revenue, "display_name", "Revenue"}, {revenue, "description", "For the board"}, {revenue, "tags", "board, weekly"},
		{revenue, "owner", "owner@example.com"}, {revenue, "readers", "Analysts"}, {revenue + ".Trend", "view_count", "7"},
		{clients + ".Spend", "hidden", "true"}, {"bi.Finance.Orders-datasource.Tax", "formula", "[Amount] * 0.2"},
	} {
		assert.Equal(t, want[2], r.Get(want[0]).Attributes.Get(want[1]), want[0])
	}
	assert.Empty(t, r.Links("bi"))
	namesakes := slices.DeleteFunc(r.Assets("bi.Marketing.Plan-workbook"), func(a catalog.Asset) bool { return a.Attributes.Get("display_name") != "Sheet1" })
	assert.Len(t, namesakes, 2)
}

func TestRenamesMovesAndLosses(t *testing.T) {
	server := start(t, acme())
	r := newRig(t, server.URL())
	r.Sync("bi")
	sheet := r.Tag(revenue+".Trend", "gold")

	server.Edit(func(site *fake.Site) {
		site.Workbooks[0].Name, site.Workbooks[0].Project, site.Projects[1].Name = "Takings", site.Projects[1], "Sales"
	})
	run := r.Sync("bi")
	assert.Zero(t, run.Added+run.Missing+run.Deleted, r.Lines(run))
	assert.Equal(t, sheet.ID, r.Get("bi.Sales.Takings-workbook.Trend").ID)

	server.Edit(func(site *fake.Site) { site.Role = "Explorer" })
	assert.Zero(t, r.Sync("bi").Deleted)
	assert.Equal(t, catalog.Missing, r.Status("bi.Sales.Finance.Clients-workbook"))

	server.Edit(func(site *fake.Site) { site.Role, site.Workbooks = "", site.Workbooks[1:] })
	r.Sync("bi")
	assert.Equal(t, catalog.Present, r.Status("bi.Sales.Finance.Clients-workbook"))
	assert.Equal(t, catalog.Deleted, r.Status("bi.Sales.Takings-workbook"))
}

func TestOneWorkbookOfManyCannotBeRead(t *testing.T) {
	server := start(t, estate(25))
	r := newRig(t, server.URL())
	r.Sync("bi")
	server.Edit(func(site *fake.Site) {
		for _, w := range site.Workbooks {
			w.Dashboards = nil
		}
		site.Problem = func(_ string, ids []string) *fake.Problem {
			if slices.Contains(ids, "wb-revenue-0007") {
				return &fake.Problem{Message: "Unexpected error occurred"}
			}
			return nil
		}
	})
	run := r.Sync("bi")
	assert.Equal(t, harvest.Partial, run.State)
	assert.EqualValues(t, 24, run.Deleted)
	assert.Equal(t, catalog.Present, r.Status("bi.Finance-0007.Revenue-workbook.Overview"))
}
