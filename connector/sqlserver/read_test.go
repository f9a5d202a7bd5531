package sqlserver_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector/internal/try"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/sqlserver"
	"github.com/stocktake/stocktake/scope"
)

func places(snapshot *catalog.Snapshot, under ...string) (list []string) {
	for item := range snapshot.Items(under) {
		list = append(list, item.Place.String())
	}
	return list
}

func TestWhatIsRead(t *testing.T) {
	snapshot := capture(t, start(t, func(i instance) {
		i.Databases = append(
			i.Databases,
			&fake.Database{Name: "shop_at_noon", Snapshot: true},
			&fake.Database{Name: "msdb"},
		)
	}))
	try.Whole(t, snapshot)
	assert.Equal(t, []string{
		"dw", "dw.dbo", "dw.dbo.Buyers", "dw.dbo.LoadBuyers", "dw.dbo.Rates",
		"shop", "shop.dbo", "shop.dbo.Clients", "shop.dbo.Customers", "shop.empty", "shop.sales", "shop.sales.Audit",
		"shop.sales.GetOrders", "shop.sales.Margins", "shop.sales.Orders", "shop.sales.Totals", "shop.sales.Watch",
	}, places(snapshot))
	assert.Equal(t, "What we sell", try.Item(t, snapshot, "shop").Attributes.Get(catalog.AttrDescription))
	assert.Equal(
		t,
		"Orders and their lines",
		try.Item(t, snapshot, "shop", "sales").Attributes.Get(catalog.AttrDescription),
	)

	orders := try.Item(t, snapshot, "shop", "sales", "Orders")
	assert.Equal(t, map[string]string{
		"primary_key": "ID",
		"unique_keys": "(CustomerID, ID)",
		"row_count":   "42",
		"partitions":  "2",
		"checks":      "positive: CHECK ([Net]>=(0))",
		"indexes":     "PK_Orders: PRIMARY KEY (ID)\nUQ_Orders: UNIQUE (CustomerID, ID)\nby_net: INDEX (Net) INCLUDE (Gross)",
	}, try.Said(orders.Attributes))
	assert.Equal(t, []string{". references dbo.Customers CustomerID>ID"}, try.Links(orders))
	assert.Equal(t, "0", orders.Fields[2].Attributes.Get(catalog.AttrDefault))
	assert.Equal(t, map[string]string{
		"type":         "decimal(12,3)",
		"position":     "4",
		"nullable":     "true",
		"generated":    "stored",
		"generated_as": "[Net]*(1.2)",
	}, try.Said(orders.Fields[3].Attributes))

	customers := try.Item(t, snapshot, "shop", "dbo", "Customers")
	assert.Empty(t, customers.Attributes.Get(catalog.AttrUniqueKeys), "a filtered index makes no key")
	assert.Equal(t, "always as identity", customers.Fields[0].Attributes.Get(catalog.AttrGenerated))
	assert.Equal(t, map[string]string{
		"type": "nvarchar(50)", "position": "2", "nullable": "true", "description": "As they write it",
	}, try.Said(customers.Fields[1].Attributes))
	assert.Equal(t, "3", customers.Fields[2].Attributes.Get(catalog.AttrPosition), "its id is 5")
}

func TestTypesAndExpressionsAreSpelledAsDeclared(t *testing.T) {
	types := []string{
		"nchar(3)",
		"varbinary(max)",
		"nvarchar(max)",
		"numeric(9,0)",
		"datetime2",
		"time(3)",
		"xml",
		"bit",
	}
	defaults := map[string]string{
		"((1))": "1", "(getdate())": "getdate()", "((1)+(2))": "(1)+(2)", "(')(')": "')('", "(N'a'')')": "N'a'')'",
		"('sftp://me:hunter2hunter2@host/')": "'sftp://me:***@host/'",
	}
	table := &fake.Object{Name: "dbo.t", Type: "U"}
	for _, declared := range types {
		table.Columns = append(table.Columns, fake.Column{Name: declared, Type: declared})
	}
	for stored := range defaults {
		table.Columns = append(
			table.Columns,
			fake.Column{Name: fmt.Sprint(len(table.Columns)), Type: "int", Default: stored},
		)
	}
	for i, field := range try.Item(t, capture(t, start(t, with("dw", table))), "dw", "dbo", "t").Fields {
		assert.Equal(t, table.Columns[i].Type, field.Attributes.Get(catalog.AttrType))
		assert.Equal(t, defaults[table.Columns[i].Default], field.Attributes.Get(catalog.AttrDefault))
	}
}

