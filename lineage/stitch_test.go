package lineage_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage"
)

func newRig(t rig.T) *rig.Rig { return rig.New(t, nil, harvest.Options{}) }

// database adds a source of some technology, whose host is its code.
func database(r *rig.Rig, code, technology string, tables ...string) *toy.World {
	w := toy.New(tables...)
	w.Origin = catalog.Origin{Technology: technology, Server: code, Addresses: []catalog.Connection{{Host: code}}}
	return r.Add(code, catalog.Delete, w)
}

// tool adds a source with one report, which reads each "connection table".
func tool(r *rig.Rig, code string, reads ...string) *toy.Thing {
	report := r.Add(code, catalog.Delete, toy.New("w.f.report(n)")).Thing("w.f.report")
	report.Kind = catalog.KindReport
	for _, read := range reads {
		report.References = append(report.References, catalog.Reference{From: nameOf(r.T, read), Relation: catalog.Flows})
	}
	return report
}

func syncAll(r *rig.Rig, codes ...string) {
	for _, code := range codes {
		r.Sync(code)
	}
}

func aliasRows(r *rig.Rig) (rows []string) {
	list, err := r.Graph.Unmapped(r.T.Context())
	require.NoError(r.T, err)
	for _, row := range list {
		rows = append(rows, fmt.Sprint(row.Caller, " ", row.Alias, " ", row.Status, " ", row.Count, " ", row.Systems, " ", row.Suggestion))
	}
	return rows
}

func setAlias(r *rig.Rig, alias lineage.Alias) {
	_, err := r.Graph.SetAlias(r.T.Context(), alias)
	require.NoError(r.T, err)
}

func TestOneAliasAutomapsAndAnotherNeedsAPerson(t *testing.T) {
	r := newRig(t)
	database(r, "OracleHR", "oracle", "orcl.hr.employees(id)")
	database(r, "MSSQL", "sqlserver", "edw.dbo.sales(id)")
	tool(r, "PowerBI", "MyOracleAlias hr.employees", "MyMSSQLAlias sales")
	syncAll(r, "OracleHR", "MSSQL", "PowerBI")
	assert.Equal(t, []string{"PowerBI MyMSSQLAlias not_mapped 1 [MSSQL] MSSQL", "PowerBI MyOracleAlias automapped 1 [OracleHR] OracleHR"}, aliasRows(r))
	assert.Equal(t, catalog.Referenced, r.Status("MyMSSQLAlias.sales"))

	setAlias(r, lineage.Alias{Alias: "mymssqlalias", System: "MSSQL"})
	assert.Equal(t, []string{"MSSQL.edw.dbo.sales > PowerBI.w.f.report alias", "OracleHR.orcl.hr.employees > PowerBI.w.f.report automap"}, r.Links(""))
	assert.Len(t, aliasRows(r), 1)
	_, err := r.Catalog.Get(t.Context(), rig.Key("MyMSSQLAlias"))
	assert.ErrorIs(t, err, catalog.ErrNotFound, "the placeholder has gone")

	_, err = r.Graph.SetAlias(t.Context(), lineage.Alias{Alias: "MyMSSQLAlias", System: "OracleHR"})
	assert.ErrorIs(t, err, catalog.ErrConflict)
}

func TestARunSaysOnceWhichConnectionsFitNothing(t *testing.T) {
	r := newRig(t)
	database(r, "hr", "oracle", "orcl.hr.employees(id)")
	tool(r, "bi", "Known hr.employees", "Elsewhere dbo.a", "Elsewhere dbo.b")
	r.Sync("hr")
	notes := r.Sync("bi").Notes
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0], "links through Elsewhere end at placeholders")
	assert.Empty(t, r.Sync("bi").Notes)
}

