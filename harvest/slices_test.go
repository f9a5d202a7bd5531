package harvest_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/stores"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

// A gatedStore lets a test act just before each update, when the writer has done all that it does
// without the turn.
type gatedStore struct {
	catalog.Store
	mu    sync.Mutex
	turns int
	gate  func(turn int) error
}

// before sets what is called with the number of each update from now on, and may refuse it.
func (s *gatedStore) before(gate func(turn int) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turns, s.gate = 0, gate
}

func (s *gatedStore) pass() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turns++
	if s.gate == nil {
		return nil
	}
	return s.gate(s.turns)
}

func (s *gatedStore) Update(ctx context.Context, fn func(catalog.Writer) error) error {
	if err := s.pass(); err != nil {
		return err
	}
	return s.Store.Update(ctx, fn)
}

// cancelAt is a gate that stops a run just before one of its turns to write.
func cancelAt(stopAt int, cancel context.CancelFunc) func(turn int) error {
	return func(turn int) error {
		if turn == stopAt {
			cancel()
		}
		return nil
	}
}

// A race is a harvester that commits each table on its own, and others on the same store.
type race struct {
	*rig.Rig
	*gatedStore
	others *rig.Rig
}

func newRace(t rig.T, store catalog.Store) race {
	gated := &gatedStore{Store: store}
	x := race{Rig: rig.New(t, gated, harvest.Options{}), gatedStore: gated, others: rig.New(t, store, harvest.Options{})}
	x.Harvester.SliceAt(1)
	return x
}

func (x race) sync(ctx context.Context, gate func(turn int) error) (harvest.Run, error) {
	x.before(gate)
	defer x.before(nil)
	return x.Harvester.Sync(ctx, "s", harvest.SyncOptions{})
}

func sixTables() *toy.World {
	w := toy.New()
	for i := range 6 {
		w.Create(fmt.Sprintf("d.p.t%d(id, a%[1]d, b%[1]d)", i)).References = []catalog.Reference{
			{From: catalog.Name{Path: []string{"d", "p", fmt.Sprint("t", (i+1)%6)}}, Relation: catalog.Flows},
		}
	}
	return w
}

// release drops, exchanges, alters and adds tables of sixTables.
func release(w *toy.World) {
	w.Drop("d.p.t0")
	w.Rename("d.p.t1", "d.p.spare")
	w.Rename("d.p.t2", "d.p.t1")
	w.Rename("d.p.spare", "d.p.t2")
	w.Thing("d.p.t3").AddColumn("extra")
	w.Thing("d.p.t4").AddColumn("extra")
	for i := range 3 {
		w.Create(fmt.Sprintf("d.q.n%d(id, c%[1]d, d%[1]d)", i))
	}
}

func requireGaplessFeed(t require.TestingT, r *rig.Rig) {
	feed := r.Feed()
	for i, change := range feed {
		require.EqualValues(t, i+1, change.Cursor)
	}
	require.True(t, slices.IsSortedFunc(feed, func(a, b catalog.Change) int { return a.At.Compare(b.At) }))
}

func TestOthersWriteBetweenTheSlicesOfAPass(t *testing.T) {
	stores.OnBoth(t, func(t *testing.T, store catalog.Store) {
		x := newRace(t, store)
		w := x.Add("s", catalog.Mark, sixTables())
		tagged, sizes := map[catalog.ID][]string{}, map[int]bool{}
		tagAll := func(int) error {
			assets := x.others.Assets("")
			sizes[len(assets)] = true
			for _, asset := range assets {
				if asset.Kind != catalog.KindColumn || asset.Key[len(asset.Key)-1] == "id" {
					tag := fmt.Sprint("tag", len(tagged[asset.ID]))
					x.others.Tag(asset.Key.String(), tag)
					tagged[asset.ID] = append(tagged[asset.ID], tag)
				}
			}
			return nil
		}
		run, err := x.sync(t.Context(), tagAll)
		require.NoError(t, err)
		assert.Greater(t, len(sizes), 6, "others got in after each table")
		passes, err := x.Harvester.Passes(t.Context(), run.ID)
		require.NoError(t, err)
		assert.Len(t, passes, 3, "one to catalogue, one to close and one to link")
		assert.Equal(t, len(x.Assets("")), passes[0].Lines)

		release(w)
		preview, err := x.Harvester.Preview(t.Context(), "s", harvest.PreviewOptions{})
		require.NoError(t, err)
		run, err = x.sync(t.Context(), tagAll)
		require.NoError(t, err)
		assert.Equal(t, preview.Run.Counts, run.Counts)
		assert.Equal(t, rig.All(t, preview.Lines(t.Context()))[0].Key, x.RawLines(run)[0].Key)
		for _, asset := range x.Assets("") {
			assert.ElementsMatch(t, tagged[asset.ID], asset.Tags, asset.Key)
		}
		requireGaplessFeed(t, x.Rig)
	})
}

