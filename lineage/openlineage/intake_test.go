package openlineage_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/snappy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/sqlitestore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/stores"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage/openlineage"
)

func TestJobsAndRunsAreReadBack(t *testing.T) {
	written := named("b")
	written["outputFacets"] = object{"outputStatistics": object{"rowCount": 7}}
	inEveryOrder(t, []object{
		event("START", "dag.task", "t1", 1, facet("job", "documentation", object{"description": "old"}), facet("job", "doomed", object{}),
			facet("job", "tags", object{"tags": []object{{"key": "tier", "value": "gold"}}}), facet("run", "custom", object{"n": 1})),
		event("COMPLETE", "dag.task", "t1", 2, out(written), facet("job", "documentation", object{"description": "new"}),
			facet("job", "doomed", object{"_deleted": true}),
			facet("run", "parent", object{"run": object{"runId": "D1"}, "job": object{"namespace": "etl", "name": "dag"}})),
		event("START", "dag", "d1", 0, facet("job", "ownership", "not what the facet should be")),
	}, func(e estate) {
		asset := e.Get(`ol.etl."dag.task"`)
		assert.Equal(t, catalog.KindJob, asset.Kind)
		assert.Equal(t, catalog.Attributes{{Name: "description", Value: "new"}, {Name: "parent_job", Value: "etl.dag"}, {Name: "tags", Value: "tier=gold"}}, asset.Attributes)
		job, err := e.Job(t.Context(), asset.Key)
		require.NoError(t, err)
		assert.Len(t, job.Facets, 2)
		assert.Equal(t, job, rig.All(t, e.Jobs(t.Context(), ""))[1])
		assert.Equal(t, "t1", job.LatestRun.ID)
		assert.JSONEq(t, `{"n":1}`, string(e.run("T1").Facets["custom"]))
		assert.JSONEq(t, `{"rowCount":7}`, string(e.run("t1").Outputs[0].Facets["outputStatistics"]))
		for want, q := range map[string]openlineage.Query{"t1 ": {Parent: "d1"}, "d1 ": {State: openlineage.Running}, "t1": {Limit: 1}, "d1": {Job: rig.Key("ol.etl.dag")}} {
			runs, err := e.Runs(t.Context(), q)
			require.NoError(t, err)
			require.Len(t, runs, 1)
			assert.Equal(t, want[:2], runs[0].ID)
		}
		_, err = e.Job(t.Context(), rig.Key("ol.etl.none"))
		assert.ErrorIs(t, err, catalog.ErrNotFound)
	})
}

func TestASyncJudgesNoJobAndAnEventRevivesOne(t *testing.T) {
	e := newEstate(t, nil)
	e.Put(harvest.Spec{Code: "ol", OnMissing: catalog.Delete})
	sent := event("COMPLETE", "j", "r", 1, in(named("a")))
	e.send(sent, sent)
	assert.Empty(t, e.Lines(e.Sync("ol")))
	job := e.Get("ol.etl.j")
	require.Equal(t, catalog.Present, job.Status)

	for _, remove := range []func() error{
		func() error { _, err := e.Catalog.Delete(t.Context(), rig.Key("ol.etl")); return err },
		func() error { _, err := e.Harvester.RemoveSource(t.Context(), "ol", catalog.Mark); return err },
	} {
		require.NoError(t, remove())
		assert.Empty(t, e.edges())
		e.Put(harvest.Spec{Code: "ol", URL: "openlineage:"})
		e.send(sent, sent)
		assert.Equal(t, job, e.Get("ol.etl.j"))
		assert.Equal(t, []string{"wh.a > ol.etl.j"}, e.edges())
	}
	e.Put(harvest.Spec{Code: "ol", System: "pipelines"})
	e.send(sent)
	assert.Equal(t, []string{"wh.a > pipelines.etl.j"}, e.edges())
}

func TestOldRunsArePrunedAndLineageStays(t *testing.T) {
	e := newEstate(t, nil)
	old := []object{event("COMPLETE", "j", "r1", 1, in(named("a"))), event("COMPLETE", "j", "r2", 2, in(named("b"))), event("FAIL", "j", "r3", 3, in(named("c")))}
	recent := event("START", "j", "r4", 0)
	recent["eventTime"] = time.Now()
	e.send(append(old, recent)...)
	pruned := func() int {
		n, err := e.Prune(t.Context(), "ol")
		require.NoError(t, err)
		return n
	}
	assert.Zero(t, pruned(), "runs are kept unless a setting says otherwise")
	e.Put(harvest.Spec{Code: "ol", URL: "openlineage:?keep_days=30"})
	assert.Equal(t, 2, pruned())

	e.send(old[0])
	require.Eventually(t, func() bool {
		_, err := e.Run(t.Context(), "r1")
		return errors.Is(err, catalog.ErrNotFound)
	}, time.Minute, time.Millisecond, "an event sets off the pruning")
	runs, err := e.Runs(t.Context(), openlineage.Query{})
	require.NoError(t, err)
	require.Len(t, runs, 2)
	assert.Equal(t, []string{"r4", "r2"}, []string{runs[0].ID, runs[1].ID})
	assert.Equal(t, []string{"wh.b > ol.etl.j", "wh.c > ol.etl.j"}, e.edges())
}

