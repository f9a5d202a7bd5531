package openlineage_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/lineage/openlineage"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomEvent draws on so few names and times that events contradict each other and tie.
func randomEvent(r *rand.Rand) object {
	name := func() string { return pick(r, "s.a", "s.b", "s.c", "file /x", "file /y", "hive://m s.d") }
	dataset := func() object {
		return named(name(), pick(r, nil, nil, nil,
			[]any{"symlinks", symlink(name())}, []any{"schema", schema(pick(r, "x", "y"))},
			[]any{"documentation", pick(r, object{"description": "one"}, object{"description": "two"}, object{"_deleted": true})},
			[]any{"columnLineage", columns(name(), "x", pick(r, "x", "y"))},
			[]any{"lifecycleStateChange", object{"lifecycleStateChange": pick(r, "DROP", "CREATE")}})...)
	}
	job := pick(r, "j", "k")
	e := event(pick(r, "START", "RUNNING", "COMPLETE", "COMPLETE", "FAIL", "ABORT", "OTHER"), job, pick(r, job+"1", job+"2", job+"3", job+"4", ""), r.IntN(8))
	for range r.IntN(4) {
		pick(r, in(dataset()), in(dataset(), dataset()), out(dataset()), sql("select x as z from "+pick(r, "a", "d")),
			facet("job", "documentation", object{"description": pick(r, "one", "two")}))(e)
	}
	return pick(r, e, e, e, e, datasetEvent(r.IntN(8), dataset()))
}

// outcome is all that a reader can tell, but for ids, history and placeholders that nothing links.
func (e estate) outcome() string {
	ctx := e.T.Context()
	all := []any{e.edges(), rig.All(e.T, e.Jobs(ctx, ""))}
	for _, link := range rig.All(e.T, e.Catalog.Links(ctx, nil, catalog.LinkOptions{})) {
		for _, key := range []catalog.Key{link.From, link.To} {
			asset := e.Get(key.String())
			all = append(all, fmt.Sprint(key, asset.Kind, asset.Attributes))
		}
	}
	slices.SortFunc(all[2:], func(a, b any) int { return slices.Compare([]byte(a.(string)), []byte(b.(string))) })
	runs, err := e.Runs(ctx, openlineage.Query{})
	require.NoError(e.T, err)
	window, err := e.Intake.Links(ctx, openlineage.Query{})
	require.NoError(e.T, err)
	text, err := json.MarshalIndent(append(all, runs, arrows(window)), "", " ")
	require.NoError(e.T, err)
	return string(text)
}

func TestNeitherOrderNorReplayNorGroupingMatters(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		first, second := newEstate(t, nil), newEstate(t, nil)
		var events []*openlineage.Event
		for range 2 + r.IntN(14) {
			sent := randomEvent(r)
			first.send(sent)
			events = append(events, slices.Repeat([]*openlineage.Event{second.parse(sent)}, 1+r.IntN(2))...)
		}
		r.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
		for group := range slices.Chunk(events, 1+r.IntN(4)) {
			require.NoError(t, second.Record(t.Context(), "ol", group...))
		}
		require.Equal(t, first.outcome(), second.outcome(), "seed %d", seed)
	}
}

// FuzzEvent checks that whatever is read can be stored and read back, and that the rest is refused as invalid.
func FuzzEvent(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 20 {
		data, err := json.Marshal(randomEvent(r))
		require.NoError(f, err)
		f.Add(data)
	}
	f.Add([]byte(`{"eventTime":"2026-01-01T00:00Z","job":{"namespace":"a://u:p@h","name":"j","facets":{"f":{"token":"t","uri":"x://\u0040"}}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		parsed, err := openlineage.Parse(data)
		if err != nil {
			require.ErrorIs(t, err, catalog.ErrInvalid)
			return
		}
		e := newEstate(t, nil)
		require.NoError(t, e.Record(t.Context(), "ol", parsed))
		once := e.outcome()
		require.NoError(t, e.Record(t.Context(), "ol", parsed))
		require.Equal(t, once, e.outcome())
	})
}