func TestAliasThatMatchesInTwoSystemsWaitsForAPerson(t *testing.T) {
	r := newRig(t)
	database(r, "OracleFinance", "oracle", "orcl.fin.ledger(id)", "orcl.fin.budget(id)")
	database(r, "OracleHR", "oracle", "orcl.fin.payroll(id)")
	database(r, "OracleClaims", "oracle", "orcl.clm.claims(id)")
	tool(r, "IFPC", "Alias_OraFin fin.ledger", "Alias_OraFin fin.budget", "Alias_OraFin fin.payroll", "Alias_OraClaims claims")
	syncAll(r, "OracleFinance", "IFPC")
	assert.Contains(t, r.Links(""), "OracleFinance.orcl.fin.ledger > IFPC.w.f.report automap", "a name that matches nothing spoils no other")

	run := r.Sync("OracleHR")
	assert.Contains(t, r.Lines(run), "change Alias_OraFin.fin.ledger how")
	assert.Contains(t, run.Notes[0], "are in several systems (OracleFinance, OracleHR)")
	r.Sync("OracleClaims")
	assert.Equal(t, []string{
		"IFPC Alias_OraFin review 3 [OracleFinance OracleHR] OracleFinance", "IFPC Alias_OraClaims not_mapped 1 [OracleClaims] OracleClaims",
	}, aliasRows(r))
	for _, link := range r.Links("") {
		assert.Contains(t, link, "unresolved")
	}

	setAlias(r, lineage.Alias{Alias: "Alias_OraFin", System: "OracleFinance"})
	setAlias(r, lineage.Alias{Alias: "Alias_OraClaims", System: "OracleClaims", Caller: "IFPC"})
	assert.Equal(t, []string{"IFPC Alias_OraFin review 3 [OracleFinance OracleHR] "}, aliasRows(r), "payroll is still unresolved")
	assert.Equal(t, []string{
		"Alias_OraFin.fin.payroll > IFPC.w.f.report unresolved", "OracleClaims.orcl.clm.claims > IFPC.w.f.report alias",
		"OracleFinance.orcl.fin.budget > IFPC.w.f.report alias", "OracleFinance.orcl.fin.ledger > IFPC.w.f.report alias",
	}, r.Links(""))
}

func TestWithdrawingTheStrayNameLetsTheRestAutomap(t *testing.T) {
	r := newRig(t)
	database(r, "a", "postgres", "d.p.x(id)")
	database(r, "b", "postgres", "d.p.y(id)")
	report := tool(r, "bi", "dwh p.x", "dwh p.y")
	syncAll(r, "a", "b", "bi")
	report.References = report.References[:1]
	r.Sync("bi")
	assert.Equal(t, []string{"a.d.p.x > bi.w.f.report automap"}, r.Links(""))
}

func TestMentionFindsTheWarehousesSpelling(t *testing.T) {
	r := newRig(t)
	database(r, "wh", "oracle", "DW.SALES.ORDERS(ID)")
	tool(r, "bi", "oracle://wh/dw sales.orders").References[0].Columns = []catalog.ColumnPair{{From: "id", To: "n"}}
	syncAll(r, "bi", "wh")
	assert.Equal(t, []string{"wh.DW.SALES.ORDERS > bi.w.f.report dictionary", "wh.DW.SALES.ORDERS.ID > bi.w.f.report.n dictionary"}, r.Links(""))
	assert.Len(t, rig.All(t, r.Catalog.List(t.Context(), nil, catalog.ListOptions{})), 2, "no twin is left")
}

func TestWrongEdgesAreNotDrawn(t *testing.T) {
	r := newRig(t)
	database(r, "pg", "postgres", "d.fin.budget(id)", "d.a.orders(id)", "d.b.orders(id)", "d.c.Item(id)", "d.c.item(id)")
	tool(r, "bi", "excel://share fin.budget", "sheet budget", "dsn=x orders", "mysql://other fin.budget",
		"postgres://other/e fin.budget", "postgres://pg/d c.ITEM")
	syncAll(r, "pg", "bi")
	for _, link := range r.Links("") {
		assert.Contains(t, link, "unresolved")
	}
	list, err := r.Graph.Unmapped(t.Context())
	require.NoError(t, err)
	orders := list[slices.IndexFunc(list, func(u lineage.Unmapped) bool { return u.Alias == "x" })]
	assert.Equal(t, []catalog.Key{rig.Key("pg.d.a.orders"), rig.Key("pg.d.b.orders")}, orders.Candidates)
}

