package mcpserver_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/server/mcpserver"
)

type arguments = map[string]any

// connect returns a function that calls a tool as the user, and gives the text of its answer.
func connect(t *testing.T, r *rig.Rig, user catalog.Actor) func(string, arguments) string {
	near, far := mcp.NewInMemoryTransports()
	_, err := mcpserver.New(r.Harvester, mcpserver.Options{}).For(catalog.Principal{Actor: user}).Connect(t.Context(), far, nil)
	require.NoError(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, session.Close()) })
	return func(tool string, with arguments) string {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: with})
		require.NoError(t, err)
		text := result.Content[0].(*mcp.TextContent).Text
		if result.IsError {
			return "error: " + text
		}
		return text
	}
}

// shop has raw, which flows into orders, which so many reports read.
func shop(t *testing.T, reports int) *rig.Rig {
	r := rig.New(t, nil, harvest.Options{})
	w := r.Add("s", catalog.Mark, toy.New("d.p.raw(id)", "d.p.orders(id int)", "d.p.old(id)"))
	reads := func(table string) []catalog.Reference {
		return []catalog.Reference{{From: catalog.Name{Path: toy.Place(table)}, Relation: catalog.Flows}}
	}
	w.Thing("d.p.orders").References = reads("d.p.raw")
	for i := range reports {
		w.Create(fmt.Sprintf("d.q.report%d()", i)).References = reads("d.p.orders")
	}
	r.Sync("s")
	w.Drop("d.p.old")
	r.Sync("s")
	return r
}

func TestTheTools(t *testing.T) {
	r := shop(t, 1)
	r.Tag("s.d.p.orders", "gold")
	call := connect(t, r, "anybody")
	assert.JSONEq(t, `{"assets":[{"key":"s.d.p.orders","kind":"table","status":"present","tags":["gold"],"matched":["gold in tags"]}],"truncated":false}`,
		call("search", arguments{"query": "gold", "kind": "table"}))
	assert.JSONEq(t, `{
		"asset":{"key":"s.d.p.orders","name":"orders","kind":"table","status":"present","tags":["gold"],"sources":["s"]},
		"children":[{"key":"s.d.p.orders.id","kind":"column","status":"present","type":"int"}],"truncated":false}`,
		call("asset", arguments{"key": "s.d.p.orders"}))
	assert.Contains(t, call("asset", arguments{}), `"kind":"system"`)
	assert.JSONEq(t, `{"links":[{"from":"s.d.p.raw","to":"s.d.p.orders","how":"native"},{"from":"s.d.p.orders","to":"s.d.q.report0","how":"native"}],"truncated":false}`,
		call("lineage", arguments{"key": "s.d.p.orders"}))
	assert.JSONEq(t, `{"affected":[{"key":"s.d.p.orders","kind":"table","depth":1, "effect": "stale", "through": "s.d.p.raw"}],"total":1,"truncated":false}`,
		call("impact", arguments{"key": "s.d.p.raw", "depth": 1}))
	assert.JSONEq(t, `{"verdict":"breaks","truncated":false,"findings":[{"line":1,"change":"drops table s.d.p.raw","breaking":true,"breaks":true,
		"affected":[{"key":"s.d.p.orders","kind":"table","depth":1,"effect":"stale","through":"s.d.p.raw"},
			{"key":"s.d.q.report0","kind":"table","depth":2,"effect":"stale","through":"s.d.p.orders"}]}]}`,
		call("check", arguments{"source": "s", "sql": "DROP TABLE p.raw"}))
	assert.Contains(t, call("why", arguments{"key": "s.d.p.old"}), `"status":"missing"`)

	assert.Contains(t, call("why", arguments{"key": "s.d.p.none"}), "error: no asset has the key")
	assert.Contains(t, call("impact", arguments{"key": `s."d`}), "error: bad key")
	assert.Contains(t, call("lineage", arguments{"key": "s", "direction": "sideways"}), "error: a walk goes up or down")
}

