package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/catalog/sheet"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/server"
)

func TestASheetGoesOutAndComesBack(t *testing.T) {
	s := newSite(t, setup{})
	s.Add("s", catalog.Mark, toy.New("d.p.orders(id, total)"))
	s.Sync("s")
	s.do("PATCH /asset?key=s.d.p.orders", `{"description":"Sales"}`)

	book := s.as(access.Reader, "GET /sheet?format=xlsx&kind=column", "")
	assert.Contains(t, book.header.Get("Content-Type"), "spreadsheetml")
	assert.Contains(t, book.header.Get("Content-Disposition"), ".xlsx")
	assert.JSONEq(t, `{"rows":2,"changed":0,"lines":[]}`, s.do("POST /sheet", book.body))

	assert.NotContains(t, s.do("GET /sheet?filter=has:description", ""), "orders.total")

	exported := s.do("GET /sheet?under=s.d.p.orders", "")
	edited := strings.Replace(exported, "Sales", "Orders", 1)
	dry := s.do("POST /sheet?dry_run=true", edited)
	lines := decode[sheet.Report](t, dry).Lines
	require.Len(t, lines, 1)
	assert.Equal(t, []string{"description", "Sales", "Orders"}, []string{lines[0].Field, lines[0].Old, lines[0].New})
	assert.Equal(t, "Sales", s.Get("s.d.p.orders").Description)
	assert.JSONEq(t, dry, s.do("POST /sheet", edited))
	assert.Equal(t, "Orders", s.Get("s.d.p.orders").Description)

	requireProblem(t, s.as(access.Steward, "POST /sheet", strings.Replace(exported, "Sales", "Other", 1)),
		http.StatusConflict, "row 2, column description")
	requireProblem(t, s.as(access.Steward, "POST /sheet", "key,tags\ns.d.p.ordrs,x\n"),
		http.StatusUnprocessableEntity, "did you mean s.d.p.orders?")
	requireProblem(t, s.as(access.Reader, "GET /sheet?under=s.nowhere", ""), http.StatusNotFound, "s.nowhere")
	requireProblem(t, s.as(access.Reader, "GET /sheet?filter=pii", ""), http.StatusUnprocessableEntity, "not a condition")
}

func TestASheetIsHeldToTheLimitOfUploads(t *testing.T) {
	s := newSite(t, setup{options: server.Options{MaxUploadBytes: 100}})
	request := s.request(access.Steward, "POST /sheet", "key,tags\n"+strings.Repeat("s,x\n", 100))
	request.ContentLength = -1
	requireProblem(t, s.send(request), http.StatusRequestEntityTooLarge, "limit")
}