func TestAliasCorrectsTheDictionaryAndAutomappingCanBeTurnedOff(t *testing.T) {
	r := newRig(t)
	database(r, "prod", "postgres", "d.p.t(id)", "d.p.u(id)")
	database(r, "replica", "postgres", "copy.p.t(id)")
	tool(r, "bi", "postgres://prod/d p.t", "dwh p.u")
	syncAll(r, "prod", "replica", "bi")
	setAlias(r, lineage.Alias{Alias: "jdbc:postgresql://PROD", System: "replica", Database: "copy"})
	assert.Equal(t, []string{"prod.d.p.u > bi.w.f.report automap", "replica.copy.p.t > bi.w.f.report alias"}, r.Links(""))

	require.NoError(t, r.Graph.RemoveAlias(t.Context(), "postgres://prod", ""))
	_, err := r.Catalog.Configure(t.Context(), func(s *catalog.Settings) { s.Automap = false })
	require.NoError(t, err)
	assert.Equal(t, []string{"dwh.p.u > bi.w.f.report unresolved", "prod.d.p.t > bi.w.f.report dictionary"}, r.Links(""))
}

func TestCurationOnAPlaceholderFollowsItsResolution(t *testing.T) {
	r := newRig(t)
	database(r, "a", "postgres", "d.p.t(id)")
	database(r, "b", "postgres", "d.p.t(id)")
	tool(r, "bi", "dwh p.t").References[0].Columns = []catalog.ColumnPair{{From: "id", To: "n"}}
	r.Sync("bi")
	r.Tag("dwh.p.t", "gold")
	r.Tag("dwh.p.t.id", "key")

	r.Sync("a")
	assert.Equal(t, []string{"gold", "own"}, r.Tag("a.d.p.t", "own").Tags)
	assert.Equal(t, []string{"key"}, r.Get("a.d.p.t.id").Tags)

	r.Sync("b")
	assert.Equal(t, []string{"own"}, r.Get("a.d.p.t").Tags)
	assert.Equal(t, []string{"key"}, r.Get("dwh.p.t.id").Tags)

	setAlias(r, lineage.Alias{Alias: "dwh", System: "b"})
	assert.Equal(t, []string{"gold"}, r.Get("b.d.p.t").Tags)
	assert.Equal(t, []string{"key"}, r.Get("b.d.p.t.id").Tags)
	assert.Empty(t, r.Get("a.d.p.t.id").Tags)
}

func TestPlaceholderInTheSourcesOwnSystem(t *testing.T) {
	for name, arrive := range map[string]func(*toy.World){
		"created": func(w *toy.World) { w.Create("d.q.later(id)") },
		"renamed": func(w *toy.World) { w.Rename("d.other", "d.q") },
	} {
		r := newRig(t)
		w := database(r, "s", "sqlite", "d.p.v(id)", "d.other.later(id)")
		w.Thing("d.p.v").References = []catalog.Reference{{From: catalog.Name{Path: toy.Place("d.q.later")}, Relation: catalog.Flows}}
		r.Sync("s")
		assert.Equal(t, catalog.Referenced, r.Tag("s.d.q.later", "wanted").Status)
		arrive(w)
		r.Sync("s")
		assert.Equal(t, []string{"s.d.q.later > s.d.p.v native"}, r.Links(""), name)
		assert.Equal(t, []string{"wanted"}, r.Get("s.d.q.later").Tags, name)
		assert.Empty(t, rig.All(t, r.Catalog.List(t.Context(), nil, catalog.ListOptions{Recursive: true, Status: catalog.Referenced})), name)
	}
}

func TestMentionFollowsRenameDeletionAndRestore(t *testing.T) {
	r := newRig(t)
	w := database(r, "pg", "postgres", "d.p.clients(id)")
	tool(r, "bi", "postgres://pg/d p.clients")
	syncAll(r, "pg", "bi")
	w.Rename("d.p.clients", "d.p.customers")
	w.Rename("d.p", "d.q")
	assert.Equal(t, []string{"rename pg.d.q", "rename pg.d.q.customers"}, r.Lines(r.Sync("pg")))
	linked := []string{"pg.d.q.customers > bi.w.f.report dictionary"}
	assert.Equal(t, linked, r.Links(""))

	w.Drop("d.q.customers")
	r.Sync("pg")
	assert.Equal(t, []string{`"postgres://pg/d".p.clients > bi.w.f.report unresolved`}, r.Links(""))
	_, err := r.Catalog.Restore(t.Context(), rig.Key("pg.d.q.customers"))
	require.NoError(t, err)
	assert.Equal(t, linked, r.Links(""))
}

