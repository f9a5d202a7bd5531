package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage"
)

// chain returns a world of tables, each of which reads the one before.
func chain(tables int) *toy.World {
	w := toy.New()
	for i := range tables {
		if thing := w.Create(fmt.Sprintf("d.p.t%d(id)", i)); i > 0 {
			thing.References = []catalog.Reference{{From: catalog.Name{Path: []string{"d", "p", fmt.Sprint("t", i-1)}}, Relation: catalog.Flows}}
		}
	}
	return w
}

func TestPagesOfAnySizeMakeUpTheList(t *testing.T) {
	s := newSite(t, setup{})
	s.Add("s", catalog.Mark, chain(11))
	for range 11 {
		s.Sync("s")
	}
	for _, route := range []string{
		"/assets?recursive=true", "/assets?under=s.d.p", "/search?q=id", "/changes?since=3", "/asset/history?key=s.d.p.t1", "/links?under=s",
		"/impact?key=s.d.p.t0", "/runs?source=s", "/runs/1/lines?op=add", "/runs/1/passes?", "/activity?", "/users?", "/roles?", "/tokens?",
	} {
		whole := decode[page[json.RawMessage]](t, s.do("GET "+route+"&limit=1000", ""))
		require.Greater(t, len(whole.Items), 2, route)
		assert.Empty(t, whole.Next, route)
		for _, limit := range []int{1, 2, len(whole.Items)} {
			assert.Equal(t, whole.Items, everyPage[json.RawMessage](s, fmt.Sprint("GET ", route, "&limit=", limit)), "%s by %d", route, limit)
		}
	}
}

func TestAPageHasADefaultSizeAndAMaximum(t *testing.T) {
	s := newSite(t, setup{})
	s.Add("s", catalog.Mark, chain(600))
	assert.True(t, decode[struct{ Truncated bool }](t, s.do("POST /sources/s/preview", "")).Truncated)
	s.Sync("s")
	assert.Len(t, decode[page[catalog.Asset]](t, s.do("GET /assets?recursive=true", "")).Items, 100)
	requireProblem(t, s.as(access.Reader, "GET /assets?limit=1001", ""), http.StatusUnprocessableEntity, "query.limit")
	requireProblem(t, s.as(access.Reader, "GET /search?q=t&cursor=bm8", ""), http.StatusUnprocessableEntity, "next_cursor")
	assert.JSONEq(t, `{"items":[]}`, s.do("GET /search?q=nothing", ""))
	trace := decode[lineage.Trace](t, s.do("GET /lineage?key=s.d.p.t0&max_assets=5", ""))
	assert.True(t, trace.Truncated)
	assert.Len(t, trace.Stops, 5)
}

func TestAnyKeyTravels(t *testing.T) {
	s := newSite(t, setup{})
	w := s.Add("s", catalog.Delete, toy.New("d.p.t(id)"))
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringOfN(rapid.RuneFrom([]rune(`a./\"%+&=?#;, é表<`)), 1, 8, -1).Draw(t, "name")
		w.Things[2].Place[2] = name
		_, err := s.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
		require.NoError(t, err)
		key := catalog.Key{"s", "d", "p", name}
		asset := decode[catalog.Asset](s.t, s.do("GET /asset?key="+url.QueryEscape(key.String()), ""))
		assert.Equal(t, key, asset.Key)
		assert.Equal(t, key, decode[catalog.Asset](s.t, s.do("GET /assets/"+asset.ID.String(), "")).Key)
		assert.Len(t, everyPage[catalog.Asset](s, "GET /assets?recursive=true&limit=1"), 5)
	})
}

