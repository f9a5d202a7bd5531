package crosssystem_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/powerbi"
	"github.com/stocktake/stocktake/connector/snowflake"
	"github.com/stocktake/stocktake/connector/tableau"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/fake/microsoft"
	fakesnowflake "github.com/stocktake/stocktake/internal/testkit/fake/snowflake"
	faketableau "github.com/stocktake/stocktake/internal/testkit/fake/tableau"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/lineage"
)

const (
	ordersTable = "sf.SHOP.SALES.ORDERS"
	revenueView = "sf.SHOP.GOLD.REVENUE"
	workbook    = "tab.Finance.Revenue-workbook"
	dashboard   = workbook + ".Overview"
	accountHost = "acme-x1.snowflakecomputing.com"
)

// An account has a table and a view over it, and signs in with a key pair.
type account struct {
	*fakesnowflake.Server
	key *rsa.PrivateKey
}

func newKey(t *testing.T) *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	return key
}

func newAccount(t *testing.T) account {
	a := account{fakesnowflake.Start(), newKey(t)}
	t.Cleanup(a.Close)
	a.SetPublicKey(&a.key.PublicKey)
	a.Put(
		fakesnowflake.Table{Database: "SHOP", Schema: "SALES", Name: "ORDERS", Columns: fakesnowflake.Columns("ID", "TOTAL")},
		fakesnowflake.Table{Database: "SHOP", Schema: "SALES", Name: "REFUNDS", Columns: fakesnowflake.Columns("AMOUNT")},
		fakesnowflake.Table{
			Database: "SHOP", Schema: "GOLD", Name: "REVENUE", Columns: fakesnowflake.Columns("ID", "AMOUNT"),
			SQL: "create view revenue as select id, total * 1.2 as amount from sales.orders", Reads: [][]string{{"SHOP", "SALES", "ORDERS"}},
		})
	return a
}

func (a account) urlAs(t *testing.T, name string) string {
	der, err := x509.MarshalPKCS8PrivateKey(a.key)
	require.NoError(t, err)
	key := url.QueryEscape(string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})))
	return fmt.Sprintf("snowflake://%s@%s?endpoint=%s&warehouse=%s&role=%s&private_key=%s",
		fakesnowflake.User, name, a.Endpoint(), fakesnowflake.Warehouse, fakesnowflake.Role, strings.ReplaceAll(key, "+", "%20"))
}

// An estate is a catalogue with the sources sf, pbi and tab, none of them synced.
type estate struct {
	*rig.Rig
	tenant *microsoft.Server
	site   *faketableau.Server
	sales  *microsoft.Table
}

func tableauTable(host, schema, name string) *faketableau.Table {
	return &faketableau.Table{
		ID: name, Name: name, FullName: "[" + schema + "].[" + name + "]", ConnectionType: "snowflake", Host: host, Database: "shop",
		Columns: []string{"amount"},
	}
}

// newEstate has Power BI read the view with the query m, and Tableau at host.
func newEstate(t *testing.T, snowflakeURL, m, host string) estate {
	e := estate{
		Rig: rig.New(t, nil, harvest.Options{
			Connectors: []connector.Connector{snowflake.Connector{}, powerbi.Connector{}, tableau.Connector{}},
			Keyring:    harvest.Keys{harvest.NewSecretKey()},
		}),
		site: faketableau.Start(faketableau.Chain(tableauTable(host, "gold", "revenue"), "amount")),
		sales: &microsoft.Table{
			Name: "Sales", M: m, Columns: microsoft.Columns("AMOUNT"),
			Measures: []microsoft.Column{{Name: "Takings", DAX: "SUM(Sales[AMOUNT])"}},
		},
	}
	finance := microsoft.NewWorkspace("Finance")
	model := finance.Add(&microsoft.Item{Type: "SemanticModel", Name: "Model", Tables: []*microsoft.Table{e.sales}})
	finance.Add(&microsoft.Item{Type: "Report", Name: "Board", Reads: []*microsoft.Item{model}})
	e.tenant = microsoft.Start(&microsoft.Tenant{Workspaces: []*microsoft.Workspace{finance}})
	t.Cleanup(func() {
		e.site.Close()
		e.tenant.Close()
		assert.Empty(t, e.tenant.Violations())
	})
	// The harshest policy, since a mention must not remove a table under any.
	e.Put(harvest.Spec{Code: "sf", URL: snowflakeURL, OnMissing: catalog.Delete})
	e.Put(harvest.Spec{Code: "pbi", URL: e.tenant.PowerBIURL(""), OnMissing: catalog.Delete})
	e.Put(harvest.Spec{Code: "tab", URL: e.site.URL(), OnMissing: catalog.Delete})
	return e
}

func (e estate) sync(t *testing.T, codes ...string) {
	t.Helper()
	for _, code := range codes {
		run := e.Sync(code)
		require.Equal(t, harvest.Succeeded, run.State, code)
		require.Zero(t, run.Warnings, code)
	}
}

// inPowerBI returns the key of the asset with a name, which holds a mark of an id.
func (e estate) inPowerBI(t *testing.T, name string) string {
	t.Helper()
	for _, asset := range e.Assets("pbi") {
		if asset.Name == name {
			return asset.Key.String()
		}
	}
	require.Fail(t, "no such asset", name)
	return ""
}

