package server_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/server"
	"github.com/stocktake/stocktake/server/webhook"
)

// addSlowSource adds the source s, which says when it is being read and then waits to be released.
func addSlowSource(s *site) (reading <-chan struct{}, release func()) {
	started, released := make(chan struct{}, 10), make(chan struct{})
	s.Add("s", catalog.Mark, toy.New("d.p.t(id)")).BeforeRead = func(ctx context.Context, _ string) error {
		started <- struct{}{}
		select {
		case <-released:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return started, func() { close(released) }
}

// watch opens the events of run 1, and returns a function that reads the next, or "" at the end.
func watch(s *site) func() (string, harvest.Run) {
	response, err := s.client.Do(s.request(access.Sysadmin, "GET /runs/1/events", ""))
	require.NoError(s.t, err)
	s.t.Cleanup(func() { response.Body.Close() })
	lines := bufio.NewScanner(response.Body)
	return func() (name string, run harvest.Run) {
		for lines.Scan() && lines.Text() != "" {
			if field, value, _ := strings.Cut(lines.Text(), ": "); field == "event" {
				name = value
			} else {
				run = decode[harvest.Run](s.t, value)
			}
		}
		require.NoError(s.t, lines.Err())
		return name, run
	}
}

func TestASyncIsAcceptedAndCanBeWatched(t *testing.T) {
	s := newSite(t, setup{options: server.Options{Prefix: "/data/catalog"}})
	reading, release := addSlowSource(s)
	s.run()
	request := s.request(access.MetadataManager, "POST /sources/s/sync", "")
	got := s.send(request)
	require.Equal(t, http.StatusAccepted, got.status)
	location, err := url.Parse(got.header.Get("Location"))
	require.NoError(t, err)
	assert.Equal(t, s.url+"/api/v1/runs/1", request.URL.ResolveReference(location).String())
	s.client.CloseIdleConnections()

	<-reading
	requireProblem(t, s.as(access.Sysadmin, "POST /sources/s/sync", ""), http.StatusConflict, "run")
	assert.Contains(t, s.do("GET //metrics", ""), `stocktake_last_runs{state="running"} 1`)
	next := watch(s)
	name, run := next()
	assert.Equal(t, "progress", name)
	for release(); name == "progress"; {
		name, run = next()
	}
	assert.Equal(t, "end", name)
	assert.Equal(t, harvest.Succeeded, run.State)
	assert.Equal(t, catalog.Actor(access.MetadataManager), run.Actor)
	assert.Contains(t, s.do("GET /sources", ""), `"state":"succeeded"`)
}

func TestStoppingARun(t *testing.T) {
	s := newSite(t, setup{})
	reading, _ := addSlowSource(s)
	s.run()
	s.do("POST /sources/s/sync", "")
	<-reading
	s.do("POST /runs/1/stop", "")
	run, err := s.Harvester.Wait(t.Context(), 1)
	require.NoError(t, err)
	assert.Equal(t, harvest.Stopped, run.State)
	requireProblem(t, s.as(access.Sysadmin, "POST /runs/1/stop", ""), http.StatusConflict, "not running")
}

func TestAnAnalysisGoesOnWhenTheClientLeaves(t *testing.T) {
	s := newSite(t, setup{})
	reading, release := addSlowSource(s)
	ctx, leave := context.WithCancel(t.Context())
	request := s.request(access.Sysadmin, "POST /sources/s/analyze", "").WithContext(ctx)
	go func() {
		<-reading
		leave()
		release()
	}()
	s.server.ServeHTTP(httptest.NewRecorder(), request)
	assert.Equal(t, harvest.Succeeded, decode[harvest.Run](t, s.do("GET /runs/1", "")).State)
}

func TestShuttingDownEndsRunsAndStreams(t *testing.T) {
	s := newSite(t, setup{})
	reading, _ := addSlowSource(s)
	stop := s.run()
	s.do("POST /sources/s/sync", "")
	<-reading
	analysis := make(chan answer)
	go func() { analysis <- s.as(access.Sysadmin, "POST /sources/s/analyze", "") }()
	<-reading
	next := watch(s)
	stop()
	for name := "progress"; name != ""; {
		name, _ = next()
	}
	assert.Equal(t, harvest.Stopped, decode[harvest.Run](t, (<-analysis).body).State)
	assert.Equal(t, harvest.Stopped, decode[harvest.Run](t, s.do("GET /runs/1", "")).State)
	requireProblem(t, s.as(stranger, "GET //healthz", ""), http.StatusServiceUnavailable, "shutting down")
}

func TestAScheduledRunReachesAWebhook(t *testing.T) {
	type post struct {
		header http.Header
		body   []byte
	}
	posts := make(chan post, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- post{r.Header, body}
	}))
	t.Cleanup(receiver.Close)
	s := newSite(t, setup{options: server.Options{Webhooks: webhook.Options{Interval: 10 * time.Millisecond}}})
	s.Add("s", catalog.Mark, toy.New("d.p.t(id)"))
	hook := decode[webhook.Subscription](t, s.do("POST /webhooks", `{"url":"`+receiver.URL+`","ops":["add"]}`))
	require.Equal(t, http.StatusOK, s.as(access.MetadataManager, "PUT /sources/s/schedule", `{"when":"@every 1s"}`).status)
	s.run()

	first := <-posts
	delivery, err := webhook.Verify(hook.Secret, first.header, first.body, time.Now())
	require.NoError(t, err)
	assert.Equal(t, catalog.Actor(access.MetadataManager), delivery.Changes[0].Actor)
	assert.NotContains(t, s.do("GET /webhooks", ""), hook.Secret)
}
