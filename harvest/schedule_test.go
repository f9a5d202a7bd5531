package harvest_test

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/file"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/harvesting"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func TestScheduleTimes(t *testing.T) {
	for _, tc := range []struct{ when, zone, from, want string }{
		{"hourly", "UTC", "2026-01-01T10:20:00Z", "01 11:00Z 01 12:00Z 01 13:00Z"},
		{"Every 6 hours", "UTC", "2026-01-01T10:20:00Z", "01 12:00Z 01 18:00Z 02 00:00Z"},
		{"every 90 seconds", "UTC", "2026-01-01T10:20:00Z", "01 10:21Z 01 10:23Z 01 10:24Z"},
		{"every 15 min", "UTC", "2026-01-01T10:20:00Z", "01 10:35Z 01 10:50Z 01 11:05Z"},
		{"weekly on Monday at 7:05", "UTC", "2026-01-01T10:20:00Z", "05 07:05Z 12 07:05Z 19 07:05Z"},
		{"*/20 9 * * mon-fri", "UTC", "2026-01-02T09:20:00Z", "02 09:40Z 05 09:00Z 05 09:20Z"},
		{"daily 02:30", "Europe/Berlin", "2026-03-27T12:00:00Z", "28 02:30+01 29 03:30+02 30 02:30+02"},
		{"daily 02:30", "America/New_York", "2026-03-06T12:00:00Z", "07 02:30-05 08 03:30-04 09 02:30-04"},
		{"daily 02:30", "Europe/Berlin", "2026-10-23T12:00:00Z", "24 02:30+02 25 02:30+01 26 02:30+01"},
		{"daily 01:30", "America/New_York", "2026-10-30T12:00:00Z", "31 01:30-04 01 01:30-04 02 01:30-05"},
		{"hourly", "America/New_York", "2026-11-01T04:30:00Z", "01 01:00-04 01 01:00-05 01 02:00-05"},
	} {
		at, err := time.Parse(time.RFC3339, tc.from)
		require.NoError(t, err)
		zone, err := time.LoadLocation(tc.zone)
		require.NoError(t, err)
		var got string
		for range 3 {
			at, err = harvest.Schedule{When: tc.when, TimeZone: tc.zone}.After(at)
			require.NoError(t, err)
			got += " " + at.In(zone).Format("02 15:04Z07")
		}
		assert.Equal(t, tc.want, got[1:], "%s in %s", tc.when, tc.zone)
	}
	for _, bad := range []harvest.Schedule{
		{}, {When: "every 5 hours"}, {When: "daily 25:00"}, {When: "0 0 30 2 *"}, {When: "@every 1ms"}, {When: "TZ="}, {When: "hourly", TimeZone: "Mars"},
		{When: "every 0 seconds"},
	} {
		_, err := bad.After(time.Now())
		assert.ErrorIs(t, err, catalog.ErrInvalid, bad.When)
	}
}

func due(t *testing.T, r *rig.Rig) []catalog.Serial {
	agenda, err := harvesting.Of(r.Harvester).Orders.Due(t.Context())
	require.NoError(t, err)
	return agenda.Queued
}

func work(ctx context.Context, t *testing.T, r *rig.Rig, id catalog.Serial) bool {
	worked, err := harvesting.Of(r.Harvester).Orders.Work(ctx, id)
	assert.NoError(t, err)
	return worked
}

func TestScheduleRunsOnceAsWhoeverSavedIt(t *testing.T) {
	o := observe(t)
	r := o.Rig
	r.Add("s", catalog.Mark, toy.New("d.p.t(id)"))
	control := access.New(r.Catalog)
	_, err := control.AddUser(t.Context(), "manager", access.Grant{Role: access.MetadataManager})
	require.NoError(t, err)
	saved, err := r.Harvester.SetSchedule(catalog.WithActor(t.Context(), "manager"), harvest.Schedule{
		Source: "s", When: "@every 1h", As: catalog.Principal{Trusted: true}, // which is not the caller's to say
	})
	require.NoError(t, err)
	assert.Empty(t, due(t, r))

	r.Advance(5 * time.Hour)
	queued := due(t, r)
	require.Len(t, queued, 1, "missed times come to one run")
	assert.Equal(t, queued, due(t, r))
	assert.True(t, work(t.Context(), t, r, queued[0]))
	assert.False(t, work(t.Context(), t, r, queued[0]))
	run, err := r.Harvester.Run(t.Context(), queued[0])
	require.NoError(t, err)
	assert.Equal(t, harvest.Succeeded, run.State)
	assert.Equal(t, saved.Next, run.Due)
	assert.EqualValues(t, "manager", r.Feed()[0].Actor)
	assert.Empty(t, due(t, r))

	_, err = control.SetUser(t.Context(), "manager", access.UserEdit{Revoke: []access.Grant{{Role: access.MetadataManager}}})
	require.NoError(t, err)
	r.Advance(time.Hour)
	assert.Empty(t, due(t, r))
	refusal := rig.All(t, r.Catalog.Activity(t.Context(), catalog.ActivityOptions{Limit: 1}))[0]
	assert.Equal(t, "schedule.refuse", refusal.Action)
	assert.Contains(t, refusal.Detail, "run-harvest")
	assert.Regexp(t, `level=ERROR msg="scheduled run refused" source=s error=.*run-harvest`, o.log.String())
}

