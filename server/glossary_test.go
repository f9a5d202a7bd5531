package server_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func TestPropertiesAndFiltersTravel(t *testing.T) {
	s := newSite(t, setup{})
	s.Add("s", catalog.Mark, toy.New("d.p.orders(id)", "d.p.people(id, email)"))
	s.Sync("s")
	s.do("PUT /property", `{"name":"tier","type":"number","many":true}`)
	s.do("PUT /tag", `{"name":"Sales, EMEA","match":["id"]}`)
	assert.Contains(t, s.do("PATCH /asset?key=s.d.p.orders.id", `{"properties":{"tier":[1,"3"]}}`), `"properties":{"tier":[1,3]}`)
	requireProblem(t, s.as(access.Steward, "PATCH /asset?key=s.d.p.orders", `{"properties":{"tier":true}}`), http.StatusUnprocessableEntity, "tier cannot be")

	filter := url.QueryEscape(`tag:"sales, emea" tier>2`)
	for _, route := range []string{"GET /assets?recursive=true&filter=", "GET /search?q=", "GET /search?q=id&filter="} {
		found := decode[page[catalog.Asset]](t, s.do(route+filter, "")).Items
		if assert.Len(t, found, 1, route) {
			assert.Equal(t, []string{"Sales, EMEA"}, found[0].Shown().Tags)
		}
	}
	assert.Equal(t, []catalog.Tally{{Name: "Sales, EMEA", Count: 2}}, decode[catalog.Counts](t, s.do("GET /counts", "")).Tags)
	requireProblem(t, s.as(access.Reader, "GET /assets?filter=tier", ""), http.StatusUnprocessableEntity, "not a condition")
	requireProblem(t, s.as(access.Reader, "GET /tag?name=sales,+emae", ""), http.StatusNotFound, "did you mean Sales, EMEA?")
	assert.Contains(t, s.do("PATCH /asset?key=s.d.p.orders.id", `{"properties":{"tier":null}}`), `"properties":{}`)
}
