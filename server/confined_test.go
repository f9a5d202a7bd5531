package server_test

import (
	"archive/zip"
	"bytes"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage"
)

// newConfinedSite has a steward of s.d.sales. Every name and text that is hidden from them holds "covert".
// Data flows from covert_raw through orders and covert_mart to report, and on to covert_end.
func newConfinedSite(t *testing.T) *site {
	s := newSite(t, setup{})
	w := s.Add("s", catalog.Mark, toy.New(
		"d.covert.covert_far(id)", "d.covert.covert_raw(id)", "d.sales.orders(id)", "d.covert.covert_mart(id)", "d.sales.report(id)",
		"d.covert.covert_end(id)", "d.sales.old(id)", "d.covert.covert_old(id)", "covert_db.x.y(id)"))
	chain := []string{"d.covert.covert_far", "d.covert.covert_raw", "d.sales.orders", "d.covert.covert_mart", "d.sales.report", "d.covert.covert_end"}
	for i, table := range chain[1:] {
		for _, relation := range []catalog.Relation{catalog.Flows, catalog.References} {
			w.Thing(table).References = append(w.Thing(table).References, catalog.Reference{
				From: catalog.Name{Path: toy.Place(chain[i])}, Relation: relation, Columns: []catalog.ColumnPair{{From: "id", To: "id", Copy: true}},
			})
		}
	}
	w.Thing("d.sales.orders").References = append(w.Thing("d.sales.orders").References, catalog.Reference{
		From: catalog.Name{Connection: catalog.Connection{Alias: "covert_erp"}, Path: []string{"x", "covert_y"}}, Relation: catalog.Flows,
	})
	setCode := func(place, attribute, code string) {
		w.Thing(place).Attributes = catalog.Attributes{{Name: attribute, Value: code}}
	}
	setCode("d.sales.orders", catalog.AttrDefinition, "SELECT id FROM covert_far")
	setCode("d.sales.report", catalog.AttrUses, "covert_mart(id)")
	w.Create("d.sales.calling(n)")
	w.Create("d.sales.own(n)")
	setCode("d.sales.calling", catalog.AttrDefinition, `SELECT "COVERT".covert_rate(1) AS n`)
	setCode("d.sales.own", catalog.AttrDefinition, "SELECT n FROM covert.covert_raw")
	s.Sync("s")
	setCode("d.sales.orders", catalog.AttrDefinition, "SELECT id FROM covert_raw")
	setCode("d.sales.own", catalog.AttrDefinition, "SELECT n FROM d.sales.calling")
	w.Drop("d.sales.old")
	w.Drop("d.covert.covert_old")
	s.Sync("s")
	s.do("PUT /tag", `{"name":"pii","spread":true}`)
	s.do("PATCH /asset?key=s.d.covert.covert_raw.id", `{"tags":{"add":["pii","covert tag"]},"terms":{"add":["covert term"]}}`)
	s.do("PATCH /asset?key=s.d", `{"description":"covert plans","tags":{"add":["covert label"]}}`)
	s.do("PUT /governed-kinds", `{"kinds":["table"]}`)
	s.do("DELETE /asset?key=s.d.covert.covert_old", "")
	s.addUser("sam", access.Grant{Role: access.Steward, Over: rig.Key("s.d.sales")})
	return s
}

