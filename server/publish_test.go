package server_test

import (
	"archive/zip"
	"io/fs"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func siteOfRentals(t *testing.T) *site {
	s := newSite(t, setup{})
	w := s.Add("s", catalog.Mark, toy.New("d.p.customer(id, name)", "d.p.rental(renter)"))
	w.Thing("d.p.rental").References = []catalog.Reference{{
		To: catalog.Name{Path: toy.Place("d.p.customer")}, Relation: catalog.References,
		Columns: []catalog.ColumnPair{{From: "renter", To: "id"}},
	}}
	s.Sync("s")
	return s
}

func TestADiagram(t *testing.T) {
	s := siteOfRentals(t)
	assert.Contains(t, s.as(access.Reader, "GET /diagram?key=s.d.p", "").body, `"customer" |o--o{ "rental" : "renter"`)
	assert.Contains(t, s.as(access.Reader, "GET /diagram?key=s&format=dot&tables=1", "").body,
		"1 more table is not drawn")
	svg := s.as(access.Reader, "GET /diagram?key=s.d.p.rental&format=svg&keys_only=true", "")
	assert.Equal(t, "image/svg+xml", svg.header.Get("Content-Type"))
	assert.Contains(t, svg.body, ">renter<")
	assert.NotContains(t, svg.body, ">name<")
	requireProblem(t, s.as(access.Reader, "GET /diagram?key=s.d.nothing", ""), http.StatusNotFound, "nothing")
	requireProblem(t, s.as(access.Reader, "GET /diagram?key=s.d.p.rental.renter", ""), http.StatusUnprocessableEntity,
		"is a column")
}

func TestADictionary(t *testing.T) {
	s := siteOfRentals(t)
	for query, page := range map[string]string{"": "s/d/p/rental.md", "?key=s.d.p&format=html": "rental.html"} {
		got := s.as(access.Reader, "GET /dictionary"+query, "")
		assert.Equal(t, "attachment; filename=dictionary.zip", got.header.Get("Content-Disposition"))
		archive, err := zip.NewReader(strings.NewReader(got.body), int64(len(got.body)))
		require.NoError(t, err)
		content, err := fs.ReadFile(archive, page)
		require.NoError(t, err)
		assert.Contains(t, string(content), "customer.id")
	}
	requireProblem(t, s.as(access.Reader, "GET /dictionary?key=s.d.nothing", ""), http.StatusNotFound, "nothing")
}
