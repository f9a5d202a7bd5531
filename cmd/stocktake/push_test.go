package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/stocktake/stocktake/internal/testkit/fake/databricks"
	"github.com/stocktake/stocktake/internal/testkit/fake/snowflake"
)

// TestWarehouses gives each transcript the URLs of two fakes: $SNOWFLAKE and $DATABRICKS.
func TestWarehouses(t *testing.T) {
	testscript.Run(t, params("testdata/warehouses", func(env *testscript.Env) {
		account, workspace := snowflake.Start(), databricks.Start()
		env.Defer(account.Close)
		env.Defer(workspace.Close)
		account.Put(snowflake.Table{Database: "SHOP", Schema: "SALES", Name: "ORDERS", Columns: snowflake.Columns("ID", "EMAIL")})
		account.CreateTag(snowflake.TagName{"GOV", "TAGS", "PII"})
		workspace.Put(databricks.Table{Name: "shop.sales.orders", Columns: databricks.Columns("id")})
		env.Setenv("SNOWFLAKE", account.URL())
		env.Setenv("DATABRICKS", workspace.URL())
	}))
}