func TestAColumnReachesAMeasureAndADashboard(t *testing.T) {
	t.Parallel()
	source := newAccount(t).urlAs(t, "acme-x1")
	inEveryOrder(t, []string{"sf", "pbi", "tab"}, func(t *testing.T, order []string) []string {
		e := newEstate(t, source, microsoft.SnowflakeM(accountHost, "SHOP", "GOLD", "REVENUE"), accountHost)
		e.sync(t, order...)
		measure := e.inPowerBI(t, "Takings")
		inPowerBI := []string{e.inPowerBI(t, "AMOUNT"), measure}
		inTableau := []string{
			"tab.Finance.Orders-datasource.Amount", workbook + ".Orders-datasource.Amount", workbook + ".Trend.Amount", workbook + ".Trend", dashboard,
		}
		reached := func() []string {
			return e.Reached(ordersTable+".TOTAL", lineage.WalkOptions{Direction: lineage.Down})
		}
		assert.Subset(t, reached(), append(inPowerBI, inTableau...))
		assert.Equal(t, []string{revenueView + ".ID"}, e.Reached(ordersTable+".ID", lineage.WalkOptions{Direction: lineage.Down}))
		assert.Contains(t, e.Reached(measure, lineage.WalkOptions{Direction: lineage.Up}), ordersTable+".TOTAL")
		assert.Contains(t, e.Reached(dashboard, lineage.WalkOptions{Direction: lineage.Up}), ordersTable)
		assert.Contains(t, e.Reached(e.inPowerBI(t, "Board"), lineage.WalkOptions{Direction: lineage.Up}), ordersTable)
		whole := contents(t, e.Rig)

		view := e.Tag(revenueView, "gold")
		e.tenant.Edit(func(*microsoft.Tenant) { e.sales.M = microsoft.SnowflakeM(accountHost, "SHOP", "SALES", "REFUNDS") })
		e.sync(t, "pbi")
		assert.ElementsMatch(t, append(inTableau, revenueView+".AMOUNT"), reached(), "only Power BI's edge goes")
		assert.Contains(t, e.Reached(measure, lineage.WalkOptions{Direction: lineage.Up}), "sf.SHOP.SALES.REFUNDS.AMOUNT")

		e.site.Edit(func(site *faketableau.Site) {
			site.DataSources[0].Fields[0].Table = tableauTable(accountHost, "sales", "refunds")
		})
		e.sync(t, "tab")
		assert.Empty(t, e.Reached(revenueView, lineage.WalkOptions{Direction: lineage.Down}))
		assert.Equal(t, []string{revenueView + ".AMOUNT"}, reached())
		assert.Equal(t, view, e.Get(revenueView), "the view stays as it was")
		return whole
	})
}

func TestTheFakesRefuseOtherCredentials(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.key = newKey(t)
	e := newEstate(t, a.urlAs(t, "acme-x1"), "", accountHost)
	const wrong = "not-the-secret"
	e.Put(harvest.Spec{Code: "pbi", URL: strings.Replace(e.tenant.PowerBIURL(""), microsoft.ClientSecret, wrong, 1)})
	e.Put(harvest.Spec{Code: "tab", URL: strings.Replace(e.site.URL(), "@", wrong+"@", 1)})
	for _, code := range []string{"sf", "pbi", "tab"} {
		_, err := e.Harvester.Preview(t.Context(), code, harvest.PreviewOptions{})
		require.ErrorIs(t, err, connector.ErrSource, code)
		assert.NotContains(t, err.Error(), wrong)
		assert.NotContains(t, err.Error(), "PRIVATE KEY")
	}
}

func TestAnAccountIsOneSystemUnderAllItsNames(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	navigated := func(host string) string { return microsoft.SnowflakeM(host, "SHOP", "GOLD", "REVENUE") }
	odbc := func(settings string) string {
		return fmt.Sprintf(`Odbc.Query("Driver={SnowflakeDSIIDriver};%s;Database=shop;UID=bi;PWD=hunter2", "select amount from gold.revenue")`, settings)
	}
	for _, c := range []struct{ source, m, tableau string }{
		{"acme-x1", navigated("xy12345.eu-west-1.snowflakecomputing.com"), "XY12345.eu-west-1.aws.snowflakecomputing.com"},
		{"ACME-X1.snowflakecomputing.com", navigated("acme-x1"), "acme-x1.privatelink.snowflakecomputing.com"},
		{"xy12345.eu-west-1", navigated("ACME-X1.snowflakecomputing.com:443"), accountHost},
		{"xy12345.eu-west-1.snowflakecomputing.com", navigated("https://acme-x1.snowflakecomputing.com/"), "https://acme-x1.snowflakecomputing.com"},
		{"xy12345", odbc("Server=" + accountHost), "xy12345.snowflakecomputing.com"},
		{"acme-x1", odbc("Server=xy12345.eu-west-1.snowflakecomputing.com"), "acme-x1"},
	} {
		t.Run(c.source, func(t *testing.T) {
			e := newEstate(t, a.urlAs(t, c.source), c.m, c.tableau)
			e.sync(t, "pbi", "sf", "tab")
			assert.Subset(t, contents(t, e.Rig), []string{
				revenueView + ".AMOUNT > " + e.inPowerBI(t, "AMOUNT") + " dictionary",
				revenueView + ".AMOUNT > tab.Finance.Orders-datasource.Amount dictionary",
			})
		})
	}

	t.Run("another account", func(t *testing.T) {
		e := newEstate(t, a.urlAs(t, "acme-x1"), navigated("acme-x2.snowflakecomputing.com"), "xy99999.eu-west-1.snowflakecomputing.com")
		e.sync(t, "pbi", "sf", "tab")
		for _, link := range e.Links(revenueView) {
			assert.NotContains(t, link, "dictionary")
		}
	})
}
