package catalog_test

import (
	"bytes"
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/stores"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage"
)

func spec(key string, kind catalog.Kind, fields ...string) catalog.AssetSpec {
	s := catalog.AssetSpec{Key: rig.Key(key), Kind: kind}
	for _, name := range fields {
		s.Fields = append(s.Fields, catalog.Field{Name: name})
	}
	return s
}

func put(t *testing.T, r *rig.Rig, specs ...catalog.AssetSpec) catalog.PutCounts {
	t.Helper()
	counts, err := r.Catalog.Put(t.Context(), specs...)
	require.NoError(t, err)
	return counts
}

func withdraw(t *testing.T, r *rig.Rig, key string) catalog.Deletion {
	t.Helper()
	done, err := r.Catalog.Withdraw(t.Context(), rig.Key(key))
	require.NoError(t, err)
	return done
}

func TestPuttingAgainUpdates(t *testing.T) {
	r := rig.New(t, nil, harvest.Options{})
	topic, service := spec("kafka.prod.orders", catalog.KindTopic, "id", "total"), spec("apps.billing", "service")
	topic.Attributes = catalog.Attributes{{Name: "team", Value: "sales"}, {Name: "dsn", Value: "postgres://u:hunter2@db/x"}}
	service.Links = []catalog.LinkSpec{{From: topic.Key}, {From: topic.Key.Child("id")}}
	assert.Equal(t, catalog.PutCounts{Added: 7, Linked: 2}, put(t, r, service, topic))
	assert.Equal(t, catalog.KindFolder, r.Get("kafka.prod").Kind)
	assert.NotContains(t, r.Get("kafka.prod.orders").Attributes.Get("dsn"), "hunter2")
	assert.Contains(t, r.Why("apps.billing").Reason, "put it on")
	assert.Len(t, rig.All(t, r.Catalog.Search(t.Context(), "billing", catalog.SearchOptions{Kind: "service"})), 1)

	feed := len(r.Feed())
	assert.Zero(t, put(t, r, service, topic))
	assert.Len(t, r.Feed(), feed)

	total := r.Tag("kafka.prod.orders.total", "gold")
	update := spec("kafka.prod.orders", catalog.KindTopic, "id", "note")
	update.Attributes = catalog.Attributes{{Name: "dsn"}}
	counts := put(t, r, update)
	assert.Equal(t, []int{1, 1, 1}, []int{counts.Added, counts.Changed, counts.Dropped.Deleted})
	assert.Equal(t, catalog.Attributes{{Name: "team", Value: "sales"}}, r.Get("kafka.prod.orders").Attributes)

	put(t, r, spec("kafka.prod.orders.total", catalog.KindColumn))
	assert.Equal(t, total, r.Get("kafka.prod.orders.total"), "it returns with its id and tag")
	assert.Equal(t, catalog.Present, r.Status("kafka.prod.orders.note"))
}

func TestABadPutWritesNothing(t *testing.T) {
	r, _ := synced(t, "d.p.t(id)")
	linked := spec("a.b", "service")
	linked.Links = []catalog.LinkSpec{{To: rig.Key("no.such")}}
	feed := len(r.Feed())
	for want, bad := range map[string]catalog.AssetSpec{
		"has no key":         {Kind: "service"},
		"is no kind":         spec("a.b", "My Kind"),
		"is given twice":     spec("a.good", "service"),
		"two fields":         spec("a.b", "service", "x", "x"),
		"is a table, not a":  spec("s.d.p.t", "service"),
		"is a field of":      spec("s.d.p.t.id", "service"),
		"takes no column":    spec("s.d.p.c", catalog.KindColumn),
		"system is one name": spec("a.b", catalog.KindSystem),
		"in a link of a.b":   linked,
	} {
		_, err := r.Catalog.Put(t.Context(), spec("a.good", "service"), bad)
		require.ErrorContains(t, err, want)
	}
	assert.Len(t, r.Feed(), feed)
}

