package pages_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/databricks"
	"github.com/stocktake/stocktake/connector/fabric"
	"github.com/stocktake/stocktake/connector/powerbi"
	"github.com/stocktake/stocktake/connector/snowflake"
	"github.com/stocktake/stocktake/connector/tableau"
	"github.com/stocktake/stocktake/harvest"
	fakedatabricks "github.com/stocktake/stocktake/internal/testkit/fake/databricks"
	"github.com/stocktake/stocktake/internal/testkit/fake/microsoft"
	fakesnowflake "github.com/stocktake/stocktake/internal/testkit/fake/snowflake"
	faketableau "github.com/stocktake/stocktake/internal/testkit/fake/tableau"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
)

const testButton = "button[value=test]"

func TestARefusedSourceKeepsItsSecretsOrAsksForThem(t *testing.T) {
	withAndWithoutScript(t, func(t *testing.T, b *browser, script bool) {
		db := pgtest.Shared(t).NewDatabase(t)
		// again types a secret where the browser could not keep it, and insists on it.
		again := func(name, secret string) {
			t.Helper()
			assert.NotContains(t, run(b, chromedp.OuterHTML(chromedp.CSS("html"))), db.Server.Password)
			if script {
				assert.Equal(t, secret, b.valueOf(name))
				return
			}
			assert.True(t, b.is(`document.querySelector('[name=%q]').validity.valueMissing`, name))
			b.fill(name, secret)
		}
		b.open("source-form?connector=postgres")
		b.fill("code", "pg")
		b.unfoldTo("url")
		b.fill("url", db.URL())
		b.fill("set::port", "abc")
		b.unfoldTo("set::sslmode")
		b.fill("set::sslmode", "yes")
		b.click("[name=bring][value=keys]")
		b.click("[name=policy][value=report]")
		b.refused(saveButton, "ort must be")
		b.causeBeside("set::port", "ort must be a port number")
		assert.Contains(t, b.text(`[name="set::sslmode"] + .cause`), "must be one of disable")
		b.picture(fmt.Sprint("source-", script))
		again("url", db.URL())
		b.fill("set::port", "")
		b.fill("set::sslmode", "disable")

		b.press("test")
		b.see("#result", "The connection works")
		b.picture(fmt.Sprint("tested-", script))
		_, err := b.Harvester.Source(t.Context(), "pg")
		require.ErrorIs(t, err, catalog.ErrNotFound, "a test saves nothing")
		again("url", db.URL())
		b.press("save")
		source, err := b.Harvester.Source(t.Context(), "pg")
		require.NoError(t, err)
		assert.Equal(t, strconv.Itoa(db.Server.Port), source.Settings["port"])
		assert.Equal(t, catalog.Report, source.OnMissing)
		assert.NotContains(t, source.Bring, "keys")

		b.Put(harvest.Spec{Code: "pg", Secrets: map[string]connector.Secret{"password": "out of date"}})
		b.open("source-form?code=pg")
		b.refused(testButton, "password")
		b.fill("set::password", db.Server.Password)
		b.fill("include", "main..orders")
		b.refused(saveButton, "main..orders")
		b.causeBeside("include", "main..orders")
		again("set::password", db.Server.Password)
		b.fill("include", "")
		b.press("save")
		_, err = b.Harvester.Test(t.Context(), "pg")
		assert.NoError(t, err, "the corrected password was saved")
	})
}

func TestATestSendsAStoredSecretNowhereNew(t *testing.T) {
	s := newSite(t, setup{})
	s.Put(harvest.Spec{Code: "pg", URL: "postgres://u:hunter2@127.0.0.1:1/db"})
	moved := []string{"do", "test", "set::host", "127.0.0.1", "set::port", "2", "set::user", "u"}
	assert.Contains(t, s.signIn(s.token).post("source-form?code=pg", moved...).body, "password must be given again")

	s.tokenFor("reader", access.Grant{Role: access.Reader})
	_, err := s.Harvester.TestSpec(catalog.WithActor(t.Context(), "reader"), harvest.Spec{URL: "postgres://u@127.0.0.1:1/db"})
	assert.ErrorIs(t, err, catalog.ErrDenied)
}

func TestTheFormsOfTheCloudConnectors(t *testing.T) {
	account, workspace, tenant := fakesnowflake.Start(), fakedatabricks.Start(), microsoft.Start(microsoft.Sample())
	dashboards := faketableau.Start(&faketableau.Site{})
	for _, stop := range []func(){account.Close, workspace.Close, tenant.Close, dashboards.Close} {
		t.Cleanup(stop)
	}
	more := []connector.Connector{databricks.Connector{}, powerbi.Connector{}, fabric.Connector{}, tableau.Connector{}}
	b := newSite(t, setup{connectors: more}).browse()
	for _, address := range []string{account.URL(), workspace.URL(), tenant.PowerBIURL(""), tenant.FabricURL(""), dashboards.URL()} {
		c, config, err := connector.Set(append(more, snowflake.Connector{})).Parse(address)
		require.NoError(t, err)
		d := c.Describe()
		way := cmp.Or(config.Way, d.Ways[0].Name)
		field := func(setting string) string {
			if slices.ContainsFunc(d.Settings, func(s connector.Setting) bool { return s.Name == setting }) {
				return "set::" + setting
			}
			return "set:" + way + ":" + setting
		}
		b.open("source-form?connector=" + d.Name)
		b.fill("code", d.Name)
		b.click(fmt.Sprintf("[name=way][value=%q]", way))
		for name, value := range config.Settings {
			b.unfoldTo(field(name))
			b.fill(field(name), value)
		}
		secret := slices.Collect(maps.Keys(config.Secrets))[0]
		b.refused(testButton, "is required")
		b.causeBeside(field(secret), "is required")

		b.fill(field(secret), "not-the-secret")
		b.fill(field("endpoint"), "nowhere")
		b.refused(saveButton, "https://HOST")
		b.causeBeside(field("endpoint"), "https://HOST")
		b.fill(field("endpoint"), config.Settings["endpoint"])
		b.refused(testButton, "")
		assert.NotContains(t, b.text(".cause"), "not-the-secret")
		b.picture(d.Name)

		b.fill(field(secret), string(config.Secrets[secret]))
		b.press("test")
		b.see("#result", "The connection works")
		b.press("save")
		b.press("test")
		b.see("#result", "The connection works")
	}
}
