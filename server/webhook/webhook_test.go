package webhook_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/server/webhook"
)

// A receiver takes every delivery, but loses its answer to all except each third.
type receiver struct {
	mu       sync.Mutex
	secret   string
	requests int
	changes  []catalog.Change
}

func subscribe(t *testing.T, hooks *webhook.Hooks, filter webhook.Filter) *receiver {
	rc := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rc.mu.Lock()
		defer rc.mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		delivery, err := webhook.Verify(rc.secret, r.Header, body, time.Now())
		assert.NoError(t, err)
		_, err = webhook.Verify(rc.secret, r.Header, append(body, ' '), time.Now())
		assert.Error(t, err)
		_, err = webhook.Verify(rc.secret, r.Header, body, time.Now().Add(time.Hour))
		assert.Error(t, err)
		for _, change := range delivery.Changes {
			if len(rc.changes) == 0 || change.Cursor > rc.changes[len(rc.changes)-1].Cursor {
				if change.Cursor == delivery.Changes[0].Cursor && len(rc.changes) > 0 {
					assert.Equal(t, rc.changes[len(rc.changes)-1].Cursor, delivery.Previous)
				}
				rc.changes = append(rc.changes, change)
			}
		}
		if rc.requests++; rc.requests%3 != 0 {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	t.Cleanup(server.Close)
	subscription, err := hooks.Add(t.Context(), server.URL+"/hook/t0ken-in-the-path", filter)
	require.NoError(t, err)
	rc.secret = subscription.Secret
	return rc
}

func TestDeliveryIsInOrderAndAtLeastOnce(t *testing.T) {
	r := rig.New(t, nil, harvest.Options{Keyring: harvest.Keys{harvest.NewSecretKey()}})
	options := webhook.Options{Interval: time.Millisecond}
	hooks := webhook.New(r.Harvester, options)
	all, breaking := subscribe(t, hooks, webhook.Filter{}), subscribe(t, hooks, webhook.Filter{Breaking: true})

	ctx, stop := context.WithCancel(t.Context())
	var replicas sync.WaitGroup
	for range 2 {
		replicas.Go(func() { assert.NoError(t, webhook.New(r.Harvester, options).Run(ctx)) })
	}
	w := r.Add("s", catalog.Mark, toy.New("d.p.gone(id)", "d.p.wide"))
	for i := range 3 * webhook.MaxChanges {
		w.Thing("d.p.wide").AddColumn(fmt.Sprint("c", i))
	}
	r.Sync("s")
	w.Drop("d.p.gone")
	r.Sync("s")
	feed := r.Feed()
	var subscriptions []webhook.Subscription
	assert.Eventually(t, func() bool {
		subscriptions, _ = hooks.List(t.Context())
		return min(subscriptions[0].Cursor, subscriptions[1].Cursor) == feed[len(feed)-1].Cursor
	}, time.Minute, 5*time.Millisecond)
	stop()
	replicas.Wait()

	for i := range feed {
		feed[i] = feed[i].Checked()
	}
	assert.Equal(t, feed, all.changes)
	assert.Equal(t, feed[len(feed)-1:], breaking.changes)
	assert.Equal(t, 3, breaking.requests, "two replicas do not both send")

	require.NoError(t, r.Store.View(t.Context(), func(store catalog.Reader) error {
		entries, err := store.Entries(t.Context(), catalog.EntryQuery{})
		for _, entry := range entries {
			assert.NotContains(t, string(entry.Value), "t0ken")
			assert.NotContains(t, string(entry.Value), all.secret)
		}
		return err
	}))
	shown, err := json.Marshal(subscriptions)
	require.NoError(t, err)
	assert.NotContains(t, string(shown), "whsec_")

	require.NoError(t, hooks.Remove(t.Context(), subscriptions[0].ID))
	assert.ErrorIs(t, hooks.Remove(t.Context(), subscriptions[0].ID), catalog.ErrNotFound)
	_, err = hooks.Add(t.Context(), "ftp://localhost/x", webhook.Filter{})
	assert.ErrorIs(t, err, catalog.ErrInvalid)
}

func TestChangesWaitForALostKey(t *testing.T) {
	r := rig.New(t, nil, harvest.Options{Keyring: harvest.Keys{harvest.NewSecretKey()}})
	options := webhook.Options{Interval: time.Millisecond}
	hooks := webhook.New(r.Harvester, options)
	rc := subscribe(t, hooks, webhook.Filter{})
	r.Add("s", catalog.Mark, toy.New("d.p.t(id)"))
	r.Sync("s")
	runUntil := func(hooks *webhook.Hooks, done func(webhook.Subscription) bool) {
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer stop()
		running.Go(func() { assert.NoError(t, hooks.Run(ctx)) })
		require.Eventually(t, func() bool {
			all, err := hooks.List(ctx)
			return err == nil && done(all[0])
		}, time.Minute, time.Millisecond)
	}

	locked := webhook.New(harvest.New(r.Catalog, harvest.Options{Keyring: harvest.Keys{harvest.NewSecretKey()}}), options)
	runUntil(locked, func(s webhook.Subscription) bool { return strings.Contains(s.Error, "another key") })
	assert.Zero(t, rc.requests)
	runUntil(hooks, func(s webhook.Subscription) bool { return s.Failures == 0 })
	assert.NotEmpty(t, rc.changes)
	assert.NoError(t, locked.Remove(t.Context(), 1))
}
