package harvest_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/reconcile"
	"github.com/stocktake/stocktake/scope"
)

func TestJudgeAndDiffAloneSayWhatASyncDoes(t *testing.T) {
	seedRapid(t)
	rapid.Check(t, func(t *rapid.T) {
		h := &history{Rig: newRig(t), renamed: map[*toy.Thing]bool{}}
		policy := rapid.SampledFrom([]catalog.Policy{catalog.Delete, catalog.Mark, catalog.Report}).Draw(t, "policy")
		h.world = h.Add("s", policy, toy.New(append(manyTables("a.x", 11), "a.y.dim_1(k1, v)", "a.y.tmp_2(k2, v)", "b.x.dim_3(k3, v)")...))
		h.world.NoIDs = rapid.Bool().Draw(t, "no ids")
		capture := func() *catalog.Snapshot {
			snapshot, err := connector.Capture(t.Context(), h.Worlds, connector.Config{Settings: map[string]string{"world": "s"}}, scope.Filter{})
			require.NoError(t, err)
			return snapshot
		}
		h.Sync("s")
		before, ids := capture(), map[string]catalog.ID{}
		for _, asset := range h.Assets("s") {
			ids[asset.Key.String()] = asset.ID
		}
		changes := []func(*rapid.T){
			h.create, h.drop, h.drop, h.rename, h.move, h.column, h.narrow, h.excludeSome, h.deny, h.fail,
			func(*rapid.T) { h.world.Origin.Login = "other" },
		}
		for range rapid.IntRange(1, 4).Draw(t, "changes") {
			changes[rapid.IntRange(0, len(changes)-1).Draw(t, "change")](t)
		}
		after, acceptLoss := capture(), rapid.Bool().Draw(t, "accept loss")

		diff, err := harvest.Diff(t.Context(), "s", before, after)
		require.NoError(t, err)
		brief := func(lines []catalog.Line) (texts []string) {
			for _, line := range lines {
				texts = append(texts, fmt.Sprint(line.Op, line.Key, line.Field, line.Old, line.New, line.Beneath, line.Breaking))
			}
			return texts
		}
		require.ElementsMatch(t, brief(rig.All(t, diff.Lines(t.Context()))), brief(reconcile.Diff("s", before, after)))

		filter, err := scope.NewFilter(h.include, h.exclude)
		require.NoError(t, err)
		verdicts, err := reconcile.Judge("s", before, after, reconcile.Options{Filter: filter, Policy: policy, AcceptLoss: acceptLoss})
		require.NoError(t, err)
		h.Put(harvest.Spec{Code: "s", Include: append([]string{}, h.include...), Exclude: append([]string{}, h.exclude...)})
		h.SyncWith("s", harvest.SyncOptions{AcceptLoss: acceptLoss})
		require.Len(t, verdicts, len(ids))
		for _, v := range verdicts {
			asset, err := h.Catalog.GetByID(t.Context(), ids[v.Key.String()])
			require.NoError(t, err)
			fates := map[string][]reconcile.Fate{
				"present": {reconcile.Seen, reconcile.NotJudged}, "absent": {reconcile.Reported},
				"missing": {reconcile.Marked}, "deleted": {reconcile.Deleted},
			}[asset.Status.Shown(asset.MissingSince)]
			require.True(t, slices.Contains(fates, v.Fate), "%+v, but a sync leaves it %s", v, asset.Status)
			require.Equal(t, asset.Held, v.Holds, "%+v", v)
		}
	})
}
