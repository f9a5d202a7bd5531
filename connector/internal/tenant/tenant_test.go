package tenant

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/scope"
)

func daxModel() []Table {
	return []Table{
		{Name: "Sales", Fields: []Field{{Name: "Qty"}, {Name: "Key"}, {Name: "a]b"}, {Name: "Total", Measure: true}}},
		{Name: "Bob's Date", Fields: []Field{{Name: "Day"}, {Name: "Key"}}},
		{Name: "Year", Fields: []Field{{Name: "N"}}},
		{Name: "Home"},
	}
}

func TestDAXReferences(t *testing.T) {
	tables := daxModel()
	names := newDAXNames(tables)
	for dax, want := range map[string]string{
		`SUM(sales[QTY]) + 'Sales'[a]]b]`:                        "Sales.Qty Sales.a]b",
		`[total] / Home[Total]`:                                  "Sales.Total Sales.Total",
		`MAX('Bob''s Date'[Day].[Year])`:                         "Bob's Date.Day",
		`SUMX(Sales, [Qty])`:                                     "Sales. Sales.Qty",
		`SUMX(Sales, SUMX('Bob''s Date', [Key]))`:                "Sales. Bob's Date.",
		`SUMX(ADDCOLUMNS(Sales, "Qty", 1), [Qty])`:               "Sales.",
		"1 // Sales[Qty]\n-- [Total]\n/* Sales */ & \"[Total]\"": "",
		"1 // Sales[Qty]\r+ [Total]":                             "Sales.Total",
		`VAR Sales = 1 RETURN Sales + YEAR(NOW()) + Gone[Qty]`:   "",
		`DATEADD(Year[N], 1, YEAR)`:                              "Year.N",
		`VAR x = 1 RETURN [Total]`:                               "Sales.Total",
	} {
		var got []string
		for _, use := range names.references(dax, &tables[3]) {
			got = append(got, use.table.Name+"."+use.field)
		}
		assert.Equal(t, want, strings.Join(got, " "), dax)
	}
}

func FuzzDAX(f *testing.F) {
	f.Add(`VAR a = 'Bob''s Date'[Day] RETURN SUMX(Sales, [a]]b]) /* x */ & "y"`)
	tables := daxModel()
	names := newDAXNames(tables)
	f.Fuzz(func(t *testing.T, dax string) {
		for _, use := range names.references(dax, &tables[0]) {
			require.NotNil(t, use.table)
		}
	})
}

func TestWorkspaceOfHost(t *testing.T) {
	// The host and the id are from the vendor's example of a lakehouse.
	const label = "qvrmbuxie7we7glrekxgy6npqu-6xgyei3x2xiejip4iime6knh5m"
	assert.Equal(t, "2382cdf5-d577-44d0-a1fc-42184f29a7eb", WorkspaceOfHost(label+".datawarehouse.fabric.microsoft.com"))
	assert.Empty(t, WorkspaceOfHost(label+".example.com"))
	assert.Empty(t, WorkspaceOfHost(label+".example.com/.datawarehouse.fabric.microsoft.com"))
}

func TestWorkspacesThatShareANameAreToldApart(t *testing.T) {
	var d Directory
	snapshot := catalog.NewSnapshot(catalog.Origin{}, scope.Filter{})
	all := []Workspace{{ID: "a", Name: "Sales"}, {ID: "B", Name: "sales"}, {ID: "c", Name: "Ops"}, {ID: "C", Name: "Ops"}}
	wanted, err := d.AddWorkspaces(snapshot, connector.Config{}, all, scope.Complete)
	require.NoError(t, err)
	assert.Equal(t, []string{"c", "a", "b"}, wanted)
	assert.Equal(t, "Ops", d.WorkspaceKey("c"))
	assert.Regexp(t, `^Sales-[0-9a-f]{8}$`, d.WorkspaceKey("A"))
}