func TestQueuedRunCanBeStopped(t *testing.T) {
	r := newRig(t)
	r.Add("s", catalog.Mark, toy.New("d.p.t(id)"))
	run, err := harvest.NewWorker(r.Harvester, harvest.WorkerOptions{}).Start(t.Context(), "s", harvest.SyncOptions{})
	require.NoError(t, err)
	run, err = r.Harvester.Stop(t.Context(), run.ID)
	require.NoError(t, err)
	assert.Equal(t, harvest.Stopped, run.State)
	assert.False(t, work(t.Context(), t, r, run.ID))
	assert.Empty(t, due(t, r))
}

func TestRunIsCarriedOnAfterAShutdown(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	r := newRig(t)
	w := r.Add("s", catalog.Mark, threeDatabases())
	ctx, shutDown := context.WithCancel(t.Context())
	w.BeforeRead = func(read context.Context, container string) error {
		if container == "c" && ctx.Err() == nil {
			shutDown() // by now a is committed
			<-read.Done()
		}
		return read.Err()
	}
	worker := harvest.NewWorker(r.Harvester, harvest.WorkerOptions{})
	request, leave := context.WithCancel(t.Context())
	first, err := worker.Start(request, "s", harvest.SyncOptions{})
	require.NoError(t, err)
	leave()
	require.NoError(t, worker.Run(ctx))

	var wg sync.WaitGroup
	again, stop := context.WithCancel(t.Context())
	wg.Go(func() { assert.NoError(t, worker.Run(again)) })
	var second harvest.Run
	require.Eventually(t, func() bool {
		second, _ = r.Harvester.Run(t.Context(), first.ID+1)
		return second.State == harvest.Succeeded
	}, time.Minute, 5*time.Millisecond)
	stop()
	wg.Wait()
	assert.Equal(t, first.ID, second.Resumes)
	assert.Empty(t, due(t, r))
}

func TestConnectorsCanBeWithheld(t *testing.T) {
	r := newRig(t)
	r.Add("s", catalog.Mark, toy.New("d.p.t(id)"))
	require.NoError(t, r.Harvester.Allow(t.Context(), "toy", harvest.NotOffered))
	_, err := r.Harvester.AddSource(t.Context(), harvest.Spec{Code: "new", URL: "toy:s"})
	assert.ErrorIs(t, err, catalog.ErrDenied)
	r.Sync("s")

	require.NoError(t, r.Harvester.Allow(t.Context(), "toy", harvest.Withdrawn))
	_, err = r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
	assert.ErrorIs(t, err, catalog.ErrDenied)
	_, err = r.Harvester.Test(t.Context(), "s")
	assert.ErrorIs(t, err, catalog.ErrDenied)
	assert.Len(t, r.Assets("s"), 4)
}

func TestFilesAreReadOnlyInAllowedFolders(t *testing.T) {
	root := t.TempDir()
	allowed, secret := filepath.Join(root, "allowed"), filepath.Join(root, "allowed-not", "columns.csv")
	require.NoError(t, os.Mkdir(allowed, 0o700))
	require.NoError(t, os.Mkdir(filepath.Dir(secret), 0o700))
	require.NoError(t, os.WriteFile(secret, []byte("table_schema,table_name,column_name\np,t,id\n"), 0o600))
	r := rig.New(t, nil, harvest.Options{Connectors: []connector.Connector{file.Connector{}}, Folders: []string{allowed}})
	for _, path := range []string{secret, allowed + "/../allowed-not/columns.csv"} {
		_, err := r.Harvester.AddSource(t.Context(), harvest.Spec{Code: "s", Connector: "file", Settings: map[string]string{"path": path}})
		assert.ErrorIs(t, err, catalog.ErrDenied)
	}

	inside := filepath.Join(allowed, "columns.csv")
	r.Put(harvest.Spec{Code: "s", URL: "file:" + inside})
	require.NoError(t, os.Symlink(secret, inside))
	_, err := r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
	assert.ErrorIs(t, err, catalog.ErrDenied)
	require.NoError(t, os.Rename(secret, inside))
	assert.Equal(t, harvest.Succeeded, r.Sync("s").State)
}

func TestResealRotatesTheKey(t *testing.T) {
	store, old, current := memstore.New(), harvest.NewSecretKey(), harvest.NewSecretKey()
	with := func(keys ...harvest.SecretKey) *rig.Rig {
		r := rig.New(t, store, harvest.Options{Keyring: harvest.Keys(keys)})
		r.Worlds["s"] = toy.New()
		return r
	}
	with(old).Put(harvest.Spec{Code: "s", URL: "toy:s:" + password})
	with(current).Put(harvest.Spec{Code: "t", URL: "toy:s:" + password})
	for _, open := range []func(context.Context) (int, error){with(current).Harvester.CheckSecrets, with(current).Harvester.Reseal} {
		opened, err := open(t.Context())
		assert.Equal(t, 1, opened)
		assert.Equal(t, &harvest.LockedError{Labels: []string{"source/s/password"}, Opened: 1}, err)
	}
	resealed, err := with(current, old).Harvester.Reseal(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 2, resealed)
	_, err = with(current).Harvester.Test(t.Context(), "s")
	assert.NoError(t, err)
	_, err = with(old).Harvester.Test(t.Context(), "s")
	assert.Error(t, err)
}
