package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/snowflake"
	"github.com/stocktake/stocktake/internal/testkit/stores"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func (s *site) ifMatch(etag, route, body string) answer {
	request := s.request(access.Sysadmin, route, body)
	request.Header.Set("If-Match", etag)
	return s.send(request)
}

func TestOfWritersWhoReadOneVersionOnlyOneSucceeds(t *testing.T) {
	stores.OnBoth(t, func(t *testing.T, store catalog.Store) {
		s := newSite(t, setup{store: store, connectors: []connector.Connector{snowflake.Connector{}}})
		s.Add("s", catalog.Mark, toy.New("d.p.t(a)"))
		s.mustSync("s")
		s.do("PUT /sources/s/schedule", `{"when":"hourly"}`)
		s.do("PUT /zones/z", `{"stewards":[]}`)
		s.addSnowflake()
		for route, body := range map[string]func(int) string{
			"PATCH /asset?key=s.d.p.t": func(i int) string { return fmt.Sprintf(`{"description":"%d"}`, i) },
			"PATCH /sources/s":         func(i int) string { return fmt.Sprintf(`{"name":"%d"}`, i) },
			"PATCH /settings":          func(i int) string { return fmt.Sprintf(`{"gone_days":%d}`, i) },
			"PUT /sources/s/schedule":  func(i int) string { return fmt.Sprintf(`{"when":"daily %d:00"}`, i) },
			"PUT /zones/z":             func(i int) string { return fmt.Sprintf(`{"stewards":["u%d"]}`, i) },
			"PUT /governed-kinds": func(i int) string {
				return fmt.Sprintf(`{"kinds":[%q]}`, strings.Fields("table view column schema database job report system")[i])
			},
			"PUT /sources/sf/tag-map": func(i int) string { return fmt.Sprintf(`{"rules":[{"from":"tag","tag":"A.B.T%d"}]}`, i) },
			"PUT /roles/steward":      func(i int) string { return fmt.Sprintf(`{"permissions":[%q]}`, catalog.Permissions()[i]) },
		} {
			_, path, _ := strings.Cut(route, " ")
			read := func() string { return s.as(access.Sysadmin, "GET "+path, "").header.Get("ETag") }
			etag := read()
			var writers sync.WaitGroup
			var succeeded atomic.Int32
			for i := range 6 {
				writers.Go(func() {
					if got := s.ifMatch(etag, route, body(i)); got.status < 300 {
						succeeded.Add(1)
						assert.Contains(t, []string{"", read()}, got.header.Get("ETag"), route)
					} else {
						assert.Equal(t, http.StatusPreconditionFailed, got.status, got.body)
					}
				})
			}
			writers.Wait()
			require.EqualValues(t, 1, succeeded.Load(), route)
			assert.Less(t, s.ifMatch(etag+", W/"+read(), route, body(7)).status, 300, route)
		}
	})
}

func TestIfMatchIsNeverPassedOver(t *testing.T) {
	s := newSite(t, setup{})
	s.Add("s", catalog.Mark, toy.New("d.p.t(a)"))
	s.do("PUT /roles/spare", `{"permissions":[]}`)
	require.Equal(t, http.StatusOK, s.ifMatch(`"none"`, "PUT /sources/s/schedule", `{"when":"hourly"}`).status)
	requireProblem(t, s.ifMatch(`"none"`, "DELETE /sources/s/schedule", ""), http.StatusPreconditionFailed, "the schedule of s")
	requireProblem(t, s.ifMatch(`"old"`, "DELETE /roles/spare", ""), http.StatusPreconditionFailed, "the role spare")
	requireProblem(t, s.ifMatch(`"old"`, "DELETE /sources/s", ""), http.StatusUnprocessableEntity, "leave If-Match out")
	requireProblem(t, s.ifMatch(`*`, "PATCH /settings", "{}"), http.StatusUnprocessableEntity, "not *")
}
