package harvest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func TestAPatternThatMatchesNothingIsAWarningInSyncAndPreview(t *testing.T) {
	for _, c := range []struct{ include, exclude, want string }{
		{include: "d.p.ordrs", want: "include pattern 'd.p.ordrs' matches nothing: did you mean 'd.p.orders'?"},
		{include: "s.d.p.orders", want: "(patterns start below the system, at d): did you mean 'd.p.orders'?"},
		{include: "d.p.carts d.p.invoices", want: "'d.p.invoices' matches nothing (d.p holds carts, orders)"},
		{include: "d.p.orders.totl", want: "did you mean 'd.p.orders.total'?"},
		{exclude: "s.d.p.carts", want: "exclude pattern 's.d.p.carts' matches nothing: did you mean 'd.p.carts'?"},
		{include: "d.p.orders.total **.carts"},
		{exclude: "**.tmp_* d.p.carts **.total"},
	} {
		r := rig.New(t, nil, harvest.Options{})
		r.Add("s", catalog.Mark, toy.New("d.p.orders(id, total)", "d.p.carts(id)"))
		r.Put(harvest.Spec{Code: "s", Include: strings.Fields(c.include), Exclude: strings.Fields(c.exclude)})
		preview, err := r.Harvester.Preview(t.Context(), "s", harvest.PreviewOptions{})
		require.NoError(t, err)
		for _, run := range []harvest.Run{preview.Run, r.Sync("s"), r.Sync("s")} {
			if c.want == "" {
				assert.Zero(t, run.Warnings, run.Notes)
				continue
			}
			assert.Equal(t, 1, run.Warnings, c)
			assert.Contains(t, strings.Join(run.Notes, "\n"), c.want, "run %s", run.ID)
		}
	}
}

func TestARunThatReadOnlyAPartDoubtsNoPattern(t *testing.T) {
	r := rig.New(t, nil, harvest.Options{})
	w := r.Add("s", catalog.Mark, threeDatabases())
	r.Put(harvest.Spec{Code: "s", Include: []string{"a.p.t", "c.p.t"}})
	preview, err := r.Harvester.Preview(t.Context(), "s", harvest.PreviewOptions{Passes: 1})
	require.NoError(t, err)
	assert.Zero(t, preview.Run.Warnings)
	assert.Zero(t, r.SyncWith("s", harvest.SyncOptions{Only: toy.Place("a.p.t")}).Warnings)
	w.Thing("c").Refused = true
	assert.NotContains(t, strings.Join(r.Sync("s").Notes, "\n"), "matches nothing")
}