func TestEveryRefusalIsAProblemDocument(t *testing.T) {
	s := newSite(t, setup{})
	s.Add("s", catalog.Mark, toy.New("d.p.t(id)"))
	s.Put(harvest.Spec{Code: "down", URL: "toy:nowhere:" + password})
	const secretURL = "postgres://me:" + password + "@127.0.0.1/db"
	for _, tc := range []struct {
		route, body string
		status      int
		says        string
	}{
		{"GET /nothing", "", 404, "openapi.json"},
		{"GET //api", "", 404, "openapi.json"},
		{"GET /runs/../assets", "", 404, "openapi.json"},
		{"PUT /asset", "", 405, "DELETE, GET, HEAD, PATCH"},
		{"GET /asset?key=s.none", "", 404, "no asset has the key"},
		{"GET /asset", "", 422, "query.key"},
		{`GET /asset?key="s`, "", 422, "quote"},
		{"GET /asset?key=%ff", "", 400, "UTF-8"},
		{"GET /assets?under=%zz", "", 400, "UTF-8"},
		{"GET /sources/a%00", "", 400, "UTF-8"},
		{"GET /assets?status=gone", "", 422, "missing"},
		{"GET /runs/x", "", 422, "path.id"},
		{"GET /runs/9/lines/download?format=csv", "", 404, "no run 9"},
		{"GET /runs/9/events", "", 404, "no run 9"},
		{"GET /lineage/drawing?key=s.none", "", 404, "no asset"},
		{"POST /apply?dryrun=true", "", 422, "unknown query parameter"},
		{"POST /apply?x=1;dry_run=true", "", 400, "query"},
		{"POST /clear-gone", `{"source":"typo"}`, 404, "no source"},
		{"POST /sources", `{"code":"s","url":"toy:s"}`, 409, "already"},
		{"PATCH /sources/s", `{"code":"other"}`, 422, "never changes"},
		{"PATCH /sources/down", `{"url":"toy:elsewhere"}`, 422, "must be given again"},
		{"POST /sources/down/test", "", 502, "cannot reach nowhere"},
		{"POST /sources/down/preview", "", 502, "cannot reach nowhere"},
		{"POST /sources/down/snapshot", "", 502, "cannot reach nowhere"},
		{"POST /sources/s/plan", "junk", 422, "not a plan"},
		{"PUT /sources/s/staged", "junk", 422, "line 1"},
		{"POST /import", "junk", 409, "never overwrites"},

		{"POST /sources", `{"code":"x","url":"` + secretURL + `"`, 400, "body"},
		{"POST /sources", `{"url":"` + secretURL + `"}`, 422, "code"},
		{"POST /sources", `{"code":"x","uri":"` + secretURL + `"}`, 422, "body.uri"},
		{"POST /sources", `{"code":"x","url":["` + secretURL + `"]}`, 422, "body.url"},
		{"POST /sources", `{"code":"x","secrets":"` + password + `"}`, 422, "body.secrets"},
		{"POST /sources", `{"code":"x","url":"` + secretURL + `"}`, 422, "no connector reads"},
		{"POST /sources", `{"code":"` + secretURL + `"}`, 422, "code"},
		{"POST /sources", `{"code":"x","connector":"` + secretURL + `"}`, 422, "connector"},
		{"GET /sources/" + url.PathEscape(secretURL), "", 404, "source"},
		{"GET /asset?key=" + url.QueryEscape(`"`+secretURL), "", 422, "quote"},
		{"POST /apply", "sources: [" + secretURL + "]", 422, "line 1"},
		{"POST /webhooks", `{"url":"` + secretURL + `"}`, 422, "http"},
	} {
		t.Run(tc.route, func(t *testing.T) {
			got := s.as(access.Sysadmin, tc.route, tc.body)
			requireProblem(t, got, tc.status, tc.says)
			assert.NotContains(t, got.body+s.log.String(), password)
		})
	}
}