func TestRunStoppedAfterAnySliceMarksNothing(t *testing.T) {
	for _, ids := range []bool{true, false} {
		prepare := func(r *rig.Rig) {
			w := r.Add("s", catalog.Delete, sixTables())
			w.NoIDs = !ids
			r.Sync("s")
			r.Tag("s.d.p.t1", "gold")
			release(w)
		}
		calm := newRig(t)
		prepare(calm)
		calm.Sync("s")

		// The first turn starts the run.
		for stopAt := 2; ; stopAt++ {
			x := newRace(t, memstore.New())
			prepare(x.Rig)
			ctx, cancel := context.WithCancel(t.Context())
			run, err := x.sync(ctx, cancelAt(stopAt, cancel))
			cancel()
			if err == nil {
				require.Greater(t, stopAt, 8, "the pass came in slices")
				break
			}
			require.ErrorIs(t, err, harvest.ErrStopped)
			assert.Zero(t, run.Missing+run.Deleted)
			for _, asset := range x.Assets("") {
				assert.Equal(t, catalog.Present, x.Status(asset.Key.String()), asset.Key)
			}
			assert.Equal(t, catalog.Present, x.Status("s.d.p.t0"))
			assert.Equal(t, []string{"gold"}, tagsOfHolder(x.Rig, "a1"), "an exchange of names is never half done")

			x.Sync("s")
			require.ElementsMatch(t, summary(calm), summary(x.Rig), "stopped at turn %d", stopAt)
			requireGaplessFeed(t, x.Rig)
		}
	}
}

// tagsOfHolder returns the tags of the tables that have a column.
func tagsOfHolder(r *rig.Rig, column string) (tags []string) {
	for _, asset := range r.Assets("") {
		if asset.Key[len(asset.Key)-1] == column {
			tags = append(tags, r.Get(asset.Key[:len(asset.Key)-1].String()).Tags...)
		}
	}
	return tags
}

func TestRunThatIsTakenOverWritesNoFurtherSlice(t *testing.T) {
	x := newRace(t, memstore.New())
	x.Add("s", catalog.Mark, sixTables())
	x.others.Worlds["s"] = toy.New("d.p.t0(id, a0, b0)")
	var left []catalog.Change
	_, err := x.sync(t.Context(), func(int) error {
		if left == nil && len(x.others.Assets("")) > 8 {
			x.others.Advance(time.Hour)
			x.others.Sync("s")
			left = x.others.Feed()
		}
		return nil
	})
	require.ErrorIs(t, err, harvest.ErrFenced)
	assert.Equal(t, left, x.Feed())
}

func TestOnePassAndPlansAreAllOrNothing(t *testing.T) {
	errAway := errors.New("the store is away")
	for _, how := range []string{"one pass", "plan"} {
		t.Run(how, func(t *testing.T) {
			sizes := map[int]bool{}
			for failAt := 1; ; failAt++ {
				x := newRace(t, memstore.New())
				x.Worlds["s"] = sixTables()
				x.Worlds["s"].Create("e.p.t(id)")
				x.Put(harvest.Spec{Code: "s", URL: "toy:s", OnePass: new(how == "one pass")})
				preview, err := x.Harvester.Preview(t.Context(), "s", harvest.PreviewOptions{})
				require.NoError(t, err)
				var plan bytes.Buffer
				require.NoError(t, preview.WritePlan(&plan))

				x.before(func(turn int) error {
					if turn == failAt {
						return errAway
					}
					return nil
				})
				if how == "plan" {
					_, err = x.Harvester.SyncPlan(t.Context(), "s", &plan)
				} else {
					_, err = x.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
				}
				sizes[len(x.Assets(""))] = true
				if err == nil {
					break
				}
				require.ErrorIs(t, err, errAway)
			}
			assert.Equal(t, map[int]bool{0: true, 31: true}, sizes)
		})
	}
}

