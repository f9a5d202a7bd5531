package harvest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/openlineage"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func entriesUnder(t *testing.T, r *rig.Rig, prefix string) (keys []string) {
	require.NoError(t, (*engine.Core)(r.Catalog).View(t.Context(), func(v *engine.View) error {
		entries, err := v.Entries(t.Context(), catalog.EntryQuery{Prefix: prefix, KeysOnly: true})
		for _, entry := range entries {
			keys = append(keys, entry.Key)
		}
		return err
	}))
	return keys
}

func TestASourceAddedAgainDoesNotInheritWhatToPush(t *testing.T) {
	r := newPushRig(t)
	r.retag("sf.D.S.T", "pii")
	r.push(harvest.PushOptions{})
	require.NotEmpty(t, entriesUnder(t, r.Rig, "pushed-tags/"))

	_, err := r.Harvester.RemoveSource(t.Context(), "sf", "")
	require.NoError(t, err)
	assert.Empty(t, entriesUnder(t, r.Rig, "pushed-tags/"))

	r.Put(harvest.Spec{Code: "sf", URL: r.account.URL()})
	_, err = r.Harvester.PreviewPush(t.Context(), "sf", harvest.PushOptions{})
	assert.ErrorContains(t, err, "has no tag map")
}

func TestRemovingASourceRemovesItsIntakeKeyAlone(t *testing.T) {
	r := rig.New(t, nil, harvest.Options{Connectors: []connector.Connector{openlineage.Connector{}}})
	for _, code := range []string{"air", "airflow"} {
		r.Put(harvest.Spec{Code: code, URL: "openlineage:"})
		_, err := r.Harvester.NewIntakeKey(t.Context(), code)
		require.NoError(t, err)
	}
	_, err := r.Harvester.RemoveSource(t.Context(), "air", "")
	require.NoError(t, err)
	assert.Equal(t, []string{"intake-keys/airflow"}, entriesUnder(t, r, "intake-keys/"))
}

func TestWhyRemembersTheLastSightingOfARemovedSource(t *testing.T) {
	r := newRig(t)
	r.Add("s", catalog.Report, toy.New("d.p.t(id)"))
	r.Sync("s")
	last := r.Sync("s")
	_, err := r.Harvester.RemoveSource(t.Context(), "s", "")
	require.NoError(t, err)
	why, err := r.Harvester.Why(t.Context(), rig.Key("s.d.p.t"))
	require.NoError(t, err)
	assert.Equal(t, last.ID, why.LastSeen.Run)
}
