package cloud_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/stocktake/stocktake/connector/internal/cloud"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func open(t *testing.T, base string, options cloud.Options) *cloud.Client {
	options.RetryWait = time.Microsecond
	client, err := cloud.New(base, options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, client.Close()) })
	return client
}

// inMemory answers without a network, so that a test can run on a fake clock.
type inMemory http.HandlerFunc

func (h inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h(recorder, r)
	return recorder.Result(), context.Cause(r.Context())
}

func openInMemory(t *testing.T, options cloud.Options, handler inMemory) *cloud.Client {
	options.HTTP = &http.Client{Transport: handler}
	return open(t, "http://127.0.0.1", options)
}

func TestErrorsAreSortedAndHoldNoSecret(t *testing.T) {
	for status, kind := range map[int]error{401: cloud.ErrUnauthorized, 403: cloud.ErrDenied, 404: cloud.ErrNotFound, 429: cloud.ErrThrottled} {
		client := open(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"error":{"code":7,"message":"%s and\n the-password are bad"}}`, r.Header.Get("Authorization"))
		}), cloud.Options{SignIn: cloud.Token("the-token"), Secrets: []string{"the-password"}})
		err := client.Get(t.Context(), "things", url.Values{"signature": {"the-signature"}}, nil)
		require.ErrorIs(t, err, kind)
		assert.Contains(t, err.Error(), "/things: "+fmt.Sprint(status))
		assert.Contains(t, err.Error(), "7: Bearer •••••••• and •••••••• are bad")
		assert.NotContains(t, err.Error(), "the-")
	}
}

func TestWhatIsTriedAgain(t *testing.T) {
	var queries []string
	client := open(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.JSONEq(t, `["x"]`, string(body))
		switch queries = append(queries, r.URL.RawQuery); len(queries) {
		case 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 2:
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "[1]")
		case 3:
			fmt.Fprint(w, "[1,2]")
		default:
			w.WriteHeader(http.StatusBadRequest)
		}
	}), cloud.Options{HTTP: &http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}})
	request := cloud.Request{Path: "run", Body: []string{"x"}, Query: url.Values{"a": {"b c"}}, RetryQuery: url.Values{"retry": {"true"}}}
	var got []int
	_, err := client.Do(t.Context(), request, &got)
	require.NoError(t, err)
	assert.Equal(t, []int{1, 2}, got)
	assert.Equal(t, []string{"a=b%20c", "a=b%20c&retry=true", "a=b%20c&retry=true"}, queries)
	_, err = client.Do(t.Context(), request, &got)
	require.Error(t, err)
	assert.EqualValues(t, 4, client.Calls())
}

func TestAPostWithNoBodyStatesItsLength(t *testing.T) {
	client := open(t, serve(t, func(_ http.ResponseWriter, r *http.Request) { assert.Equal(t, "0", r.Header.Get("Content-Length")) }), cloud.Options{})
	assert.NoError(t, client.Post(t.Context(), "cancel", nil, nil))
}

func TestRetryAfterIsKeptUpToALimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		waits := []string{"90", "3600"}
		client := openInMemory(t, cloud.Options{}, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", waits[0])
			waits = waits[1:]
			w.WriteHeader(http.StatusTooManyRequests)
		})
		start := time.Now()
		err := client.Get(t.Context(), "x", nil, nil)
		require.ErrorIs(t, err, cloud.ErrThrottled)
		require.ErrorContains(t, err, "try again in 1h")
		assert.Equal(t, 90*time.Second, time.Since(start))
	})
}

func TestASilentServiceTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := openInMemory(t, cloud.Options{Attempts: 2}, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		require.ErrorContains(t, client.Get(t.Context(), "x", nil, nil), "no whole answer within 5m")
		assert.EqualValues(t, 2, client.Calls())
	})
}

func TestNoWindowHoldsMoreThanTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var times []time.Time
		client := openInMemory(t, cloud.Options{Limit: cloud.NewLimiter(3, time.Hour)}, func(http.ResponseWriter, *http.Request) { times = append(times, time.Now()) })
		for range 10 {
			require.NoError(t, client.Get(t.Context(), "x", nil, nil))
			time.Sleep(time.Minute)
		}
		for i := 3; i < len(times); i++ {
			assert.Equal(t, time.Hour, times[i].Sub(times[i-3]))
		}
	})
}

func TestCallsThatAreRefusedTogetherShareOneSignIn(t *testing.T) {
	var signIns atomic.Int64
	client := open(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Auth") != "token-2" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}), cloud.Options{TokenHeader: "X-Auth", SignIn: func(context.Context) (*oauth2.Token, error) {
		return &oauth2.Token{AccessToken: fmt.Sprint("token-", signIns.Add(1))}, nil
	}})
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { assert.NoError(t, client.Get(t.Context(), "x", nil, nil)) })
	}
	group.Wait()
	assert.EqualValues(t, 2, signIns.Load())
}

func TestCredentialsStayAtHome(t *testing.T) {
	var seen []http.Header
	other := serve(t, func(_ http.ResponseWriter, r *http.Request) { seen = append(seen, r.Header) })
	home := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/here", http.StatusFound)
		case "/here":
			assert.Equal(t, "Bearer token", r.Header.Get("Authorization"))
		default:
			http.Redirect(w, r, other, http.StatusTemporaryRedirect)
		}
	})
	client := open(t, home, cloud.Options{SignIn: cloud.Token("token"), Header: http.Header{"X-Own": {"1"}}})
	require.NoError(t, client.Get(t.Context(), "moved", nil, nil))
	require.ErrorIs(t, client.Get(t.Context(), "away", nil, nil), cloud.ErrElsewhere)
	require.ErrorIs(t, client.Get(t.Context(), other+"/page/2", nil, nil), cloud.ErrElsewhere)
	signingIn := open(t, home, cloud.Options{SignIn: cloud.ClientCredentials(clientcredentials.Config{TokenURL: home + "/token", AuthStyle: oauth2.AuthStyleInParams})})
	require.ErrorIs(t, signingIn.Get(t.Context(), "here", nil, nil), cloud.ErrElsewhere)
	assert.Empty(t, seen)

	_, err := client.Do(t.Context(), cloud.Request{Path: other + "/signed", Anonymous: true}, nil)
	require.NoError(t, err)
	assert.Empty(t, seen[0].Get("Authorization")+seen[0].Get("X-Own"))
}

func TestEndpoints(t *testing.T) {
	for text, valid := range map[string]bool{
		"https://service.example/v1/": true, "http://localhost:1": true, "http://[::1]": true, "http://127.0.0.1.example": false,
		"http://service.example": false, "service.example": false, "https://user:word@service.example": false, "https://service.example?a": false,
	} {
		_, err := cloud.ParseEndpoint(text)
		assert.Equal(t, valid, err == nil, text)
	}
}

func TestAnswersThatAreNotWhatWasExpected(t *testing.T) {
	client := open(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, map[string]string{"/big": strings.Repeat(" ", 200) + "1", "/page": "<html>"}[r.URL.Path])
	}), cloud.Options{MaxBytes: 100})
	require.ErrorIs(t, client.Get(t.Context(), "big", nil, new(int)), cloud.ErrTooLarge)
	_, err := client.Stream(t.Context(), cloud.Request{Path: "big"}, func(body io.Reader) error {
		_, err := io.ReadAll(body)
		return err
	})
	require.ErrorIs(t, err, cloud.ErrTooLarge)
	require.ErrorContains(t, client.Get(t.Context(), "page", nil, new(int)), "not the JSON expected")
	require.ErrorContains(t, client.Get(t.Context(), "nothing", nil, new(int)), "not the JSON expected")
	assert.EqualValues(t, 4, client.Calls())
}

func TestADeviceCodeIsAskedForOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		polls, prompts := 0, 0
		service := func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			switch polls++; {
			case r.URL.Path == "/device":
				fmt.Fprint(w, `{"device_code":"d","user_code":"ABCD","verification_uri":"https://login.example","interval":5}`)
			case r.FormValue("refresh_token") == "again":
				fmt.Fprintf(w, `{"access_token":"for %s"}`, r.FormValue("scope"))
			case polls < 4:
				w.WriteHeader(http.StatusBadRequest)
				fmt.Fprint(w, `{"error":"authorization_pending"}`)
			default:
				fmt.Fprint(w, `{"access_token":"for one","refresh_token":"again"}`)
			}
		}
		device := &cloud.Device{AuthURL: "http://127.0.0.1/device", TokenURL: "http://127.0.0.1/token", Prompt: func(_, code string) {
			prompts++
			assert.Equal(t, "ABCD", code)
		}}
		for _, scope := range []string{"one", "two"} {
			token, err := openInMemory(t, cloud.Options{SignIn: device.SignIn(scope)}, service).Token(t.Context())
			require.NoError(t, err)
			assert.Equal(t, "for "+scope, token.AccessToken)
		}
		assert.Equal(t, 1, prompts)
	})
}

func TestAListIsWholeOrAnError(t *testing.T) {
	pages := func(next map[string]string) ([]string, error) {
		return cloud.All(t.Context(), func(_ context.Context, token string) ([]string, string, error) {
			if token == "broken" {
				return nil, "", errors.ErrUnsupported
			}
			return strings.Fields(token), next[token], nil
		})
	}
	all, err := pages(map[string]string{"": "a", "a": " ", " ": "b"})
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b"}, all)
	_, err = pages(map[string]string{"": "a", "a": "b", "b": "a"})
	require.ErrorIs(t, err, cloud.ErrPageLoop)
	all, err = pages(map[string]string{"": "a", "a": "broken"})
	require.ErrorIs(t, err, errors.ErrUnsupported)
	assert.Empty(t, all)
}

func TestPollingGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		checks := 0
		err := cloud.Poll(t.Context(), cloud.Polling{First: time.Second, Longest: 4 * time.Second, Limit: 11 * time.Second},
			func(context.Context) (bool, error) { checks++; return false, nil })
		require.ErrorContains(t, err, "still working after 11s")
		assert.Equal(t, 5, checks)
	})
}

func TestAListWithEverNewTokensEnds(t *testing.T) {
	for name, c := range map[string]struct {
		page  func(n int) []int
		want  error
		calls int
	}{
		"empty pages":   {func(int) []int { return nil }, cloud.ErrPageLoop, 500},
		"the same page": {func(int) []int { return []int{1} }, cloud.ErrPageLoop, 501},
		"small pages":   {func(n int) []int { return []int{n} }, cloud.ErrPageLoop, 100_000},
		"large pages":   {func(n int) []int { return slices.Repeat([]int{n}, 10_000) }, cloud.ErrTooLarge, 101},
	} {
		calls := 0
		_, err := cloud.All(t.Context(), func(context.Context, string) ([]int, string, error) {
			calls++
			return c.page(calls), strconv.Itoa(calls), nil
		})
		require.ErrorIs(t, err, c.want, name)
		assert.Equal(t, c.calls, calls, name)
	}
}

func TestLargeAnswersThatComeTogetherAreWhole(t *testing.T) {
	text := strings.Repeat("0123456789", 2<<20)
	client := open(t, serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }), cloud.Options{})
	var calls sync.WaitGroup
	for range 3 {
		calls.Go(func() {
			var body []byte
			assert.NoError(t, client.Get(t.Context(), "big", nil, &body))
			assert.True(t, bytes.Equal([]byte(text), body))
		})
	}
	calls.Wait()
}

func TestAnAnswerOfMillionsOfObjectsIsRefused(t *testing.T) {
	client := open(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		element := map[string]string{"/objects": "{}", "/cells": "1"}[r.URL.Path]
		fmt.Fprint(w, "["+strings.Repeat(element+",", 2_000_001)+element+"]")
	}), cloud.Options{})
	require.ErrorIs(t, client.Get(t.Context(), "objects", nil, new([]struct{})), cloud.ErrTooLarge)
	require.NoError(t, client.Get(t.Context(), "cells", nil, new([]int)))
}