func TestNoAnswerNamesWhatIsHidden(t *testing.T) {
	s := newConfinedSite(t)
	routes := []string{
		"/assets?recursive=true", "/assets?under=s.d", "/assets?recursive=true&status=missing", "/assets?recursive=true&filter=has:tag",
		"/assets?recursive=true&status=referenced", "/search?q=id", "/search?q=covert", "/search?q=covrt", "/search?q=tag:pii", "/counts", "/audit",
		"/tags", "/terms", "/changes", "/changes?limit=3", "/links", "/links/download", "/aliases", "/aliases/unmapped", "/deletion-requests",
		"/sheet", "/dictionary", "/dictionary?format=html", "/diagram?key=s.d", "/diagram?key=s.d.sales.orders", "/joins?from=s.d.sales.orders",
		"/joins?from=s.d.sales.orders&to=s.d.sales.report", "/lineage/drawing?format=svg&key=s.d.sales.orders",
	}
	for _, key := range []string{"s", "s.d", "s.d.sales", "s.d.sales.orders", "s.d.sales.report.id"} {
		for _, route := range []string{"/asset?key=", "/asset/why?key=", "/asset/history?key=", "/lineage?key=", "/links?under="} {
			routes = append(routes, route+key)
		}
		if strings.Contains(key, "sales") {
			routes = append(routes, "/impact?key="+key)
		}
	}
	leaks := 0
	for _, route := range routes {
		got := s.as("sam", "GET "+route, "")
		require.Equal(t, http.StatusOK, got.status, "%s: %s", route, got.body)
		assert.NotContains(t, unzipped(t, got.body), "covert", route)
		leaks += min(1, strings.Count(unzipped(t, s.as(access.Reader, "GET "+route, "").body), "covert"))
	}
	assert.Greater(t, leaks, len(routes)*2/3, "most of these do name it to a reader of everything")

	hidden := s.Get("s.d.covert.covert_raw")
	for _, route := range []string{"/asset?key=", "/asset/why?key=", "/asset/history?key=", "/lineage?key=", "/impact?key=", "/assets?under="} {
		there, not := s.as("sam", "GET "+route+hidden.Key.String(), ""), s.as("sam", "GET "+route+"s.d.covert.covert_not", "")
		assert.Equal(t, http.StatusNotFound, there.status, route)
		assert.Equal(t, not.body, strings.ReplaceAll(there.body, "covert_raw", "covert_not"), "what exists is refused as what does not")
	}
	assert.Equal(t, http.StatusNotFound, s.as("sam", "GET /assets/"+hidden.ID.String(), "").status)
	assert.Equal(t, http.StatusNotFound, s.as("sam", "POST /links", `{"from":"s.d.sales.orders","to":"s.d.covert.covert_raw"}`).status)
	for _, key := range []string{"s.d.covert.covert_raw", "s.d.covert.nothing"} {
		assert.Equal(t, http.StatusForbidden, s.as("sam", "PATCH /asset?key="+key, `{"description":"x"}`).status)
	}
	assert.NotContains(t, s.as("sam", "PATCH /asset?key=s.d.sales.orders.id", `{"description":"x"}`).body, "covert")
	assert.Equal(t, http.StatusForbidden, s.as("sam", "POST /sources/s/check", `{"scripts":[{"sql":"DROP TABLE sales.orders"}]}`).status)
}

func TestCodeIsShownOnlyIfItNamesNothingHidden(t *testing.T) {
	s := newConfinedSite(t)
	definition := func(user, key string) string {
		asset := decode[catalog.Asset](t, s.as(user, "GET /asset?key="+key, "").body)
		return asset.Attributes.Get(catalog.AttrDefinition)
	}
	assert.Equal(t, "(hidden)", definition("sam", "s.d.sales.orders"))
	assert.Equal(t, "(hidden)", definition("sam", "s.d.sales.calling"))
	assert.Equal(t, "SELECT n FROM d.sales.calling", definition("sam", "s.d.sales.own"))
	assert.Equal(t, "SELECT id FROM covert_raw", definition(access.Reader, "s.d.sales.orders"))

	guess := "GET /assets?recursive=true&filter=" + url.QueryEscape(`definition:"SELECT id FROM covert_raw"`)
	assert.Len(t, decode[page[catalog.Asset]](t, s.as(access.Reader, guess, "").body).Items, 1)
	assert.Empty(t, decode[page[catalog.Asset]](t, s.as("sam", guess, "").body).Items)
}

func unzipped(t *testing.T, body string) string {
	archive, err := zip.NewReader(strings.NewReader(body), int64(len(body)))
	if err != nil {
		return body
	}
	var all bytes.Buffer
	for _, entry := range archive.File {
		file, err := entry.Open()
		require.NoError(t, err)
		_, err = io.Copy(&all, io.LimitReader(file, 1<<24))
		require.NoError(t, err)
	}
	return all.String()
}