func TestNoPasswordOrKeyIsStored(t *testing.T) {
	path := filepath.Join(t.TempDir(), "catalog.db")
	store, err := sqlitestore.Open(t.Context(), path)
	require.NoError(t, err)
	defer store.Close()
	e := newEstate(t, store)
	key, err := e.Harvester.NewIntakeKey(t.Context(), "ol")
	require.NoError(t, err)
	for i, namespace := range []string{
		"postgres://u:hunter2@db:5432", "postgres://u:1/hunter2@x@db", "jdbc:mysql://db/shop?user=u&password=hunter2",
		"Server=db;Database=shop;Pwd={hunter2}", "jdbc:oracle:thin:u/hunter2@db:1521/shop", "u:hunter2@tcp(db:3306)/shop",
	} {
		sent := event("FAIL", "j", fmt.Sprint(i), i,
			in(named(namespace+" a", "dataSource", object{"name": namespace, "uri": namespace}, "symlinks", symlink(namespace+" other"))),
			out(named("b", "columnLineage", columns(namespace+" a", "x", "y"))),
			facet("run", "parent", object{"run": object{"runId": "p"}, "job": named(namespace + " dag")}),
			facet("run", "errorMessage", object{"message": "cannot reach postgres://u:hunter2@db/shop with PASSWORD='hunter2'"}),
			facet("run", "settings", object{"db.password": "hunter2", "variables": []object{{"name": "API_TOKEN", "value": "hunter2"}}}))
		sent["job"].(object)["namespace"] = namespace
		e.send(sent)
	}
	for i, name := range []string{`"user":"u","password":"hunter2"}.public.t`, "postgres://u:12/hunter2@db/t", "a%3BPWD%3Dhunter2"} {
		sent := event("COMPLETE", name, fmt.Sprint("named", i), i, in(object{"namespace": "postgres://db", "name": name}),
			facet("job", "sql", object{"query": "select * from dblink(format('password=%s', 'hunter2'), 'select 1')"}))
		sent["job"].(object)["namespace"] = `{"password":"hunter2"}`
		e.send(sent)
	}
	assert.Equal(t, "cannot reach postgres://u:***@db/shop with PASSWORD=***", e.run("0").Error)

	all := fmt.Append(nil, e.Assets(""), e.Feed())
	require.NoError(t, store.View(t.Context(), func(r catalog.Reader) error {
		entries, err := r.Entries(t.Context(), catalog.EntryQuery{})
		for _, entry := range entries {
			plain, _ := snappy.Decode(nil, entry.Value) // not all are compressed
			all = fmt.Appendf(all, "%s %s %s", entry.Key, entry.Value, plain)
		}
		return err
	}))
	for _, file := range []string{path, path + "-wal"} {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		all = append(all, data...)
	}
	require.True(t, bytes.Contains(all, []byte("cannot reach")), "the search sees what is stored")
	for _, secret := range []string{"hunter2", key} {
		if i := bytes.Index(all, []byte(secret)); i >= 0 {
			t.Errorf("stored: %q", all[max(0, i-60):i+len(secret)])
		}
	}
}

func TestAHugeFacetKeepsItsEdgesAndIsNeverCopied(t *testing.T) {
	data, err := json.Marshal(event("COMPLETE", "j", "r", 1, in(named("a")), facet("run", "spark.logicalPlan", object{"plan": strings.Repeat("x", 25<<20)})))
	require.NoError(t, err)
	e := newEstate(t, nil)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	parsed, err := openlineage.Parse(data)
	require.NoError(t, err)
	require.NoError(t, e.Record(t.Context(), "ol", parsed))
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(len(data)/4))
	assert.Equal(t, []string{"wh.a > ol.etl.j"}, e.edges())
	assert.JSONEq(t, `{"_omittedBytes":26214411}`, string(e.run("r").Facets["spark.logicalPlan"]))
}