func TestFiltersTheGlossaryAndTheAudit(t *testing.T) {
	r := shop(t, 1)
	_, err := r.Catalog.SetTerm(t.Context(), catalog.GlossaryTerm{Name: "Order", Definition: "A sale", Synonyms: []string{"purchase"}})
	require.NoError(t, err)
	_, err = r.Catalog.Annotate(t.Context(), rig.Key("s.d.q"), catalog.Annotation{Owners: catalog.ListEdit{Add: []string{"finance"}}})
	require.NoError(t, err)
	call := connect(t, r, "anybody")
	assert.Contains(t, call("search", arguments{"query": "owner:finance -has:description kind:table", "count": true}), `"total":1`)
	assert.Contains(t, call("search", arguments{"query": "owner:finanse"}), "did you mean finance?")
	assert.Contains(t, call("asset", arguments{"key": "s.d.q.report0"}), `"inherited":[{"field":"owners","from":"s.d.q","value":"finance","via":"parent"}]`)
	assert.JSONEq(t, `{"terms":[{"name":"Order","meaning":"A sale","synonyms":["purchase"]}],"tags":[],"properties":[],"truncated":false}`,
		call("glossary", arguments{"word": "PURCH"}))
	assert.Contains(t, call("audit", arguments{"under": "s.d.q", "require": []string{"owner"}}), `"percent":100`)
}

func TestJoinsAndKeys(t *testing.T) {
	r := rig.New(t, nil, harvest.Options{})
	w := r.Add("s", catalog.Mark, toy.New("d.p.customer(id)"))
	for i := range 60 {
		w.Create(fmt.Sprintf("d.p.pay%d(payer)", i)).References = []catalog.Reference{{
			To: catalog.Name{Path: toy.Place("d.p.customer")}, Relation: catalog.References, Columns: []catalog.ColumnPair{{From: "payer", To: "id"}},
		}}
	}
	sql := "SELECT 1" + strings.Repeat(" + 1", 2000)
	w.Create("d.p.long()").Attributes = catalog.Attributes{{Name: catalog.AttrDefinition, Value: sql}}
	r.Sync("s")
	call := connect(t, r, "anybody")
	assert.JSONEq(t, `{"joins":[{
		"sql":"FROM p.pay0\nJOIN p.customer ON pay0.payer = customer.id",
		"steps":[{"to":"s.d.p.customer","on":"pay0.payer = customer.id","many":false,"foreign_key":true}]}],"truncated":false}`,
		call("joins", arguments{"from": "s.d.p.pay0", "to": "s.d.p.customer"}))
	assert.Contains(t, call("joins", arguments{"from": "s.d.p.customer"}), `"truncated":true`)
	assert.Contains(t, call("diagram", arguments{"key": "s.d.p.pay0"}), `\"customer\" |o--o{ \"pay0\" : \"payer\"`)
	assert.Contains(t, call("diagram", arguments{"key": "s.d.p"}), `"omitted":32`)
	assert.Contains(t, call("asset", arguments{"key": "s.d.p.pay0"}),
		`"foreign_keys":{"references":[{"on":"pay0.payer = customer.id","table":"s.d.p.customer"}]}`)
	hub := call("asset", arguments{"key": "s.d.p.customer"})
	assert.Contains(t, hub, `"referenced_by":[{"on":"customer.id = pay0.payer","table":"s.d.p.pay0"}`)
	assert.Contains(t, hub, `"truncated":true`)
	assert.Contains(t, call("asset", arguments{"key": "s.d.p.long"}), sql)
}

func TestAnswersAreBounded(t *testing.T) {
	r := shop(t, 300)
	_, err := r.Catalog.Annotate(t.Context(), rig.Key("s.d.q"), catalog.Annotation{Description: new(strings.Repeat("表", 100_000))})
	require.NoError(t, err)
	call := connect(t, r, "anybody")
	for tool, with := range map[string]arguments{
		"search": {"query": "report"}, "asset": {"key": "s.d.q"}, "lineage": {"key": "s.d.p.orders"}, "impact": {"key": "s.d.p.raw"},
	} {
		with["limit"] = 1_000_000
		answer := call(tool, with)
		assert.Contains(t, answer, `"truncated":true`, tool)
		assert.Less(t, len(answer), 20_000, tool)
	}
	assert.Contains(t, call("asset", arguments{"key": "s.d.q", "after": "s.d.q.report98"}), `"children":[{"key":"s.d.q.report99"`)
}

