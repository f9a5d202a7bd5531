package server_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/server"
)

func TestOnlyAFewHeavyRequestsRunAtOnce(t *testing.T) {
	s := newSite(t, setup{options: server.Options{Timeout: 500 * time.Millisecond}})
	reading, release := addSlowSource(s)
	release = sync.OnceFunc(release)
	defer release()
	var previews sync.WaitGroup
	for range 3 {
		previews.Go(func() { assert.Equal(t, http.StatusOK, s.as(access.Sysadmin, "POST /sources/s/preview", "").status) })
		<-reading
	}

	got := s.as(access.Sysadmin, "POST /import", "{}")
	requireProblem(t, got, http.StatusTooManyRequests, "3 previews, snapshots, analyses or uploads of yours")
	assert.NotEmpty(t, got.header.Get("Retry-After"))
	s.do("GET /sources", "")

	release()
	previews.Wait()
	s.do("POST /sources/s/snapshot", "")
}

func TestALargeBodyIsBoundedByItsValues(t *testing.T) {
	s := newSite(t, setup{options: server.Options{MaxBodyBytes: 1 << 20}})
	kinds := func(n int) answer {
		return s.as(access.Sysadmin, "PUT /governed-kinds", `{"kinds":[`+strings.Repeat("{},", n-1)+`0]}`)
	}
	const most = 1 << 20 / 20
	requireProblem(t, kinds(most-1), http.StatusRequestEntityTooLarge, "limit of 52428 values")
	within := kinds(most - 2)
	requireProblem(t, within, http.StatusUnprocessableEntity, "expected string")
	assert.Len(t, decode[struct{ Errors []struct{} }](t, within.body).Errors, 100)
	s.do("POST /users", `{"name":"padded"`+strings.Repeat(" ", 1<<19)+`}`)
}