func TestEachClaimantWithdrawsOnlyItsOwn(t *testing.T) {
	r := newRig(t)
	database(r, "pg", "postgres", "d.p.a(id)", "d.p.t(id)")
	into := catalog.Reference{
		From: catalog.Name{Connection: catalog.Connection{Host: "pg"}, Path: toy.Place("d.p.a")},
		To:   catalog.Name{Connection: catalog.Connection{Host: "pg"}, Path: toy.Place("d.p.t")}, Relation: catalog.Flows,
	}
	report := tool(r, "bi")
	report.References, tool(r, "jobs").References = []catalog.Reference{into}, []catalog.Reference{into}
	syncAll(r, "pg", "bi", "jobs")
	_, err := r.Catalog.AddLink(t.Context(), rig.Key("pg.d.p.a"), rig.Key("pg.d.p.t"), "")
	require.NoError(t, err)
	claimants := func() []string {
		links := rig.All(t, r.Catalog.Links(t.Context(), rig.Key("pg.d.p.t"), catalog.LinkOptions{}))
		require.Len(t, links, 1)
		return links[0].Claimants
	}
	assert.Equal(t, []string{"bi", "jobs", "tester"}, claimants())
	report.References = nil
	r.Sync("bi")
	assert.Equal(t, []string{"jobs", "tester"}, claimants())
	require.NoError(t, r.Catalog.RemoveLink(t.Context(), rig.Key("pg.d.p.a"), rig.Key("pg.d.p.t"), ""))
	assert.Equal(t, []string{"jobs"}, claimants())
	assert.ErrorIs(t, r.Catalog.RemoveLink(t.Context(), rig.Key("pg.d.p.a"), rig.Key("pg.d.p.t"), ""), catalog.ErrNotFound)
}

func TestUnreadableQueryRetiresNothing(t *testing.T) {
	r := newRig(t)
	view := database(r, "s", "postgres", "d.p.a(x)", "d.p.b(y)", "d.p.v(n)").Thing("d.p.v")
	view.Kind, view.ReferencesListed = catalog.KindView, false
	define := func(sql string) harvest.Run {
		view.Query = catalog.Query{SQL: sql, Dialect: "postgres"}
		return r.Sync("s")
	}
	define("SELECT x + y FROM a, p.B")
	assert.Equal(t, []string{"s.d.p.a > s.d.p.v native", "s.d.p.a.x > s.d.p.v.n native", "s.d.p.b > s.d.p.v native", "s.d.p.b.y > s.d.p.v.n native"}, r.Links(""))
	define("SELECT * FROM a")
	onlyA := []string{"s.d.p.a > s.d.p.v native", "s.d.p.a.x > s.d.p.v.n native"}
	assert.Equal(t, onlyA, r.Links(""))
	run := define("SELECT (( FROM !!")
	assert.Equal(t, onlyA, r.Links(""))
	assert.Equal(t, harvest.Succeeded, run.State)
	assert.Equal(t, 1, run.Warnings)
}

