package federation_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/record"
	"github.com/stocktake/stocktake/internal/testkit/rig"
)

func (b *bank) decisions(q federation.DecisionQuery) []record.Decision {
	return rig.All(b.t, b.hub.Decisions(b.ctx, q))
}

func TestUndoingOnePairOfASplitUndoesItWhole(t *testing.T) {
	b := newBank(t, nil, federation.Options{})
	b.addEvents("a", "b", "c")
	for _, at := range []string{"a:1", "b:1", "c:1"} {
		b.put(at, robin+", number=C1")
	}
	alone := must(b.hub.Split(b.ctx, b.link("c:1")))
	require.Len(t, b.decisions(federation.DecisionQuery{Entity: alone.ID}), 2)
	require.NoError(t, b.hub.Undo(b.ctx, b.link("a:1"), b.link("c:1")))
	assert.Len(t, b.record("c:1").Links, 3)
	assert.Empty(t, b.decisions(federation.DecisionQuery{}))
	assert.ErrorIs(t, b.hub.Undo(b.ctx, b.link("a:1"), b.link("c:1")), catalog.ErrNotFound)
}

func TestUndoingARejectionAsksAgainUnlessItWasOverturned(t *testing.T) {
	b := newBank(t, nil, federation.Options{})
	b.addEvents("a")
	b.put("a:1", robin+", number=C1")
	b.put("a:2", robin+", number=K92837")
	first, second := b.link("a:1"), b.link("a:2")
	require.NoError(t, b.hub.Reject(b.ctx, first, second))
	require.Empty(t, b.reviews())
	rejection := b.decisions(federation.DecisionQuery{})[0]
	require.NoError(t, b.hub.Undo(b.ctx, second, first, rejection.Version()))
	assert.Len(t, b.reviews(), 1)

	must(b.hub.Merge(b.ctx, first, second))
	assert.ErrorIs(t, b.hub.Undo(b.ctx, first, second, rejection.Version()), catalog.ErrConflict)
	assert.Len(t, b.record("a:1").Links, 2)
}

func TestUndoingAMergeDropsWhatWaitedToPassAlongIt(t *testing.T) {
	for name, other := range map[string]string{"still linked by a score": robin, "parted": "name=Thorne"} {
		b := newBank(t, nil, federation.Options{})
		b.addEvents("a", "b")
		b.put("a:1", robin)
		b.put("b:1", other)
		must(b.hub.Merge(b.ctx, b.link("a:1"), b.link("b:1")))
		b.allowAll(record.Update)
		b.put("a:1", "city=York")
		require.Equal(t, 1, b.adaptor("b").Waiting, name)
		require.NoError(t, b.hub.Undo(b.ctx, b.link("a:1"), b.link("b:1")), name)
		assert.Empty(t, b.collect("b"), name)
		assert.Equal(t, other == robin, b.record("a:1").ID == b.record("b:1").ID, name)
	}
}

func TestDecisionsArePagedPastRowsThatHaveGone(t *testing.T) {
	b := newBank(t, nil, federation.Options{})
	b.addEvents("a", "b")
	for i := range 6 {
		first, second := fmt.Sprint("a:", i), fmt.Sprint("b:", i)
		b.put(first, "city=York")
		b.put(second, "city=York")
		must(b.hub.Merge(b.ctx, b.link(first), b.link(second)))
	}
	b.put("b:0", "")
	b.put("a:3", "")
	var paged []record.Decision
	for q := (federation.DecisionQuery{Limit: 1}); len(b.decisions(q)) > 0; q.After = paged[len(paged)-1].ID {
		paged = append(paged, b.decisions(q)...)
	}
	assert.Len(t, paged, 4)
	assert.Equal(t, b.decisions(federation.DecisionQuery{}), paged)
	assert.Len(t, b.decisions(federation.DecisionQuery{Entity: b.record("a:1").ID}), 1)
}