func TestEveryToolNeedsThePermissionToView(t *testing.T) {
	r := shop(t, 1)
	_, err := access.New(r.Catalog).AddUser(t.Context(), "roleless")
	require.NoError(t, err)
	call := connect(t, r, "roleless")
	assert.Contains(t, call("search", arguments{"query": "orders"}), "error: roleless lacks")
	assert.Contains(t, call("check", arguments{"source": "s", "sql": "DROP TABLE p.raw"}), "error: roleless lacks")
	assert.Contains(t, call("joins", arguments{"from": "s.d.p.orders"}), "error: roleless lacks")
	assert.Contains(t, call("glossary", arguments{}), "error: roleless lacks")
	assert.Contains(t, call("audit", arguments{}), "error: roleless lacks")
	for _, tool := range []string{"asset", "lineage", "impact", "why"} {
		assert.Contains(t, call(tool, arguments{"key": "s.d.p.orders"}), "error: roleless lacks", tool)
	}
}

type brokenStore struct {
	catalog.Store
	fault func() error
}

func (s brokenStore) View(context.Context, func(catalog.Reader) error) error { return s.fault() }

func TestAFaultIsNotShown(t *testing.T) {
	for _, fault := range []func() error{func() error { return errors.New("disk 7") }, func() error { panic("disk 7") }} {
		call := connect(t, rig.New(t, brokenStore{fault: fault}, harvest.Options{}), "anybody")
		assert.Equal(t, "error: the catalogue failed, and its log says why", call("why", arguments{"key": "s"}))
	}
}

func TestAReportedAbsenceShowsInEveryTool(t *testing.T) {
	r := shop(t, 1)
	r.Put(harvest.Spec{Code: "s", OnMissing: catalog.Report})
	r.Worlds["s"].Drop("d.q.report0")
	r.Sync("s")
	call := connect(t, r, "tester")
	assert.Contains(t, call("search", arguments{"query": "report0"}), `"missing_since"`)
	assert.Contains(t, call("why", arguments{"key": "s.d.q.report0"}), `"missing_since"`)
	assert.Contains(t, call("impact", arguments{"key": "s.d.p.orders"}), `"missing_since"`)
	assert.Contains(t, call("lineage", arguments{"key": "s.d.p.orders"}), `"missing":["s.d.q.report0"]`)
	assert.NotContains(t, call("why", arguments{"key": "s.d.p.orders"}), `"missing_since"`)
}

func TestNoToolShowsCodeThatNamesWhatIsHidden(t *testing.T) {
	r := rig.New(t, nil, harvest.Options{})
	w := r.Add("s", catalog.Mark, toy.New("d.covert.pay(id)", "d.p.raw(id)", "d.p.v(id)"))
	w.Thing("d.p.v").Attributes = catalog.Attributes{{Name: catalog.AttrDefinition, Value: "SELECT id FROM covert.pay, raw"}}
	w.Thing("d.p.v").References = []catalog.Reference{{From: catalog.Name{Path: toy.Place("d.p.raw")}, Relation: catalog.Flows}}
	r.Sync("s")
	for name, over := range map[string]catalog.Key{"all": nil, "sam": rig.Key("s.d.p")} {
		_, err := access.New(r.Catalog).AddUser(t.Context(), name, access.Grant{Role: access.Reader, Over: over})
		require.NoError(t, err)
	}
	assert.Contains(t, connect(t, r, "all")("asset", arguments{"key": "s.d.p.v"}), "covert.pay")
	call := connect(t, r, "sam")
	assert.Contains(t, call("asset", arguments{"key": "s.d.p.v"}), "(hidden)")
	for _, tool := range []string{"asset", "why", "lineage", "impact"} {
		for _, key := range []string{"s.d.p", "s.d.p.raw", "s.d.p.v"} {
			answer := call(tool, arguments{"key": key})
			assert.NotContains(t, answer, "error: ", tool)
			assert.NotContains(t, answer, "covert", tool)
		}
	}
}