func TestKeys(t *testing.T) {
	e, ctx := newEstate(t, nil), t.Context()
	for _, key := range []string{"", "guess"} {
		_, err := e.Admit(ctx, key)
		assert.ErrorIs(t, err, openlineage.ErrKey)
	}
	e.Add("pg", catalog.Mark, toy.New())
	_, err := e.Harvester.NewIntakeKey(ctx, "pg")
	assert.ErrorIs(t, err, catalog.ErrInvalid)
	assert.ErrorIs(t, e.Record(ctx, "pg"), catalog.ErrInvalid)

	key, err := e.Harvester.NewIntakeKey(ctx, "ol")
	require.NoError(t, err)
	made, err := e.Harvester.IntakeKeyMade(ctx, "ol")
	require.NoError(t, err)
	assert.Equal(t, catalog.Actor("tester"), made.By)
	producer, err := e.Admit(ctx, key)
	require.NoError(t, err)
	require.NoError(t, producer.Record(ctx))

	_, err = e.Harvester.RemoveSource(ctx, "ol", "")
	require.NoError(t, err)
	e.Put(harvest.Spec{Code: "ol", URL: "openlineage:"})
	assert.ErrorIs(t, producer.Record(ctx, e.parse(event("START", "j", "r", 1))), openlineage.ErrKey, "a source that is added again has no key")
	assert.Empty(t, e.keys(""))
}

func TestWhileTheStoreIsHeldProducersAreTurnedAwayAndCloseReturns(t *testing.T) {
	store := stores.SQLite(t)
	e, ctx := newEstate(t, store), t.Context()
	key, err := e.Harvester.NewIntakeKey(ctx, "ol")
	require.NoError(t, err)
	producer, err := e.Admit(ctx, key)
	require.NoError(t, err)
	sent := e.parse(event("START", "j", "r", 1))
	require.NoError(t, (*engine.Core)(e.Catalog).Update(ctx, func(*engine.Tx) error {
		assert.ErrorIs(t, producer.Record(ctx, sent), openlineage.ErrBusy)
		brief, cancel := context.WithTimeout(ctx, 10*time.Millisecond)
		defer cancel()
		assert.ErrorIs(t, e.Record(brief, "ol", sent), context.DeadlineExceeded)
		return e.Close()
	}))
	assert.ErrorIs(t, producer.Record(ctx, sent), openlineage.ErrClosed)
	assert.Empty(t, e.keys(""))
}

