package fabric_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/internal/testkit/fake/microsoft"
)

func TestUsageIsCountedFromTheHistoryOfQueries(t *testing.T) {
	w := microsoft.NewWorkspace("Lake")
	store := w.Add(&microsoft.Item{Type: "Lakehouse", Name: "shop", Requests: []microsoft.Request{
		{Login: "a", SQL: "select * from orders"},
		{Login: "a", SQL: "select * from orders"},
		{Login: "b", SQL: "select 1 from shop.dbo.Orders o join [dbo].[Orders] p on o.id = p.id join CLIENTS c on 1 = 1"},
		{Login: "c", SQL: "insert into idle select * from other.dbo.orders, clients"},
		{Login: "c", SQL: "select * from orders", Status: "Failed"},
		{Login: "c", SQL: "select * from orders", DaysAgo: 9},
	}})
	for _, name := range []string{"orders", "Orders", "clients", "idle"} {
		store.Tables = append(store.Tables, &microsoft.Table{Name: name, Columns: microsoft.Columns("id")})
	}
	f := start(t, &microsoft.Tenant{Workspaces: []*microsoft.Workspace{w}})
	url := f.FabricURL("bring=tables,usage&days=7")
	counts := func(s *catalog.Snapshot, table string) string {
		attributes := try.Item(t, s, "Lake", "shop", "dbo", table).Attributes
		return attributes.Get(catalog.AttrQueryCount) + " by " + attributes.Get(catalog.AttrUserCount)
	}
	snapshot := f.capture(url)
	assert.Empty(t, snapshot.Coverage().Gaps())
	for table, want := range map[string]string{"orders": "2 by 1", "Orders": "1 by 1", "clients": "2 by 2", "idle": "0 by 0"} {
		assert.Equal(t, want, counts(snapshot, table), table)
	}

	f.Edit(func(in *microsoft.Tenant) { in.Viewer = true })
	snapshot = f.capture(f.FabricURL("bring=usage"))
	require.Len(t, snapshot.Coverage().Gaps(), 1)
	assert.Contains(t, snapshot.Coverage().Gaps()[0].Reason, "the text of queries is hidden")
}