func TestApplyNeverReadsTheServersEnvironment(t *testing.T) {
	t.Setenv("SERVER_SECRET", password)
	s := newSite(t, setup{})
	got := s.as(access.Sysadmin, "POST /apply", "sources:\n  - code: s\n    url: toy:${SERVER_SECRET}")
	requireProblem(t, got, http.StatusUnprocessableEntity, "SERVER_SECRET")
	assert.NotContains(t, got.body, password)

	const file = "sources:\n  - code: s\n    url: toy:s"
	assert.Contains(t, s.do("POST /apply?dry_run=true", file), `"changed"`)
	assert.JSONEq(t, `{"items":[]}`, s.do("GET /sources", ""))
	s.do("POST /apply", file)
	assert.Contains(t, s.do("POST /apply", file), `"unchanged"`)
}

func TestEditsChangeOnlyWhatTheyName(t *testing.T) {
	s := newSite(t, setup{})
	s.do("POST /sources", `{"code":"s","url":"toy:s:`+password+`","include":["a"],"exclude":["b"],"on_missing":"mark"}`)
	source := decode[harvest.Source](t, s.do("PATCH /sources/s", `{"include":[]}`))
	assert.Empty(t, source.Include)
	assert.Equal(t, []string{"b"}, source.Exclude)
	assert.Equal(t, catalog.Mark, source.OnMissing)
	assert.Equal(t, catalog.Actor(access.Sysadmin), source.Secrets["password"].By)
	assert.Equal(t, catalog.Settings{GoneDays: 30}, decode[catalog.Settings](t, s.do("PATCH /settings", `{"automap":false}`)))
}

func TestAPlanAndAStagedSnapshotGoRoundThroughFiles(t *testing.T) {
	s := newSite(t, setup{})
	w := s.Add("s", catalog.Mark, toy.New("d.p.a(id)"))
	plan := s.do("POST /sources/s/preview/download?format=plan", "")
	assert.Empty(t, s.Feed())
	assert.Equal(t, 5, decode[harvest.Run](t, s.do("POST /sources/s/plan", plan)).Added)
	requireProblem(t, s.as(access.Sysadmin, "POST /sources/s/plan", plan), http.StatusConflict, "stale")

	w.Create("d.p.b(id)")
	snapshot := s.do("POST /sources/s/snapshot", "")
	w.Drop("d.p.b")
	s.do("PUT /sources/s/staged", snapshot)
	runs := decode[struct{ Runs []harvest.Run }](t, s.do("POST /staged/sync", "")).Runs
	require.Len(t, runs, 1)
	assert.Equal(t, catalog.Present, s.Status("s.d.p.b"))

	other := newSite(t, setup{})
	other.do("POST /import", s.do("GET /export", ""))
	assert.Equal(t, s.Assets("s"), other.Assets("s"))
}

func TestDownloadsAndDrawings(t *testing.T) {
	s := newSite(t, setup{})
	s.Add("s", catalog.Mark, chain(3))
	run := s.Sync("s")
	got := s.as(access.Sysadmin, "GET /runs/1/lines/download?format=csv", "")
	assert.Equal(t, "text/csv; charset=utf-8", got.header.Get("Content-Type"))
	assert.Equal(t, "attachment; filename=run-1.csv", got.header.Get("Content-Disposition"))
	assert.Equal(t, run.Lines+1, strings.Count(got.body, "\n"))
	assert.Equal(t, 2, strings.Count(s.do("GET /runs/1/lines/download?op=link", ""), "\n"))
	assert.Empty(t, s.do("GET /runs/1/lines/download?op=delete", ""))
	assert.Equal(t, 2, strings.Count(s.do("GET /links/download", ""), "\n"))

	assert.Contains(t, s.do("GET /lineage/drawing?key=s.d.p.t1&format=dot", ""), "digraph")
	assert.Contains(t, s.do("GET /lineage/drawing?key=s.d.p.t1&format=mermaid", ""), "flowchart")
	assert.NotContains(t, s.do("GET /lineage/drawing?key=s.d.p.t1&direction=up", ""), "t2")
	links := decode[lineage.Trace](t, s.do("GET /lineage?key=s.d.p.t0&direction=down&depth=1", "")).Links
	require.Len(t, links, 1)
	assert.Equal(t, rig.Key("s.d.p.t1"), links[0].To)
}
