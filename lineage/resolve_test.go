package lineage_test

import (
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage"
)

// nameOf reads "connection table", where the connection may be empty.
func nameOf(t require.TestingT, read string) catalog.Name {
	text, table, _ := strings.Cut(read, " ")
	name := catalog.Name{Path: toy.Place(table)}
	if text != "" {
		var err error
		name.Connection, err = lineage.ParseConnection(text)
		require.NoError(t, err)
	}
	return name
}

func systemOf(code, technology string, tables ...string) lineage.System {
	system := lineage.System{Name: code, Technology: technology, Addresses: []catalog.Connection{{Host: code}}}
	for _, table := range tables {
		system.Tables = append(system.Tables, toy.Place(table))
	}
	return system
}

func TestResolve(t *testing.T) {
	systems := lineage.Dictionary{
		systemOf("prod", "PostgreSQL", "shop.sales.orders", "shop.sales.refunds", "shop.hr.Staff", "shop.hr.staff"),
		systemOf("copy", "postgres", "old.sales.orders", "new.sales.orders"),
		systemOf("crm", "mysql", "crm.leads"),
	}
	aliases := []lineage.Alias{
		{Alias: "DWH", System: "prod"},
		{Alias: "dwh", System: "copy", Database: "new", Caller: "etl"},
		{Alias: "jdbc:postgresql://crm", System: "copy"},
	}
	orders := "[copy.new.sales.orders copy.old.sales.orders prod.shop.sales.orders]"
	for _, c := range []struct {
		name, caller, read string
		noAutomap          bool
		want, reason       string
	}{
		{name: "alias", read: "dwh sales.orders", want: "alias prod.shop.sales.orders []"},
		{name: "the caller's alias", caller: "etl", read: "DWH shop.sales.orders", want: "alias copy.new.sales.orders []"},
		{name: "alias to a system without it", read: "dwh crm.leads", want: "unresolved  [crm.crm.leads]", reason: "prod has no such table"},
		{name: "alias to two", read: "postgres://crm sales.orders", want: "unresolved  [copy.new.sales.orders copy.old.sales.orders]", reason: "several"},
		{name: "address", read: "postgres://PROD:5432/shop sales.orders", want: "dictionary prod.shop.sales.orders []"},
		{name: "exact case first", read: "postgres://prod hr.Staff", want: "dictionary prod.shop.hr.Staff []"},
		{name: "automap", read: "dsn SALES.REFUNDS", want: "automap prod.shop.sales.refunds []"},
		{name: "automap off", read: "dsn sales.refunds", noAutomap: true, want: "unresolved  [prod.shop.sales.refunds]", reason: "off"},
		{name: "several fit", read: "dsn sales.orders", want: "unresolved  " + orders, reason: "several"},
		{name: "no schema", read: "dsn refunds", want: "unresolved  [prod.shop.sales.refunds]", reason: "no schema"},
		{name: "another technology", read: "oracle://x sales.refunds", want: "unresolved  []", reason: "no catalogued system"},
		{name: "own system", caller: "crm", read: " crm.leads", want: "native crm.crm.leads []"},
		{name: "not in own system", caller: "crm", read: " sales.refunds", want: "unresolved  []", reason: "own system"},
	} {
		t.Run(c.name, func(t *testing.T) {
			estate := lineage.Estate{Systems: systems, Aliases: aliases, Caller: c.caller, NoAutomap: c.noAutomap}
			got, err := lineage.Resolve(nameOf(t, c.read), estate)
			require.NoError(t, err)
			assert.Equal(t, c.want, fmt.Sprint(got.How, " ", got.Table, " ", got.Candidates))
			assert.Contains(t, got.Reason, c.reason)
			assert.Equal(t, got.Table == nil, got.Reason != "")
		})
	}
}

func TestResolveRefusesWhatACatalogueWould(t *testing.T) {
	_, err := lineage.Resolve(catalog.Name{}, lineage.Estate{})
	require.ErrorIs(t, err, catalog.ErrInvalid)
	name := nameOf(t, "dwh a.b")
	_, err = lineage.Resolve(name, lineage.Estate{Aliases: []lineage.Alias{{Alias: "dwh"}}})
	require.ErrorIs(t, err, catalog.ErrInvalid)
	_, err = lineage.Resolve(name, lineage.Estate{Aliases: []lineage.Alias{{Alias: "dwh", System: "a"}, {Alias: "DWH", System: "b"}}})
	require.ErrorIs(t, err, catalog.ErrConflict)
}

func TestResolveAgreesWithASync(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		require.NoError(t, seed.Value.Set("20270102"))
	}
	tables := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"d.p.a", "d.p.b", "d.q.a", "e.p.a", "e.p.c", "d.p.C"}), 0, 3, rapid.ID)
	read := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"one", "two", "postgres://db1", "postgres://db2/d", "oracle://x"}).Draw(t, "connection") +
			" " + rapid.SampledFrom([]string{"p.a", "p.b", "q.a", "p.c", "d.p.a", "a", "p.none"}).Draw(t, "name")
	})
	rapid.Check(t, func(t *rapid.T) {
		r, estate := newRig(t), lineage.Estate{Caller: "bi"}
		for _, code := range []string{"db0", "db1", "db2"} {
			technology, held := rapid.SampledFrom([]string{"postgres", "oracle"}).Draw(t, "technology"), tables.Draw(t, "tables")
			database(r, code, technology, held...)
			r.Sync(code)
			estate.Systems = append(estate.Systems, systemOf(code, technology, held...))
		}
		reads := rapid.SliceOfNDistinct(read, 1, 6, rapid.ID).Draw(t, "reads")
		tool(r, "bi", reads...)
		estate.Aliases = []lineage.Alias{{
			Alias:    rapid.SampledFrom([]string{"one", "postgres://db1"}).Draw(t, "alias"),
			System:   rapid.SampledFrom([]string{"db0", "db2"}).Draw(t, "system"),
			Database: rapid.SampledFrom([]string{"", "e"}).Draw(t, "database"),
			Caller:   rapid.SampledFrom([]string{"", "bi", "db0"}).Draw(t, "caller"),
		}}
		setAlias(r, estate.Aliases[0])
		r.Sync("bi")

		var names []catalog.Name
		for _, read := range reads {
			names = append(names, nameOf(t, read))
		}
		resolutions, err := lineage.ResolveAll(names, estate)
		require.NoError(t, err)
		require.NoError(t, (*engine.Core)(r.Catalog).View(t.Context(), func(v *engine.View) error {
			mentions, err := v.Mentions(t.Context(), catalog.MentionQuery{})
			require.Len(t, mentions, len(names))
			for _, m := range mentions {
				i := slices.IndexFunc(names, func(n catalog.Name) bool { return reflect.DeepEqual(n, m.Reference.From) })
				require.Equal(t, m.From.How, resolutions[i].How, reads[i])
				if m.From.How != catalog.Unresolved {
					require.Equal(t, m.From.Asset, r.Get(resolutions[i].Table.String()).ID, reads[i])
				}
			}
			return err
		}))
	})
}

func TestParseTarget(t *testing.T) {
	padded := " prod.shop "
	for text, want := range map[string][2]string{"prod": {"prod"}, padded: {"prod", "shop"}, `prod."a.b"`: {"prod", "a.b"}} {
		system, database, err := lineage.ParseTarget(text)
		require.NoError(t, err)
		assert.Equal(t, want, [2]string{system, database})
	}
	for _, text := range []string{"", "a.b.c", `a."b`, "a."} {
		_, _, err := lineage.ParseTarget(text)
		assert.ErrorIs(t, err, catalog.ErrInvalid, text)
	}
}
