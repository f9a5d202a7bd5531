package stocktake_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage/openlineage"
	"github.com/stocktake/stocktake/server/webhook"
)

// fillState gives a store what lies beside the assets, much of it half done.
func fillState(t *testing.T, r *rig.Rig) {
	ctx := t.Context()
	files := r.Add("files", catalog.Delete, toy.New("d.p.first(a, b)", "d.p.second(c int, d int)", "d.p.doomed(e)"))
	files.NoIDs = true
	r.Sync("files")
	r.Tag("files.d.p.first", "kept")
	files.Rename("d.p.first", "d.p.accepted")
	files.Rename("d.p.second", "d.p.proposed")
	r.Sync("files")
	inbox, err := r.Harvester.Inbox(ctx, "files")
	require.NoError(t, err)
	require.NoError(t, r.Harvester.Accept(ctx, inbox[0].ID, ""))
	files.Create("d.p.staged(f)")
	require.NoError(t, r.Harvester.Analyze(ctx, "files")[0].Err)
	require.NoError(t, r.Catalog.Govern(ctx, []catalog.Kind{catalog.KindTable}))
	_, err = r.Catalog.Delete(ctx, rig.Key("files.d.p.doomed"))
	require.NoError(t, err)

	r.Put(harvest.Spec{Code: "air", URL: "openlineage:"})
	intake := r.Harvester.Intake(openlineage.Options{})
	defer intake.Close()
	// Enough commits for some of the runs to have left the journal for rows of their own.
	for run := range 260 {
		event, err := openlineage.Parse(fmt.Appendf(nil, `{"eventTime":"2026-01-01T00:00:00Z","eventType":"COMPLETE","run":{"runId":"run%d"},
			"job":{"namespace":"n","name":"load"},"inputs":[{"namespace":"s3://bucket","name":"in","facets":{"own":{"x":1}}}]}`, min(run/5, 51)))
		require.NoError(t, err)
		require.NoError(t, intake.Record(ctx, "air", event))
	}

	_, err = r.Catalog.Configure(ctx, func(s *catalog.Settings) { s.GoneDays = 7 })
	require.NoError(t, err)
	_, err = r.Catalog.ExtendModel(ctx, catalog.Model{Relations: []catalog.RelationType{{Name: "archives"}}})
	require.NoError(t, err)
	_, err = webhook.New(r.Harvester, webhook.Options{}).Add(ctx, "https://hooks.example.com/catalogue", webhook.Filter{Breaking: true})
	require.NoError(t, err)

	// A secret is shown once, so the fixture keeps these two where the check can read them.
	key, err := r.Harvester.NewIntakeKey(ctx, "air")
	require.NoError(t, err)
	token, err := access.New(r.Catalog).CreateToken(ctx, "keeper", access.TokenOptions{})
	require.NoError(t, err)
	for asset, secret := range map[string]string{"air": key, "files": token.Secret} {
		_, err = r.Catalog.Annotate(ctx, rig.Key(asset), catalog.Annotation{Description: &secret})
		require.NoError(t, err)
	}
}

func checkState(t *testing.T, r *rig.Rig) {
	ctx := t.Context()
	actor, err := access.New(r.Catalog).Authenticate(ctx, r.Get("files").Description)
	require.NoError(t, err)
	assert.Equal(t, catalog.Actor("keeper"), actor)
	hooks, err := webhook.New(r.Harvester, webhook.Options{}).List(ctx)
	require.NoError(t, err)
	assert.Len(t, hooks, 1)
	settings, err := r.Catalog.Settings(ctx)
	require.NoError(t, err)
	assert.Equal(t, 7, settings.GoneDays)
	model, err := r.Catalog.Model(ctx)
	require.NoError(t, err)
	assert.Len(t, model.Relations, 3)

	intake := r.Harvester.Intake(openlineage.Options{})
	defer intake.Close()
	_, err = intake.Admit(ctx, r.Get("air").Description)
	require.NoError(t, err)
	runs, err := intake.Runs(ctx, openlineage.Query{State: openlineage.Completed})
	require.NoError(t, err)
	assert.Len(t, runs, 52)
	dataset, err := intake.Dataset(ctx, openlineage.Name{Namespace: "s3://bucket", Name: "in"})
	require.NoError(t, err)
	assert.JSONEq(t, `{"x":1}`, string(dataset.Facets["own"]))

	assert.Equal(t, []string{"kept"}, r.Get("files.d.p.accepted").Tags)
	require.NoError(t, r.Harvester.Undo(ctx, "1"))
	assert.Equal(t, catalog.Missing, r.Status("files.d.p.first"))
	require.NoError(t, r.Harvester.Accept(ctx, "2", ""))
	results, err := r.Harvester.SyncStaged(ctx, harvest.SyncOptions{})
	require.NoError(t, err)
	require.NoError(t, results[0].Err)
	assert.Equal(t, catalog.Present, r.Status("files.d.p.staged"))
	deleted, err := r.Catalog.ApproveDeletion(ctx, 1)
	require.NoError(t, err)
	assert.Equal(t, 2, deleted.Deleted)
}
