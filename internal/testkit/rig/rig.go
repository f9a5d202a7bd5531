package rig

import (
	"context"
	"fmt"
	"iter"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/stream"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage"
)

// T is the part of a test that a rig needs, which a property test has too.
type T interface {
	require.TestingT
	Helper()
	Context() context.Context
}

// A Rig fails its test on any error.
type Rig struct {
	T         T
	Store     catalog.Store
	Catalog   *catalog.Catalog
	Harvester *harvest.Harvester
	Graph     *lineage.Graph
	Worlds    toy.Connector

	skew atomic.Int64
}

// New returns a rig over store, or a new memstore if that is nil, with the toy connector
// besides those in options.
func New(t T, store catalog.Store, options harvest.Options) *Rig {
	if store == nil {
		store = memstore.New()
	}
	r := &Rig{T: t, Store: store, Worlds: toy.Connector{}}
	r.Catalog = catalog.New(store, catalog.Options{
		Actor: "tester", Resolver: lineage.Resolver{}, Authorizer: access.Authorizer{},
		Now: func() time.Time { return time.Now().Add(time.Duration(r.skew.Load())) },
	})
	options.Connectors = append([]connector.Connector{r.Worlds}, options.Connectors...)
	r.Harvester, r.Graph = harvest.New(r.Catalog, options), lineage.New(r.Catalog)
	return r
}

// Advance moves the clock on.
func (r *Rig) Advance(d time.Duration) { r.skew.Add(int64(d)) }

// Put adds or changes a source.
func (r *Rig) Put(spec harvest.Spec) {
	r.T.Helper()
	_, err := r.Harvester.PutSource(r.T.Context(), spec)
	require.NoError(r.T, err)
}

// Add makes a world the source with the given code.
func (r *Rig) Add(code string, policy catalog.Policy, world *toy.World) *toy.World {
	r.T.Helper()
	r.Worlds[code] = world
	r.Put(harvest.Spec{Code: code, URL: "toy:" + code, OnMissing: policy})
	return world
}

// Sync syncs a source, after checking that its preview gives the very lines that it then has.
func (r *Rig) Sync(code string) harvest.Run {
	r.T.Helper()
	return r.SyncWith(code, harvest.SyncOptions{})
}

// SyncWith is Sync with options.
func (r *Rig) SyncWith(code string, options harvest.SyncOptions) harvest.Run {
	r.T.Helper()
	ctx := r.T.Context()
	preview, err := r.Harvester.Preview(ctx, code, harvest.PreviewOptions{
		AcceptLoss: options.AcceptLoss, Only: options.Only,
	})
	require.NoError(r.T, err)
	previewed := All(r.T, preview.Lines(ctx))
	for i := range previewed {
		previewed[i].Impact = nil
	}
	run, err := r.Harvester.Sync(ctx, code, options)
	require.NoError(r.T, err)
	require.Equal(r.T, previewed, r.RawLines(run), "the preview differs from the sync")
	require.Equal(r.T, preview.Run.Counts, run.Counts)
	return run
}

// All gathers what an iterator yields.
func All[V any](t T, seq iter.Seq2[V, error]) []V {
	t.Helper()
	values, err := stream.Collect(seq)
	require.NoError(t, err)
	return values
}

// Key parses a key.
func Key(text string) catalog.Key { return catalog.Key(toy.Place(text)) }

// RawLines returns the lines of a run.
func (r *Rig) RawLines(run harvest.Run) []catalog.Line {
	r.T.Helper()
	return All(r.T, r.Harvester.Lines(r.T.Context(), run.ID, harvest.LineOptions{}))
}

// Lines returns the lines of a run, each as "op key" and, for a link, its other end.
func (r *Rig) Lines(run harvest.Run) []string {
	r.T.Helper()
	texts := []string{}
	for _, line := range r.RawLines(run) {
		text := fmt.Sprintf("%s %s", line.Op, line.Key)
		switch line.Op {
		case catalog.OpLink, catalog.OpUnlink:
			text += " > " + line.Old + line.New
		case catalog.OpChange:
			text += " " + line.Field
		}
		texts = append(texts, text)
	}
	return texts
}

// Get returns the live asset at key.
func (r *Rig) Get(key string) catalog.Asset {
	r.T.Helper()
	asset, err := r.Catalog.Get(r.T.Context(), Key(key))
	require.NoError(r.T, err)
	return asset
}

// Why explains the asset at key, deleted or not.
func (r *Rig) Why(key string) harvest.Explanation {
	r.T.Helper()
	why, err := r.Harvester.Why(r.T.Context(), Key(key))
	require.NoError(r.T, err)
	return why
}

// Status returns the status of the asset at key, deleted or not.
func (r *Rig) Status(key string) catalog.Status {
	r.T.Helper()
	return r.Why(key).Status
}

// Tag adds a tag, and returns the asset.
func (r *Rig) Tag(key, tag string) catalog.Asset {
	r.T.Helper()
	asset, err := r.Catalog.Annotate(r.T.Context(), Key(key),
		catalog.Annotation{Tags: catalog.ListEdit{Add: []string{tag}}})
	require.NoError(r.T, err)
	return asset
}

// Assets returns every asset under key that is not deleted.
func (r *Rig) Assets(key string) []catalog.Asset {
	r.T.Helper()
	return All(r.T, r.Catalog.List(r.T.Context(), Key(key), catalog.ListOptions{Recursive: true}))
}

// Links returns the links at or under key, each as "from > to how".
func (r *Rig) Links(key string) []string {
	r.T.Helper()
	texts := []string{}
	for _, link := range All(r.T, r.Catalog.Links(r.T.Context(), Key(key), catalog.LinkOptions{})) {
		texts = append(texts, fmt.Sprintf("%s > %s %s", link.From, link.To, link.How))
	}
	return texts
}

// Reached returns the keys that a walk from key comes to.
func (r *Rig) Reached(key string, options lineage.WalkOptions) (keys []string) {
	r.T.Helper()
	trace, err := r.Graph.Walk(r.T.Context(), Key(key), options)
	require.NoError(r.T, err)
	for _, stop := range trace.Stops[1:] {
		keys = append(keys, stop.Key.String())
	}
	return keys
}

// Feed returns the whole change feed.
func (r *Rig) Feed() []catalog.Change {
	r.T.Helper()
	return All(r.T, r.Catalog.Changes(r.T.Context(), catalog.ChangeOptions{}))
}
