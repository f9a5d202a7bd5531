package openlineage_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage"
	"github.com/stocktake/stocktake/lineage/openlineage"
)

func TestTheEventsOfARunAddUp(t *testing.T) {
	inEveryOrder(t, []object{
		event("OTHER", "j", "r", 0), event("START", "j", "r", 1, in(named("a"))),
		event("COMPLETE", "j", "R", 2, out(named("b"))), event("RUNNING", "j", "r", 3),
	}, func(e estate) {
		assert.Equal(t, []string{"ol.etl.j > wh.b", "wh.a > ol.etl.j"}, e.edges())
		runs, err := e.Runs(t.Context(), openlineage.Query{})
		require.NoError(t, err)
		require.Len(t, runs, 1)
		assert.Equal(t, []any{openlineage.Completed, minute(1), minute(2)}, []any{runs[0].State, runs[0].Started, runs[0].Ended})
	})
}

func TestAStreamingJobHasItsEdgesAtOnceAndKeepsThem(t *testing.T) {
	e := newEstate(t, nil)
	want := []string{`"kafka://broker:9092"."orders.v1" > ol.etl.j`, `ol.etl.j > "s3://lake"."raw/orders.parquet"`}
	e.send(event("START", "j", "r", 0, in(named("kafka://broker:9092 orders.v1")), out(named("s3a://lake raw/orders.parquet"))))
	assert.Equal(t, want, e.edges())
	changes := len(e.Feed())
	e.send(event("RUNNING", "j", "r", 1), event("RUNNING", "j", "r", 2), event("COMPLETE", "j", "empty", 3))
	assert.Equal(t, want, e.edges())
	assert.Len(t, e.Feed(), changes)
	assert.Equal(t, catalog.KindTopic, e.Get(`"kafka://broker:9092"."orders.v1"`).Kind)
}

func TestLineageFollowsTheLatestCompletedRunAndAWindowHasAll(t *testing.T) {
	inEveryOrder(t, []object{
		event("FAIL", "j", "r0", 0, in(named("p0"))), event("COMPLETE", "j", "r1", 1, in(named("p1"))),
		event("COMPLETE", "j", "r2", 2, in(named("p2"))), event("FAIL", "j", "r3", 3, in(named("p3"))),
	}, func(e estate) {
		links, err := e.Intake.Links(t.Context(), openlineage.Query{Since: minute(1), Until: minute(2)})
		require.NoError(t, err)
		assert.Equal(t, []string{"wh.p1 > ol.etl.j", "wh.p2 > ol.etl.j"}, arrows(links))
		assert.Equal(t, []string{"wh.p2 > ol.etl.j", "wh.p3 > ol.etl.j"}, e.edges())
		assert.Equal(t, []string{"wh.p2", "wh.p3"}, e.keys("wh"))
	})
}

func TestARunThatFailedBeforeItSaidCompleteOnlyAdds(t *testing.T) {
	inEveryOrder(t, []object{
		event("COMPLETE", "j", "r1", 1, in(named("a"))), event("COMPLETE", "j", "r2", 3, in(named("b"))),
		event("FAIL", "j", "r2", 2, facet("run", "errorMessage", object{"message": "out of memory"})),
	}, func(e estate) {
		assert.Equal(t, []string{"wh.a > ol.etl.j", "wh.b > ol.etl.j"}, e.edges())
		assert.Equal(t, []any{openlineage.Failed, "out of memory"}, []any{e.run("r2").State, e.run("r2").Error})
	})
}

func TestAJobEventDeclaresLineageAndIsNoRun(t *testing.T) {
	inEveryOrder(t, []object{event("", "j", "", 1, in(named("a"))), event("", "j", "", 2, in(named("b")))}, func(e estate) {
		assert.Equal(t, []string{"wh.b > ol.etl.j"}, e.edges())
		runs, err := e.Runs(t.Context(), openlineage.Query{})
		require.NoError(t, err)
		assert.Empty(t, runs)
	})
}

func TestASymlinkMakesOneNodeWhicheverCameFirst(t *testing.T) {
	const path, table = "s3://lake warehouse/orders", "hive://meta:9083 sales.orders"
	for _, declaration := range []object{named(path, "symlinks", symlink(table)), named(table, "symlinks", symlink(path))} {
		inEveryOrder(t, []object{
			event("COMPLETE", "write", "r1", 1, out(named(path, "schema", schema("id")))),
			event("COMPLETE", "read", "r2", 2, in(named(table))), datasetEvent(3, declaration),
		}, func(e estate) {
			assert.Equal(t, []string{`"hive://meta:9083".sales.orders > ol.etl.read`, `ol.etl.write > "hive://meta:9083".sales.orders`}, e.edges())
			assert.Equal(t, "int", e.Get(`"hive://meta:9083".sales.orders.id`).Attributes.Get(catalog.AttrType))
			assert.NotContains(t, e.keys(""), `"s3://lake"`)
		})
	}
}