func TestASourceSharesWhatWasPutAndNeverJudgesIt(t *testing.T) {
	after := map[catalog.Policy]catalog.Status{
		catalog.Report: catalog.Present, catalog.Mark: catalog.Missing, catalog.Delete: catalog.Deleted,
	}
	for policy, want := range after {
		t.Run(string(policy), func(t *testing.T) {
			r := rig.New(t, nil, harvest.Options{})
			put(t, r, spec("s.d.p.shared", catalog.KindTable, "id", "mine"), spec("s.d.p.own", catalog.KindTopic))
			id := r.Get("s.d.p.shared").ID
			w := r.Add("s", policy, toy.New("d.p.shared(id int, a, b, c)", "d.p.other(x)"))
			r.Sync("s")
			assert.Equal(t, id, r.Get("s.d.p.shared").ID)
			assert.Equal(t, []string{"s"}, r.Get("s.d.p.shared.id").Sources)

			w.Drop("d.p.shared")
			r.Sync("s")
			r.Sync("s")
			_, err := r.Catalog.ClearGone(t.Context(), catalog.ClearOptions{Days: new(0), Under: rig.Key("s.d.p.own"), Apply: true})
			require.NoError(t, err)
			for _, key := range []string{"s.d.p.shared", "s.d.p.shared.id", "s.d.p.shared.mine", "s.d.p.own"} {
				assert.Equal(t, catalog.Present, r.Status(key), key)
				assert.Zero(t, r.Get(key).MissingSince, key)
			}
			assert.Equal(t, want, r.Status("s.d.p.shared.a"), "what only the source showed")

			assert.Equal(t, 1, withdraw(t, r, "s.d.p.shared").Deleted)
			r.Sync("s")
			assert.Equal(t, want, r.Status("s.d.p.shared"))

			_, err = r.Harvester.RemoveSource(t.Context(), "s", policy)
			require.NoError(t, err)
			assert.Equal(t, catalog.Present, r.Status("s.d.p.own"))
		})
	}
}

func TestWhatWasPutFollowsARename(t *testing.T) {
	r, w := synced(t, "d.p.t(a, b, c)")
	own := spec("s.d.p.t", catalog.KindTable, "a", "mine")
	put(t, r, own)
	w.Rename("d.p.t", "d.p.u")
	w.Rename("d.p", "d.q")
	r.Sync("s")
	assert.Zero(t, put(t, r, own), "the old key still means it")
	assert.Len(t, r.Get("s.d.q.u.mine").PutBy, 1)

	_, err := r.Catalog.Put(t.Context(), spec("s.d.p.x", "service"), spec("s.d.q.x", "service"))
	require.ErrorIs(t, err, catalog.ErrInvalid)
	_, err = r.Catalog.Put(catalog.WithActor(t.Context(), "other"), spec("s.d.q.t", "service"))
	require.NoError(t, err)
	assert.NotEqual(t, r.Get("s.d.q.u").ID, r.Get("s.d.q.t").ID, "to others the old name is free")
}

func TestASyncNeverDisplacesOrProposesWhatWasOnlyPut(t *testing.T) {
	for _, noIDs := range []bool{false, true} {
		r := rig.New(t, nil, harvest.Options{})
		w := toy.New("d.p.old(a, b, c)", "d.p.gone(k, l, m)")
		w.NoIDs = noIDs
		r.Add("s", catalog.Mark, w)
		r.Sync("s")
		r.Tag("s.d.p.old", "gold")
		r.Tag("s.d.p.gone", "gold")
		put(t, r, spec("s.d.p.target", catalog.KindTopic, "z"), spec("s.d.p.twin", catalog.KindTable, "k", "l", "m"))
		target := r.Tag("s.d.p.target", "mine")
		w.Rename("d.p.old", "d.p.target")
		w.Drop("d.p.gone")
		r.Sync("s")
		assert.Equal(t, target.ID, r.Get("s.d.p.target").ID)

		items, err := r.Harvester.Inbox(t.Context(), "s")
		require.NoError(t, err)
		require.Len(t, items, 1, "only the table that the source renamed onto it")
		require.NoError(t, r.Harvester.Accept(t.Context(), items[0].ID, ""))
		joined := r.Get("s.d.p.target")
		assert.Equal(t, []string{"gold", "mine"}, joined.Tags)
		assert.Equal(t, target.PutBy, joined.PutBy)
		assert.Equal(t, catalog.Present, r.Status("s.d.p.target.z"))
	}
}

func TestMovingWhatWasPutLeavesNothingBehind(t *testing.T) {
	r, _ := synced(t, "d.p.t(a)")
	own := spec("plans.t", catalog.KindTable, "a", "mine")
	put(t, r, own)
	_, err := r.Harvester.Move(t.Context(), own.Key, rig.Key("s.d.p.t"), harvest.MoveOptions{})
	require.NoError(t, err)
	assert.Zero(t, put(t, r, own))
	assert.Equal(t, "s.d.p.t", r.Get("plans.t").Key.String())
}