// Whatever others do to the very assets that a pass is about, it adds none twice and loses nobody's work.
func TestPassStaysRightWhateverIsWrittenMeanwhile(t *testing.T) {
	seedRapid(t)
	rapid.Check(t, func(t *rapid.T) {
		x := newRace(t, memstore.New())
		x.Harvester.SliceAt(rapid.SampledFrom([]int{1, 10, 40}).Draw(t, "slice"))
		w := x.Add("s", catalog.Mark, sixTables())
		w.NoIDs = rapid.Bool().Draw(t, "no ids")
		x.others.Worlds["twin"] = w
		x.others.Put(harvest.Spec{Code: "twin", URL: "toy:twin", System: "s"})
		if rapid.Bool().Draw(t, "second sync") {
			x.Sync("s")
			release(w)
		}
		m := &meddler{t: t, Rig: x.others, tags: map[string]bool{}}
		// The draws are made first, since a heartbeat passes the gate from another goroutine.
		acts := rapid.SliceOfN(rapid.IntRange(0, 99), 30, 30).Draw(t, "acts")
		_, err := x.sync(t.Context(), func(turn int) error {
			if turn <= len(acts) {
				m.act(acts[turn-1])
			}
			return nil
		})
		require.NoError(t, err)
		m.check()
		requireGaplessFeed(t, x.Rig)

		x.Sync("s")
		m.check()
		for _, thing := range w.Things {
			key := catalog.KeyIn("s", thing.Place).String()
			require.Equal(t, catalog.Present, x.Status(key), key)
		}
	})
}

// A meddler writes on, puts and deletes the assets of the system s.
type meddler struct {
	*rig.Rig
	t    *rapid.T
	tags map[string]bool
}

func (m *meddler) act(n int) {
	ctx := m.t.Context()
	places := strings.Fields("d.p.t0 d.p.t1 d.p.t2 d.p.t3 d.p.t4 d.p.t5 d.q.n0 d.q.n2 d.p d.q")
	key := rig.Key("s." + places[n%10])
	var err error
	switch n / 10 {
	case 1, 2:
		tag := fmt.Sprint("tag", len(m.tags))
		_, err = m.Catalog.Annotate(ctx, key, catalog.Annotation{Tags: catalog.ListEdit{Add: []string{tag}}})
		if err == nil {
			m.tags[tag] = true
		}
	case 3, 4:
		if len(key) == 4 {
			_, err = m.Catalog.Put(ctx, catalog.AssetSpec{Key: key, Kind: catalog.KindTable})
		}
	case 5:
		_, err = m.Catalog.Delete(ctx, key)
	case 6:
		_, err = m.Harvester.Sync(ctx, "twin", harvest.SyncOptions{Only: key.Place()})
	default:
		return
	}
	m.t.Log("act", n/10, key, err)
	if !errors.Is(err, catalog.ErrNotFound) && !errors.Is(err, catalog.ErrConflict) {
		require.NoError(m.t, err)
	}
}

func (m *meddler) check() {
	live, tags := map[string]bool{}, map[string]bool{}
	assets := m.Assets("")
	for _, asset := range assets {
		require.False(m.t, live[asset.Key.String()], "there are two of %s", asset.Key)
		require.True(m.t, len(asset.Key) == 1 || live[asset.Key[:len(asset.Key)-1].String()], "%s has no parent", asset.Key)
		live[asset.Key.String()] = true
	}
	deleted := m.Catalog.List(m.t.Context(), nil, catalog.ListOptions{Recursive: true, Status: catalog.Deleted})
	for _, asset := range append(assets, rig.All(m.t, deleted)...) {
		for _, tag := range asset.Tags {
			tags[tag] = true
		}
	}
	require.Equal(m.t, m.tags, tags)
}

// A walkCounter counts the walks down the tree that are made within the turn.
type walkCounter struct {
	catalog.Store
	walks int
}

func (s *walkCounter) Update(ctx context.Context, fn func(catalog.Writer) error) error {
	return s.Store.Update(ctx, func(w catalog.Writer) error { return fn(walkingWriter{w, s}) })
}

type walkingWriter struct {
	catalog.Writer
	counter *walkCounter
}

func (w walkingWriter) Records(ctx context.Context, q catalog.RecordQuery) ([]*catalog.Record, error) {
	if q.Parents != nil && q.Limit > 0 {
		w.counter.walks++
	}
	return w.Writer.Records(ctx, q)
}

func TestAMassLossIsWeighedOutsideTheTurnWhileOthersWrite(t *testing.T) {
	store := &walkCounter{Store: memstore.New()}
	x := newRace(t, store)
	w := x.Add("s", catalog.Delete, toy.New("d.p.kept(id)"))
	for i := range 12 {
		w.Create(fmt.Sprintf("d.p.t%d(id)", i))
	}
	x.Sync("s")
	for i := range 12 {
		w.Drop(fmt.Sprint("d.p.t", i))
	}
	store.walks = 0
	run, err := x.sync(t.Context(), func(turn int) error {
		x.others.Tag("s.d.p.kept", fmt.Sprint("tag", turn))
		return nil
	})
	require.NoError(t, err)
	assert.Equal(t, catalog.Missing, x.Status("s.d.p.t9"))
	assert.Positive(t, run.Held)
	assert.Zero(t, store.walks)
}