func TestASymlinkTakesAlongCurationAndTheLinksOfOtherSources(t *testing.T) {
	e := newEstate(t, nil)
	e.Put(harvest.Spec{Code: "other", URL: "openlineage:"})
	require.NoError(t, e.Record(t.Context(), "other", e.parse(event("COMPLETE", "j", "r", 1, out(named("file /data/t"))))))
	e.Tag(`file."/data/t"`, "pii")
	e.send(datasetEvent(2, named("file /data/t", "symlinks", symlink("db.t"))))
	assert.Equal(t, []string{"other.etl.j > wh.db.t"}, e.edges())
	assert.Equal(t, []string{"pii"}, e.Get("wh.db.t").Tags)
	assert.NotContains(t, e.keys(""), "file")
}

func TestTwoTablesInOneFolderStayTwo(t *testing.T) {
	inEveryOrder(t, []object{
		event("COMPLETE", "j1", "r1", 1, out(named("db.a", "symlinks", symlink("file /x")))),
		event("COMPLETE", "j2", "r2", 1, out(named("db.b", "symlinks", symlink("file /x")))),
		event("COMPLETE", "j3", "r3", 1, in(named("file /x"))),
	}, func(e estate) {
		assert.Equal(t, []string{`file."/x" > ol.etl.j3`, "ol.etl.j1 > wh.db.a", "ol.etl.j2 > wh.db.b"}, e.edges())
	})
}

func TestADatasetFirstSeenAsAnOutputJoinsTwoJobs(t *testing.T) {
	e := newEstate(t, nil)
	require.NoError(t, e.Record(t.Context(), "ol",
		e.parse(event("COMPLETE", "j1", "r1", 1, in(named("a")), out(named("b")))),
		e.parse(event("COMPLETE", "j2", "r2", 1, in(named("b")), out(named("c"))))))
	trace, err := e.Graph.Walk(t.Context(), rig.Key("wh.c"), lineage.WalkOptions{Direction: lineage.Up})
	require.NoError(t, err)
	assert.Equal(t, []string{"ol.etl.j1 > wh.b", "ol.etl.j2 > wh.c", "wh.a > ol.etl.j1", "wh.b > ol.etl.j2"}, arrows(trace.Links))
}

func TestADatasetJoinsTheCataloguedTableWhicheverCameFirst(t *testing.T) {
	for namespace, how := range map[string]string{
		"toy://reader:hunter2@db:5432": "dictionary", "elsewhere": "automap", "postgres://proxy:6432": "alias", "pg": "automap",
	} {
		for _, order := range orders(0, 1) {
			e := newEstate(t, nil)
			world := e.Add("pg", catalog.Mark, toy.New("shop.s.a(id)", "shop.s.b(id)"))
			world.Origin.Addresses = []catalog.Connection{{Host: "db", Port: 5432}}
			if how == "alias" {
				_, err := e.Graph.SetAlias(t.Context(), lineage.Alias{Alias: namespace, System: "pg"})
				require.NoError(t, err)
			}
			a := named(namespace+" shop.s.a", "documentation", object{"description": "hearsay"}, "schema", schema("id"))
			b := named(namespace+" shop.s.b", "columnLineage", columns(namespace+" shop.s.a", "id", "id"))
			for _, step := range order {
				[]func(){func() { e.Sync("pg") }, func() { e.send(event("COMPLETE", "j", "r", 1, in(a), out(b))) }}[step]()
			}
			assert.ElementsMatch(t, []string{
				"pg.shop.s.a > ol.etl.j " + how, "ol.etl.j > pg.shop.s.b " + how,
				"pg.shop.s.a > pg.shop.s.b " + how, "pg.shop.s.a.id > pg.shop.s.b.id " + how,
			}, e.Rig.Links(""), "%s %v", namespace, order)
			for _, asset := range e.Assets("") {
				assert.Equal(t, catalog.Present, asset.Status, "%s is a twin", asset.Key)
			}

			e.send(event("COMPLETE", "j", "r2", 2, out(named(namespace+" shop.s.a", "lifecycleStateChange", object{"lifecycleStateChange": "DROP"}))))
			table := e.Get("pg.shop.s.a")
			assert.Equal(t, []any{catalog.Present, []string{"pg"}, ""}, []any{table.Status, table.Sources, table.Attributes.Get(catalog.AttrDescription)})
			assert.Empty(t, e.edges())
		}
	}
}

func TestEachClaimantWithdrawsOnlyItsOwnEdge(t *testing.T) {
	e := newEstate(t, nil)
	e.Add("pg", catalog.Mark, toy.New("d.s.a(id)", "d.s.b(id)"))
	e.Sync("pg")
	e.send(event("COMPLETE", "j", "r1", 1, out(named("d.s.b", "columnLineage", columns("d.s.a", "id", "id")))))
	_, err := e.Catalog.AddLink(t.Context(), rig.Key("pg.d.s.a"), rig.Key("pg.d.s.b"), "")
	require.NoError(t, err)
	e.send(event("COMPLETE", "j", "r2", 2, out(named("d.s.b"))))
	assert.Equal(t, []string{"ol.etl.j > pg.d.s.b", "pg.d.s.a > pg.d.s.b"}, e.edges())
}