func TestWithdrawingDeletingAndRestoring(t *testing.T) {
	r := rig.New(t, nil, harvest.Options{})
	ctx, other := t.Context(), catalog.WithActor(t.Context(), "other")
	topic := spec("k.prod.orders", catalog.KindTopic, "id")
	put(t, r, topic)
	tagged := r.Tag("k.prod.orders", "gold")
	_, err := r.Catalog.Withdraw(other, topic.Key)
	require.ErrorIs(t, err, catalog.ErrNotFound)

	assert.Equal(t, 4, withdraw(t, r, "k.prod.orders").Deleted, "with what was made to hold it")
	restored, err := r.Catalog.Restore(ctx, topic.Key)
	require.NoError(t, err)
	assert.Equal(t, tagged, restored)

	_, err = r.Catalog.Put(other, topic)
	require.NoError(t, err)
	assert.Zero(t, withdraw(t, r, "k").Deleted)
	assert.Equal(t, []catalog.Actor{"other"}, r.Get("k.prod.orders.id").PutBy)

	_, err = r.Catalog.Delete(ctx, rig.Key("k"))
	require.NoError(t, err)
	put(t, r, topic)
	assert.Equal(t, tagged, r.Get("k.prod.orders"))

	var export bytes.Buffer
	_, err = r.Catalog.Export(ctx, &export)
	require.NoError(t, err)
	twin := catalog.New(memstore.New(), catalog.Options{})
	_, err = twin.Import(ctx, &export)
	require.NoError(t, err)
	imported, err := twin.Get(ctx, topic.Key)
	require.NoError(t, err)
	assert.Equal(t, tagged, imported)

	withdraw(t, r, "k")
	put(t, r, spec("k.prod.orders", "service"))
	assert.Empty(t, r.Get("k.prod.orders").Tags, "another kind inherits nothing")
}

func TestPuttingFillsAPlaceholder(t *testing.T) {
	for key, from := range map[string]catalog.Name{
		"s.d.p.events":  {Path: toy.Place("d.p.events")},
		"broker.events": {Connection: catalog.Connection{Alias: "broker"}, Path: []string{"events"}},
		"k.prod.events": {Key: rig.Key("k.prod.events")},
	} {
		r, w := synced(t, "d.p.t(id)")
		w.Thing("d.p.t").References = []catalog.Reference{
			{From: from, Relation: catalog.Flows, Columns: []catalog.ColumnPair{{From: "id", To: "id"}}},
		}
		r.Sync("s")
		placeholder, links := r.Tag(key, "gold"), r.Links("s.d.p.t")
		require.Equal(t, catalog.Referenced, placeholder.Status)
		put(t, r, spec(key, catalog.KindTopic, "id"))
		filled := r.Get(key)
		assert.Equal(t, []any{placeholder.ID, catalog.Present, placeholder.Tags}, []any{filled.ID, filled.Status, filled.Tags})
		got := rig.All(t, r.Catalog.Links(t.Context(), rig.Key("s.d.p.t"), catalog.LinkOptions{}))
		require.Len(t, got, len(links), key)
		assert.Equal(t, filled.ID, got[0].FromID, key)

		withdraw(t, r, key)
		assert.Equal(t, catalog.Referenced, r.Status(key), "the link still names it")
	}
}

func TestPuttingNeedsTheRightToCurate(t *testing.T) {
	c := catalog.New(memstore.New(), catalog.Options{Authorizer: branchRights{}})
	ctx := catalog.WithActor(t.Context(), "team")
	_, err := c.Put(ctx, spec("apps.theirs.x", "service"))
	require.ErrorIs(t, err, catalog.ErrDenied)
	_, err = c.Put(ctx, spec("apps.team.x", "service"))
	require.NoError(t, err)
	done, err := c.Withdraw(ctx, rig.Key("apps.team.x"))
	require.NoError(t, err)
	assert.Equal(t, catalog.Deletion{Deleted: 3}, done, "one's own needs no right to delete")
}

// branchRights lets everybody curate apps.team.
type branchRights struct{}

func (branchRights) Rights(context.Context, catalog.Reader, catalog.Actor) (catalog.Rights, error) {
	return catalog.Rights{catalog.Curate: {rig.Key("apps.team")}}, nil
}

func BenchmarkPut(b *testing.B) {
	specs := make([]catalog.AssetSpec, 100_000)
	for i := range specs {
		specs[i] = spec(fmt.Sprintf("apps.team%d.endpoint%d", i%100, i), "endpoint")
		specs[i].Attributes = catalog.Attributes{{Name: "method", Value: "GET"}}
		if i > 0 {
			specs[i].Links = []catalog.LinkSpec{{From: specs[i/2].Key}}
		}
	}
	var c *catalog.Catalog
	putAll := func(b *testing.B) {
		_, err := c.Put(b.Context(), specs...)
		require.NoError(b, err)
	}
	open := func() {
		store := stores.SQLite(b)
		c = catalog.New(store, catalog.Options{Resolver: lineage.Resolver{}})
	}
	b.Run("new", func(b *testing.B) {
		for b.Loop() {
			open()
			putAll(b)
		}
	})
	b.Run("again", func(b *testing.B) {
		open()
		putAll(b)
		for b.Loop() {
			putAll(b)
		}
	})
}