func TestWhatIsHiddenStillShowsOnAPath(t *testing.T) {
	s := newConfinedSite(t)
	var links []string
	for _, link := range decode[lineage.Trace](t, s.as("sam", "GET /lineage?key=s.d.sales.orders.id", "").body).Links {
		end := func(key catalog.Key) string { return map[bool]string{true: "?", false: key.String()}[key.Hidden()] }
		links = append(links, end(link.From)+" > "+end(link.To))
	}
	assert.ElementsMatch(t, []string{"? > s.d.sales.orders.id", "s.d.sales.orders.id > ?", "? > s.d.sales.report.id", "s.d.sales.report.id > ?"}, links)

	var text strings.Builder
	trace := decode[lineage.Trace](t, s.as("sam", "GET /lineage?key=s.d.sales.report.id", "").body)
	require.NoError(t, trace.WriteText(&text))
	assert.Contains(t, text.String(), "(not yours to view)")

	seen := decode[page[lineage.Affected]](t, s.as("sam", "GET /impact?key=s.d.sales.orders", "").body).Items
	assert.Len(t, seen, len(decode[page[lineage.Affected]](t, s.do("GET /impact?key=s.d.sales.orders", "")).Items))
	tagged := decode[page[catalog.Asset]](t, s.as("sam", "GET /search?q=tag:pii", "").body).Items
	require.Len(t, tagged, 2)
	assert.True(t, tagged[0].Inherited[0].From.Hidden())

	// The feed can be followed from any line, those about links to the hidden included.
	all := decode[page[catalog.Change]](t, s.as("sam", "GET /changes", "").body).Items
	for i, change := range all {
		rest := decode[page[catalog.Change]](t, s.as("sam", "GET /changes?limit=2&since="+url.QueryEscape(change.Cursor.String()), "").body).Items
		assert.Equal(t, all[i+1:min(len(all), i+3)], rest)
	}
}

func TestAGrantOverAColumnAndOneFromFormat1(t *testing.T) {
	s := newConfinedSite(t)
	s.Worlds["s"].Thing("d.sales.orders").AddColumn("covert_margin")
	s.Sync("s")
	s.addUser("narrow", access.Grant{Role: access.Reader, Over: rig.Key("s.d.sales.orders.id")})
	for _, route := range []string{"/assets?recursive=true", "/search?q=margin", "/changes", "/asset/history?key=s.d.sales.orders", "/sheet"} {
		assert.NotContains(t, s.as("narrow", "GET "+route, "").body, "covert", route)
	}
	assert.Equal(t, 5, decode[catalog.Counts](t, s.as("narrow", "GET /counts", "").body).Total)

	// Format 1 stored a grant just so, without the word "confined".
	require.NoError(t, s.Store.Update(t.Context(), func(w catalog.Writer) error {
		entries, err := w.Entries(t.Context(), catalog.EntryQuery{Keys: []string{"access/users/sam"}})
		require.NoError(t, err)
		entries[0].Value = bytes.Replace(entries[0].Value, []byte(`,"confined":true`), nil, 1)
		return w.Write(t.Context(), &catalog.Batch{Entries: entries})
	}))
	assert.Equal(t, http.StatusOK, s.as("sam", "GET /asset?key=s.d.covert", "").status)
	assert.Equal(t, http.StatusForbidden, s.as("sam", "PATCH /asset?key=s.d.covert", `{"description":"x"}`).status)
	s.do("PATCH /users/sam", `{"grant":[{"role":"steward","over":"s.d.sales"}]}`)
	assert.Equal(t, http.StatusNotFound, s.as("sam", "GET /asset?key=s.d.covert", "").status)
}