func TestABadEventNamesItsField(t *testing.T) {
	const start = `{"eventTime":"2026-01-01T00:00:00Z",`
	const job = start + `"job":{"namespace":"n","name":"j"},`
	for text, want := range map[string]string{
		``:                          "the event is not valid JSON",
		`[1]`:                       "the event must be one JSON object",
		`{"job":{}}`:                "eventTime is missing",
		`{"eventTime":"yesterday"}`: "eventTime must be a time",
		`{"eventTime":12}`:          "eventTime must be a string",
		start + `"run":{}}`:         "job is missing",
		start + `"job":[]}`:         "job must be an object",
		start + `"dataset":{}}`:     "dataset.namespace is missing",
		job + `"run":{}}`:           "run.runId is missing",
		job + `"inputs":{}}`:        "inputs must be an array",
		job + `"run":{"runId":"r"},"eventType":"DONE"}`:                               "eventType must be START",
		job + `"inputs":[{"namespace":"n","name":7}]}`:                                "inputs[0].name must be a string",
		job + `"outputs":[{"namespace":"n","name":"a\u0000"}]}`:                       "outputs[0].name holds a NUL",
		job + `"outputs":[{"namespace":"password=hunter2","name":"a"}]}`:              "outputs[0].namespace must be a URL",
		start + `"job":{"namespace":"n","name":"` + strings.Repeat("j", 2001) + `"}}`: "job.name is longer",
	} {
		_, err := openlineage.Parse([]byte(text))
		require.ErrorIs(t, err, catalog.ErrInvalid, text)
		assert.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAnEventPastALimitIsRefused(t *testing.T) {
	withInputs := func(n int, input func(int) string) []byte {
		inputs := make([]string, n)
		for i := range inputs {
			inputs[i] = input(i)
		}
		return []byte(`{"eventTime":"2026-01-01T00:00:00Z","job":{"namespace":"n","name":"j"},"inputs":[` + strings.Join(inputs, ",") + "]}")
	}
	file := func(i int) string { return fmt.Sprintf(`{"namespace":"s3://b","name":"%d"}`, i) }
	_, err := openlineage.Parse(withInputs(20_000, file))
	require.NoError(t, err)
	_, err = openlineage.Parse(withInputs(20_001, file))
	assert.ErrorContains(t, err, "more than 20000 datasets")
	_, err = openlineage.Parse(withInputs(1_000_001, func(int) string { return "{}" }))
	assert.ErrorContains(t, err, "more than 1000000 elements")
}

func TestTimesAsProducersWriteThem(t *testing.T) {
	for _, text := range []string{
		"2026-01-01T00:05:00", "2026-01-01 00:05:00.000000001Z", "2026-01-01T01:05+01:00[Europe/Paris]", "2026-01-01t02:05:00+0200",
	} {
		e, sent := newEstate(t, nil), event("start", "j", "r", 0)
		sent["eventTime"], sent["inputs"] = text, nil
		e.send(sent)
		assert.Equal(t, minute(5), e.run("r").Started, text)
	}
}

func TestImportReadsFilesAsTheyAreSaved(t *testing.T) {
	one, _ := json.Marshal(event("COMPLETE", "j", "r", 1, in(named("é"))))
	laidOut, _ := json.MarshalIndent(event("COMPLETE", "j", "r", 1, in(named("é"))), "", "  ")
	lines := fmt.Sprintf("%s\n%[1]s", one)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(lines)
	require.NoError(t, err)
	for text, rejected := range map[string]string{
		lines: "", wide: "", fmt.Sprintf("%s\r%[1]s\r", one): "",
		fmt.Sprintf("\uFEFF\r\n %s\r\n\r\n%[1]s\r\n", one): "",
		fmt.Sprintf("\n[%s,\n%s]\n", one, laidOut):         "",
		fmt.Sprintf("%s\n%[1]s\n", laidOut):                "",
		fmt.Sprintf("%s\n%s\n%[1]s", one, one[:40]):        "line 2: the event is not valid JSON",
		fmt.Sprintf(`[%s, {"eventTime": ""}, %[1]s]`, one): "event 2: eventTime is missing",
	} {
		e := newEstate(t, nil)
		report, err := e.Import(t.Context(), "ol", strings.NewReader(text))
		require.NoError(t, err)
		assert.Equal(t, 2, report.Stored, text)
		assert.Equal(t, min(len(rejected), 1), report.Rejected, text)
		assert.Contains(t, fmt.Sprint(report.Rejections), rejected)
		assert.Equal(t, []string{rig.Key("wh.é").String() + " > ol.etl.j"}, e.edges())
	}
	report, err := newEstate(t, nil).Import(t.Context(), "ol", strings.NewReader(fmt.Sprintf("[%s,", one)))
	assert.ErrorContains(t, err, "cut short")
	assert.Equal(t, 1, report.Stored)
}

// Enough commits for the journal to be applied, with two intakes taking turns as two processes would.
func TestIntakesThatShareAStoreSeeEachOthersCommits(t *testing.T) {
	one := newEstate(t, nil)
	other := estate{one.Rig, one.Harvester.Intake(openlineage.Options{})}
	defer other.Close()
	for i := 1; i <= 600; i++ {
		e, name := []estate{one, one, one, other}[i/5%4], fmt.Sprint("t", i/7)
		e.send(event("COMPLETE", "j", fmt.Sprint(i), 2*i, in(named(name))), event("COMPLETE", "j", fmt.Sprint("late", i), 2*i-3, in(named("stale"))))
		job, err := other.Job(t.Context(), rig.Key("ol.etl.j"))
		require.NoError(t, err)
		require.Equal(t, fmt.Sprint(i), job.LatestRun.ID)
		require.Equal(t, []string{"wh." + name + " > ol.etl.j"}, one.edges())
	}
	runs, err := one.Runs(t.Context(), openlineage.Query{})
	require.NoError(t, err)
	assert.Len(t, runs, 1200)
}

func TestPruningTakesAsManyCommitsAsItNeeds(t *testing.T) {
	e := newEstate(t, nil)
	var events []*openlineage.Event
	for i := range 6000 {
		events = append(events, e.parse(event("START", fmt.Sprint("j", i%3), fmt.Sprint(i), i)))
	}
	require.NoError(t, e.Record(t.Context(), "ol", events...))
	require.NoError(t, e.Close())
	e.Put(harvest.Spec{Code: "ol", URL: "openlineage:?keep_days=1"})
	e.Advance(time.Until(minute(6000)) + 48*time.Hour)
	removed, err := e.Prune(t.Context(), "ol")
	require.NoError(t, err)
	assert.Equal(t, 6000-3, removed)
}
