package crosssystem_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/sqlfiles"
	"github.com/stocktake/stocktake/connector/ssis"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/lineage"
)

func syncPackages(t *testing.T, urls map[string]string, order []string) *rig.Rig {
	r := rig.New(t, nil, harvest.Options{Connectors: []connector.Connector{sqlfiles.Connector{}, ssis.Connector{}}})
	for _, code := range order {
		r.Put(harvest.Spec{Code: code, URL: urls[code]})
		require.Equal(t, harvest.Succeeded, r.Sync(code).State)
	}
	return r
}

func TestAColumnGoesThroughAProcedureAndAPackage(t *testing.T) {
	t.Parallel()
	urls := map[string]string{
		"shop": "sql:testdata/ssis/shop?dialect=sqlserver&database=Shop&host=shop.example.com",
		"dw":   "sql:testdata/ssis/dw?dialect=sqlserver&database=DW&host=dw.example.com",
		"etl":  "ssis:../../../connector/ssis/testdata/Warehouse",
	}
	const price, net, amount = "shop.Shop.sales.Orders.Price", "shop.Shop.sales.PaidOrders.Net",
		"dw.DW.fact.Sales.Amount"
	inEveryOrder(t, []string{"shop", "etl", "dw"}, func(t *testing.T, order []string) []string {
		r := syncPackages(t, urls, order)
		reached := r.Reached(price, lineage.WalkOptions{Direction: lineage.Down})
		assert.Subset(t, reached, []string{net, amount})
		assert.NotContains(t, reached, "dw.DW.fact.Sales.OrderKey")
		assert.Empty(t, r.Reached("shop.Shop.sales.Orders.Note", lineage.WalkOptions{Direction: lineage.Down}))
		assert.Subset(t, r.Reached(amount, lineage.WalkOptions{Direction: lineage.Up}), []string{net, price, "shop.Shop.sales.Orders.Quantity"})
		assert.Subset(
			t,
			r.Reached("dw.DW.fact.Sales", lineage.WalkOptions{Direction: lineage.Up}),
			[]string{"etl.packages.LoadSales.Load", "shop.Shop.sales.Orders"},
		)

		whole := contents(t, r)
		assert.Contains(t, whole, net+" > "+amount+" dictionary")
		return whole
	})
}

// The package reads Oracle through a TNS name, and SQL Server as it was on its author's laptop.
func TestOneConnectionOfAPackageAutomapsAndTheOtherNeedsAnAlias(t *testing.T) {
	t.Parallel()
	urls := map[string]string{
		"OracleHR": "sql:testdata/ssis/hr?dialect=oracle&host=hr.example.com",
		"MSSQL":    "sql:testdata/ssis/crm?dialect=sqlserver&database=CRM&host=crm.example.com",
		"etl":      "ssis:testdata/ssis/staff",
	}
	inEveryOrder(t, []string{"OracleHR", "MSSQL", "etl"}, func(t *testing.T, order []string) []string {
		r := syncPackages(t, urls, order)
		rows := func() (texts []string) {
			unmapped, err := r.Graph.Unmapped(t.Context())
			require.NoError(t, err)
			for _, row := range unmapped {
				texts = append(
					texts,
					fmt.Sprintf(
						"%s %s as %q: %s %s",
						row.Caller,
						row.Alias,
						row.Connections[0].User,
						row.Status,
						row.Systems,
					),
				)
			}
			return texts
		}
		const automapped = `etl MyOracleAlias as "etl": automapped [OracleHR]`
		assert.ElementsMatch(t, []string{automapped, `etl MyMSSQLAlias as "": not_mapped []`}, rows())

		_, err := r.Graph.SetAlias(t.Context(), lineage.Alias{Alias: "MyMSSQLAlias", System: "MSSQL", Database: "CRM"})
		require.NoError(t, err)
		assert.Equal(t, []string{automapped}, rows())
		whole := contents(t, r)
		assert.Subset(t, whole, []string{
			`OracleHR.HR.EMPLOYEES.LAST_NAME > etl.files."staff.csv".Name automap`,
			`MSSQL.CRM.dbo.Territories.Region > etl.files."staff.csv".Region alias`,
		})
		return whole
	})
}