func TestWhatCrossesTheEdgeOfABranchNamesNoHiddenPlace(t *testing.T) {
	s := newConfinedSite(t)
	w := s.Worlds["s"]
	w.Rename("d.covert.covert_far", "d.sales.came")
	w.Rename("d.sales.report", "d.covert.covert_left")
	w.Create("d.sales.fresh(x)")
	require.Equal(t, 2, s.Sync("s").Renamed)
	s.do("POST /deletion-requests/1/reject", "")
	move := decode[struct{ Move string }](t, s.do("POST /asset/move?key=s.d.covert.covert_old&to=s.d.sales.fresh", "")).Move
	for route, status := range map[string]int{
		"GET /asset/history?key=s.d.sales.came": http.StatusOK, "GET /asset/why?key=s.d.sales.came": http.StatusOK,
		"GET /changes": http.StatusOK, "DELETE /asset?key=s.d.sales.report": http.StatusForbidden,
		"POST /asset/withdraw?key=s.d.sales.report": http.StatusForbidden, "POST /inbox/" + move + "/undo": http.StatusForbidden,
	} {
		got := s.as("sam", route, "")
		assert.Equal(t, status, got.status, route)
		assert.NotContains(t, got.body, "covert", route)
	}
}

func TestTheAnswerToAnEditHoldsNoHiddenCode(t *testing.T) {
	s := newConfinedSite(t)
	s.addUser("max", access.Grant{Role: access.Sysadmin, Over: rig.Key("s.d.sales")})
	s.do("PUT /governed-kinds", `{"kinds":[]}`)
	s.do("DELETE /asset?key=s.d.sales.calling", "")
	for _, edit := range [][2]string{
		{"PATCH /asset?key=s.d.sales.orders", `{"description":"x"}`},
		{"POST /asset/restore?key=s.d.sales.calling", ""},
		{"POST /asset/move?key=s.d.sales.old&to=s.d.sales.report", ""},
	} {
		got := s.as("max", edit[0], edit[1])
		require.Equal(t, http.StatusOK, got.status, got.body)
		assert.NotContains(t, got.body, "covert", edit[0])
		assert.Contains(t, got.body, "(hidden)", edit[0])
	}
	assert.Contains(t, s.as("max", "PATCH /asset?key=s.d.sales.own", `{"description":"x"}`).body, "FROM d.sales.calling")
	for _, name := range []string{"orders", "calling", "report"} {
		stored := s.Get("s.d.sales." + name).Attributes
		assert.Contains(t, stored.Get(catalog.AttrDefinition)+stored.Get(catalog.AttrUses), "covert", "the stored code stays")
	}
}

func TestCodeIsHiddenForANameOfSeveralWords(t *testing.T) {
	s := newSite(t, setup{})
	w := s.Add("s", catalog.Mark, toy.New("d.sales.t(n)", "d.Human Resources.t(n)", "top-secret.x.t(n)"))
	calls := map[string]string{
		"quoted": `"Human Resources".pay(1)`, "bracketed": "[d].[human resources].pay(1)", "ticked": "`top-secret.x.pay`(1)",
		"bare": "n FROM top-secret.x.t",
	}
	for name, call := range calls {
		w.Create("d.sales." + name + "(n)").Attributes = catalog.Attributes{{Name: catalog.AttrDefinition, Value: "SELECT " + call}}
	}
	s.Sync("s")
	s.addUser("sam", access.Grant{Role: access.Reader, Over: rig.Key("s.d.sales")})
	for name := range calls {
		asset := decode[catalog.Asset](t, s.as("sam", "GET /asset?key=s.d.sales."+name, "").body)
		assert.Equal(t, "(hidden)", asset.Attributes.Get(catalog.AttrDefinition), name)
	}
}

func TestACheckShowsNoCodeToWhoViewsOneSystem(t *testing.T) {
	s := newConfinedSite(t)
	s.addUser("sys", access.Grant{Role: access.Reader, Over: rig.Key("s")})
	s.do("PATCH /asset?key=s.d.sales.orders", `{"description":"curated"}`)
	const drop = `{"scripts":[{"sql":"DROP TABLE d.sales.orders; DROP TABLE d.covert.covert_far"}]}`
	assert.Contains(t, s.as(access.Reader, "POST /sources/s/check", drop).body, "SELECT id FROM")
	got := s.as("sys", "POST /sources/s/check", drop)
	require.Equal(t, http.StatusOK, got.status, got.body)
	assert.Contains(t, got.body, `"curated":[`)
	assert.NotContains(t, got.body, "SELECT id FROM")
}
