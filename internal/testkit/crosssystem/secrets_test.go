package crosssystem_test

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/databricks"
	"github.com/stocktake/stocktake/connector/fabric"
	"github.com/stocktake/stocktake/connector/snowflake"
	"github.com/stocktake/stocktake/connector/sqlfiles"
	"github.com/stocktake/stocktake/connector/tableau"
	fakedatabricks "github.com/stocktake/stocktake/internal/testkit/fake/databricks"
	"github.com/stocktake/stocktake/internal/testkit/fake/microsoft"
	fakesnowflake "github.com/stocktake/stocktake/internal/testkit/fake/snowflake"
	faketableau "github.com/stocktake/stocktake/internal/testkit/fake/tableau"
	"github.com/stocktake/stocktake/scope"
)

func TestNoConnectorBringsAPasswordFromSQL(t *testing.T) {
	t.Parallel()
	const (
		password = "hunter2"
		query    = "select decrypt(card, '" + password + "') as card, 'Server=s;PWD=" + password + "' as origin, " +
			"concat('pwd=', '" + password + "') as built from cards"
		view = "create view v as " + query
	)
	account := fakesnowflake.Start()
	defer account.Close()
	account.Put(fakesnowflake.Table{Database: "D", Schema: "S", Name: "V", SQL: view, Columns: fakesnowflake.Columns("CARD")})

	workspace := fakedatabricks.Start()
	defer workspace.Close()
	workspace.Put(fakedatabricks.Table{Name: "d.s.v", SQL: query, Columns: fakedatabricks.Columns("card")})

	custom := tableauTable(accountHost, "s", "Custom SQL Query")
	custom.Query = query
	site := faketableau.Start(faketableau.Chain(custom, "amount"))
	defer site.Close()

	lake := microsoft.NewWorkspace("Lake")
	lake.Add(&microsoft.Item{Type: "Warehouse", Name: "mart", Tables: []*microsoft.Table{{Name: "v", SQL: view, Columns: microsoft.Columns("card")}}})
	tenant := microsoft.Start(&microsoft.Tenant{Workspaces: []*microsoft.Workspace{lake}})
	defer tenant.Close()
	openSQL := func(ctx context.Context, e fabric.Endpoint) (*sql.DB, error) {
		token, err := e.Token(ctx)
		if err != nil {
			return nil, err
		}
		return tenant.OpenSQL(e.Host, e.Database, token)
	}

	script := filepath.Join(t.TempDir(), "estate.sql")
	require.NoError(t, os.WriteFile(script, []byte(view+"; create table t as "+query+
		"; create table u (a text default 'pwd="+password+"', b text generated always as (pgp_sym_encrypt(a, '"+password+"')) stored)"+
		"; comment on table u is 'from postgres://u:"+password+"@h'"), 0o600))

	for url, c := range map[string]connector.Connector{
		account.URL():                           snowflake.Connector{},
		workspace.URL():                         databricks.Connector{},
		site.URL():                              tableau.Connector{},
		tenant.FabricURL("bring=views,lineage"): fabric.Connector{SQL: openSQL},
		"sql:" + script + "?dialect=postgres":   sqlfiles.Connector{},
	} {
		t.Run(c.Describe().Name, func(t *testing.T) {
			config, err := c.Parse(url)
			require.NoError(t, err)
			snapshot, err := connector.Capture(t.Context(), c, config, scope.Filter{})
			require.NoError(t, err)
			brought, err := json.Marshal(slices.Collect(snapshot.Items(nil)))
			require.NoError(t, err)
			assert.True(t, bytes.Contains(brought, []byte("decrypt(card, '***')")), "the SQL is brought")
			assert.False(t, bytes.Contains(brought, []byte(password)))
		})
	}
}