func TestColumnLineage(t *testing.T) {
	indirect := columns("s.a", "flag", "y")
	indirect["fields"].(object)["y"].(object)["inputFields"].([]object)[0]["transformations"] = []object{{"type": "INDIRECT"}}
	a, b := named("s.a", "schema", schema("x", "flag")), named("s.b")
	for name, c := range map[string]struct {
		start, complete []func(object)
		want            []string
	}{
		"from SQL whose output a later event names": {
			[]func(object){in(a), sql("insert into b (y) select x + 1 from a where flag")}, []func(object){out(b)},
			[]string{"wh.s.a.flag ? wh.s.b", "wh.s.a.x > wh.s.b.y"},
		},
		"from a bare query with a star": {
			[]func(object){in(a), out(b), sql("select * from db.s.a")}, nil, []string{"wh.s.a.flag > wh.s.b.flag", "wh.s.a.x > wh.s.b.x"},
		},
		"the facet wins over SQL": {
			[]func(object){in(a), sql("insert into b (y) select x from a")}, []func(object){out(named("s.b", "columnLineage", indirect))},
			[]string{"wh.s.a.flag ? wh.s.b"},
		},
		"a name that fits two inputs gives nothing": {[]func(object){in(a, named("t.a")), out(b), sql("select x from a")}, nil, nil},
		"SQL that cannot be read gives nothing":     {[]func(object){in(a), out(b), sql("select from ( where")}, nil, nil},
	} {
		inEveryOrder(t, []object{event("START", "j", "r", 1, c.start...), event("COMPLETE", "j", "r", 2, c.complete...)}, func(e estate) {
			var links []catalog.Link
			for _, link := range rig.All(t, e.Catalog.Links(t.Context(), nil, catalog.LinkOptions{Indirect: true})) {
				if len(link.From) == 4 {
					links = append(links, link)
				}
			}
			assert.ElementsMatch(t, c.want, arrows(links), name)
			assert.Contains(t, e.edges(), "ol.etl.j > wh.s.b")
		})
	}
}

func TestARenameLinksTheOldNameAndADropIsNoWrite(t *testing.T) {
	e := newEstate(t, nil)
	e.send(event("COMPLETE", "j", "r", 1, out(
		named("new", "lifecycleStateChange", object{"lifecycleStateChange": "RENAME", "previousIdentifier": named("old")}),
		named("scratch", "lifecycleStateChange", object{"lifecycleStateChange": "DROP"}))))
	assert.Equal(t, []string{"ol.etl.j > wh.new", "wh.old > ol.etl.j"}, e.edges())
	assert.Equal(t, []openlineage.Name{{Namespace: "wh", Name: "scratch"}}, e.run("r").Dropped)
}

func TestADatasetEventDescribesAPlaceholderUntilTheTableIsCatalogued(t *testing.T) {
	nested := object{"fields": []object{{"name": "id"}, {"name": "address", "fields": []object{{"name": "zip", "description": "postal"}}}}}
	inEveryOrder(t, []object{
		datasetEvent(1, named("d.s.t", "schema", schema("id", "old"), "ownership", object{"owners": []object{{"name": "finance"}}})),
		datasetEvent(2, named("d.s.t", "schema", nested, "tags", object{"tags": []object{{"key": "pii", "value": "true", "field": "id"}}})),
	}, func(e estate) {
		assert.ElementsMatch(t, []string{"wh.d.s.t.id", "wh.d.s.t.address", "wh.d.s.t.address.zip"}, e.keys("wh.d.s.t"))
		assert.Equal(t, "finance", e.Get("wh.d.s.t").Attributes.Get(catalog.AttrOwner))
		assert.Equal(t, "pii", e.Get("wh.d.s.t.id").Attributes.Get(catalog.AttrTags))
		assert.Empty(t, e.edges())

		e.Add("pg", catalog.Mark, toy.New("d.s.t(id)"))
		e.Sync("pg")
		assert.NotContains(t, e.keys(""), "wh")
		dataset, err := e.Dataset(t.Context(), openlineage.Name{Namespace: "wh", Name: "d.s.t"})
		require.NoError(t, err)
		assert.Len(t, dataset.Facets, 3)
	})
}

func TestTheNamesOfDatasets(t *testing.T) {
	for name, key := range map[string]string{
		"bigquery p.d.t":                      "bigquery.p.d.t",
		"gs://bucket a.b.csv":                 `"gs://bucket"."a.b.csv"`,
		"file /tmp/a.b":                       `file."/tmp/a.b"`,
		`POSTGRESQL://H:5432 d."s.x".t`:       `"postgres://h:5432".d."s.x".t`,
		"arn:aws:glue:eu:1 table/sales/items": `"arn:aws:glue:eu:1".sales.items`,
		"wh a..b":                             `wh."a..b"`,
	} {
		e := newEstate(t, nil)
		e.send(event("COMPLETE", "j", "r", 1, out(named(name))))
		assert.Equal(t, []string{"ol.etl.j > " + key}, e.edges())
	}
}
