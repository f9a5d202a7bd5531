package openlineage_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage"
)

func TestAShortNameInColumnsIsTheInputThatAnotherEventNamed(t *testing.T) {
	inEveryOrder(t, []object{
		event("START", "j", "r", 1, in(named("sea.public.feed"))),
		event("COMPLETE", "j", "r", 2, out(named("sea.public.tide", "columnLineage", columns("public.feed", "h", "h")))),
	}, func(e estate) {
		assert.Contains(t, e.edges(), "wh.sea.public.feed.h > wh.sea.public.tide.h")
		assert.Equal(t, []string{"wh.sea"}, e.keys("wh")[:1])
		assert.Len(t, e.run("r").Inputs, 1)
	})
}

func TestAShortNameThatFitsTwoInputsIsNeither(t *testing.T) {
	e := newEstate(t, nil)
	e.send(event("COMPLETE", "j", "r", 1, in(named("a.s.feed"), named("b.s.feed")),
		out(named("a.s.tide", "columnLineage", columns("s.feed", "h", "h")))))
	assert.Contains(t, e.edges(), "wh.s.feed.h > wh.a.s.tide.h")
}

func TestProducersNamesJoinTheCataloguedTable(t *testing.T) {
	inWarehouse := object{"identifiers": []object{{"namespace": "s3://lake", "name": "s.t", "type": "TABLE"}}}
	for _, c := range []struct {
		address catalog.Connection
		table   string
		dataset object
		joins   bool
	}{
		{catalog.Connection{Technology: "athena", Host: "athena.x"}, "d.s.t", named("awsathena://athena.x d.s.t"), true},
		{catalog.Connection{Technology: "oracle", Host: "h", Database: "SEA"}, "S.T", named("oracle://h:1521 sea.example.com.S.T"), true},
		{catalog.Connection{Technology: "oracle", Host: "h", Database: "SEA"}, "S.T", named("oracle://h:1521 LAKE.S.T"), false},
		{catalog.Connection{Technology: "hive"}, "d.s.t", named("s3://lake wh/t", "symlinks", inWarehouse), true},
		{catalog.Connection{Technology: "postgres"}, "d.s.t", named("s3://lake wh/t", "symlinks", inWarehouse), false},
		{catalog.Connection{Technology: "fabric", Host: "a.z8b.datawarehouse.fabric.microsoft.com"}, "d.s.t",
			named("fabric-warehouse://a.datawarehouse.fabric.microsoft.com d.s.t"), true},
	} {
		e := newEstate(t, nil)
		world := e.Add("w", catalog.Mark, toy.New(c.table+"(id)"))
		world.Origin.Technology, world.Origin.Addresses = c.address.Technology, []catalog.Connection{c.address}
		e.send(event("COMPLETE", "j", "r", 1, in(c.dataset)))
		e.Sync("w")
		assert.Equal(t, c.joins, e.edges()[0] == "w."+c.table+" > ol.etl.j", "%v gave %s", c.dataset, e.edges())
	}
}

func TestAnAliasHoldsForTheNamespaceAsItWasSent(t *testing.T) {
	e := newEstate(t, nil)
	e.Add("w", catalog.Mark, toy.New("d.s.t(id)"))
	e.Sync("w")
	_, err := e.Graph.SetAlias(t.Context(), lineage.Alias{Alias: "postgres://proxy/d", System: "w"})
	require.NoError(t, err)
	e.send(event("COMPLETE", "j", "r", 1, in(named("postgres://proxy/d s.t"))))
	assert.Equal(t, []string{"w.d.s.t > ol.etl.j"}, e.edges())
}