func TestSortsOfTable(t *testing.T) {
	columns := func() []fake.Column { return fake.Columns("ID", "From datetime2") }
	snapshot := capture(t, start(t, with("dw",
		&fake.Object{Name: "dbo.Prices", Type: "U", Columns: columns(), Temporal: 2, History: "dbo.PricesThen"},
		&fake.Object{Name: "dbo.PricesThen", Type: "U", Columns: columns(), Temporal: 1, Indexes: []fake.Index{
			{Name: "cci", Type: "CLUSTERED COLUMNSTORE", Include: []string{"ID", "From"}},
		}},
		&fake.Object{Name: "dbo.Lake", Type: "ET", Columns: columns(), Rows: []int{0}},
		&fake.Object{
			Name: "dbo.Kept", Type: "V", Columns: columns(), SQL: "CREATE VIEW Kept AS SELECT * FROM Prices",
			Indexes: []fake.Index{{Name: "x", Type: "CLUSTERED", Unique: true, Columns: []string{"ID"}}},
		},
	)))
	for name, want := range map[string]string{
		"Prices": "system versioned", "PricesThen": "history", "Lake": "external", "Kept": "materialized",
	} {
		assert.Equal(t, want, try.Item(t, snapshot, "dw", "dbo", name).Attributes.Get(catalog.AttrTableType))
	}
	history := try.Item(t, snapshot, "dw", "dbo", "PricesThen")
	assert.Equal(t, []string{"dbo.Prices flows . ID>ID From>From"}, try.Links(history))
	assert.Contains(t, history.Attributes.Get(catalog.AttrIndexes), "columnstore")
	assert.Empty(t, try.Item(t, snapshot, "dw", "dbo", "Lake").Attributes.Get(catalog.AttrRowCount))
}

func TestNamesStayText(t *testing.T) {
	const odd = "a]; DROP 'x' --é"
	server := start(t, func(i instance) {
		i.Databases = append(
			i.Databases,
			&fake.Database{Name: odd, Permissions: []fake.Permission{viewsAll}, Objects: []*fake.Object{
				{Name: odd + "." + odd, Type: "U", Columns: []fake.Column{{Name: odd, Type: "int"}}},
			}},
		)
	})
	snapshot := capture(t, server)
	try.Whole(t, snapshot)
	assert.Equal(t, scope.Complete, try.Item(t, snapshot, odd, odd, odd).FieldsListed)
}

func wide(tables int) *fake.Instance {
	d := &fake.Database{Name: "big", Permissions: []fake.Permission{viewsAll}}
	for i := range tables {
		d.Objects = append(d.Objects, &fake.Object{
			Name: fmt.Sprintf("s%d.t%d", i%20, i),
			Type: "U",
			Rows: []int{i},
			Columns: fake.Columns(
				"id",
				"a",
				"b",
				"c",
				"d",
				"e nvarchar(50)",
				"f nvarchar(50)",
				"g date",
				"h bit",
				"i bit",
			),
			Indexes: []fake.Index{{Name: fmt.Sprint("pk", i), Primary: true, Columns: []string{"id"}}},
		})
	}
	d.Objects = append(d.Objects, &fake.Object{
		Name: "dbo.v", Type: "V", Columns: fake.Columns("id"), SQL: "CREATE VIEW v AS SELECT id FROM s0.t0",
	})
	return &fake.Instance{Databases: []*fake.Database{d}}
}

// The docs state these numbers.
func TestTenThousandTablesTakeAFewQueries(t *testing.T) {
	server := fake.Start(wide(10_000))
	defer server.Close()
	snapshot := try.Read(t, quick, server.URL("big"))
	try.Whole(t, snapshot)
	assert.Greater(t, snapshot.Len(), 110_000)
	assert.Len(t, server.TakeBatches(), 1+22, "with the sign-in")

	try.Item(t, try.Read(t, quick, server.URL("big"), "big.s7.t7"), "big", "s7", "t7")
	for _, batch := range server.TakeBatches() {
		if strings.Contains(batch, "sys.columns") {
			require.Regexp(t, `object_id IN \(0, \d+\)`, batch, "only one table's columns are asked for")
		}
	}
}

func BenchmarkTenThousandTables(b *testing.B) {
	server := fake.Start(wide(10_000))
	defer server.Close()
	try.Read(b, quick, server.URL("big"))
	for b.Loop() {
		try.Read(b, quick, server.URL("big"))
	}
}