func TestAnyOrderGivesTheSameGraph(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		require.NoError(t, seed.Value.Set("20270102"))
	}
	tables := []string{"d.p.a", "d.p.b", "d.q.a", "e.p.c", "d.p.C"}
	reads := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"one", "two", "postgres://db1", "postgres://db2/d", "mysql://elsewhere"}).Draw(t, "connection") +
			" " + rapid.SampledFrom([]string{"p.a", "p.b", "q.a", "p.c", "d.p.a", "a", "p.none"}).Draw(t, "name")
	})
	rapid.Check(t, func(t *rapid.T) {
		holds := rapid.SliceOfN(rapid.SliceOfNDistinct(rapid.SampledFrom(tables), 0, 3, rapid.ID), 3, 3).Draw(t, "tables")
		reports := rapid.SliceOfN(rapid.SliceOfN(reads, 1, 5), 2, 2).Draw(t, "reads")
		alias := lineage.Alias{
			Alias: rapid.SampledFrom([]string{"one", "postgres://db1"}).Draw(t, "alias"), Caller: rapid.SampledFrom([]string{"", "bi0"}).Draw(t, "caller"),
			System: rapid.SampledFrom([]string{"db0", "db2"}).Draw(t, "system"),
		}
		play := func(steps []string) []string {
			r := newRig(t)
			for i, held := range holds {
				w := database(r, fmt.Sprint("db", i), "postgres")
				for _, table := range held {
					w.Create(table + "(id)")
				}
			}
			for i, read := range reports {
				report := tool(r, fmt.Sprint("bi", i), read...)
				report.References[0].Columns = []catalog.ColumnPair{{From: "id", To: "n"}}
			}
			for _, step := range steps {
				if step == "alias" {
					setAlias(r, alias)
				} else {
					r.Sync(step)
				}
			}
			graph := slices.Concat(r.Links(""), aliasRows(r))
			for _, asset := range r.Assets("") {
				graph = append(graph, fmt.Sprint(asset.Key, " ", asset.Kind, " ", asset.Status))
			}
			slices.Sort(graph)
			return graph
		}
		steps := []string{"db0", "db1", "db2", "alias", "bi0", "bi1"}
		require.Equal(t, play(steps), play(rapid.Permutation(steps).Draw(t, "order")))
	})
}

func TestAddressOfTwoSystemsIsListed(t *testing.T) {
	r := newRig(t)
	database(r, "pg", "postgres", "d.p.t(id)")
	database(r, "twin", "postgres", "d.p.t(id)").Origin.Addresses = []catalog.Connection{{Host: "pg"}}
	tool(r, "bi", "postgres://pg/d p.t")
	syncAll(r, "pg", "twin", "bi")
	assert.Equal(t, []string{"bi postgres://pg/d not_mapped 1 [pg twin] "}, aliasRows(r))

	setAlias(r, lineage.Alias{Alias: "postgres://pg/d", System: "twin"})
	assert.Equal(t, []string{"twin.d.p.t > bi.w.f.report alias"}, r.Links(""))
	assert.Empty(t, aliasRows(r))
}

func TestATableThatItsOwnSystemLacksIsNoReasonToSyncAnother(t *testing.T) {
	r := newRig(t)
	view := database(r, "pg", "postgres", "a.s.v(id)").Thing("a.s.v")
	for _, name := range []string{"a", "b"} {
		from := catalog.Name{Connection: catalog.Connection{Technology: "postgres", Database: name}, Path: toy.Place("s.gone")}
		view.References = append(view.References, catalog.Reference{From: from, Relation: catalog.Flows})
	}
	notes := r.Sync("pg").Notes
	require.Len(t, notes, 2)
	assert.Contains(t, notes[0], "the catalogued system pg has no such table")
	assert.Contains(t, notes[1], "sync that system too")
}

func TestARunSaysWhyALinkEndsAtAPlaceholder(t *testing.T) {
	for read, cause := range map[string]string{
		"postgres://pg/a s.gone": "the catalogued system pg has no such table",
		"postgres://pg s.twice":  "fits several tables of pg",
		"Other s.twice":          "fits several catalogued tables",
		"Other once":             "a name with no schema",
		"Known s.gone":           "lead into pg, which has no such table",
		`C:\data\x.xlsx Sheet1`:  "it is a file",
		"mysql://far d.t":        "sync that system too",
	} {
		r := newRig(t)
		database(r, "pg", "postgres", "a.s.once(id)", "a.s.twice(id)", "b.s.twice(id)")
		tool(r, "bi", read, "Known s.once")
		r.Sync("pg")
		notes := r.Sync("bi").Notes
		require.Len(t, notes, 1, read)
		assert.Contains(t, notes[0], cause)
		assert.Equal(t, cause == "sync that system too", strings.Contains(notes[0], "sync that system too"))
	}
}
