package harvest_test

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/scope"
)

// seedRapid makes the property tests repeatable, unless a seed is given.
func seedRapid(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		require.NoError(t, seed.Value.Set("20270102"))
	}
}

// A trial is a catalogue of an estate, in which every thing has its own description, tag and link.
type trial struct {
	*rig.Rig
	*estate
	t       *rapid.T
	gated   *gatedStore
	world   *toy.World
	sources []string

	curated map[string]bool
	// past has the estate as it was at some whole syncs, and places all that was ever in it.
	past   []*toy.World
	places []scope.Place
	// unseen counts the deploys since the last whole sync, by depth; looked is set by any run since the last began.
	unseen    map[int]int
	looked    bool
	deploying bool
	// displaced has the things whose names went to new ones since the last whole sync.
	displaced []string
}

// With -rapid.checks=3334 this runs 10,000 histories.
func TestWorkStaysOnItsOwnAssetThroughDeploys(t *testing.T) {
	seedRapid(t)
	for _, ids := range []string{"ids", "no ids", "reused ids"} {
		t.Run(ids, rapid.MakeCheck(func(t *rapid.T) {
			x := newTrial(t, ids)
			for range rapid.IntRange(1, 5).Draw(t, "deploys") {
				x.deploy()
				if x.maybeLook(); len(x.unseen) == 0 && rapid.IntRange(0, 3).Draw(t, "decide") == 0 {
					x.decide()
				}
			}
			x.syncAll()
			x.decide()
			x.syncAll()
			feed := len(x.Feed())
			x.syncAll()
			require.Len(t, x.Feed(), feed, "a sync of an unchanged source changed something")
		}))
	}
}

func newTrial(t *rapid.T, ids string) *trial {
	x := &trial{estate: newEstate(), t: t, world: toy.New(), curated: map[string]bool{}, unseen: map[int]int{}}
	x.gated = &gatedStore{Store: memstore.New()}
	x.Rig = rig.New(t, x.gated, harvest.Options{})
	x.world.NoIDs, x.reusesIDs, x.pause = ids == "no ids", ids == "reused ids", x.maybeLook
	x.Worlds["live"] = x.world
	// A table weighs more than 1 and less than 30, so the first two give slices of one and of a few records.
	x.Harvester.SliceAt(rapid.SampledFrom([]int{1, 30, 32_000}).Draw(t, "slice"))
	policy := rapid.SampledFrom([]catalog.Policy{catalog.Mark, catalog.Report, catalog.Delete}).Draw(t, "policy")
	for _, include := range rapid.SampledFrom([][]string{{"*"}, {"d.p*", "d.q*"}, {"d.p*", "*"}}).Draw(t, "sources") {
		code := fmt.Sprint("s", len(x.sources))
		x.Put(harvest.Spec{Code: code, URL: "toy:live", System: "s", OnMissing: policy, Include: []string{include}})
		x.sources = append(x.sources, code)
	}
	x.Add("z", policy, toy.New("d.p.report(id)"))
	x.Sync("z")
	x.syncAll()
	return x
}

func (x *trial) deploy() {
	depth := rapid.SampledFrom([]int{atTable, atTable, atTable, atSchema, atColumn, atColumn, atField}).Draw(x.t, "depth")
	d := deploys[rapid.IntRange(0, len(deploys)-1).Draw(x.t, "deploy")]
	if x.unknowable(depth, d) {
		x.syncAll()
	}
	var all []*object
	x.root.walk(func(o *object) {
		if o.depth() == depth && o.name != "id" && len(o.parent.children) > 1 {
			all = append(all, o)
		}
	})
	o := rapid.SampledFrom(all).Draw(x.t, "object")
	others := slices.DeleteFunc(slices.Clone(o.parent.children), func(s *object) bool { return s == o || s.name == "id" })
	other := rapid.SampledFrom(others).Draw(x.t, "other")
	// Dropped unseen, it would leave a new thing under its name and no sign that this is another.
	if slices.Contains(x.displaced, o.is) && slices.Contains([]string{"drop", "drop and reload", "rebuild"}, d.name) {
		x.syncAll()
	}
	x.t.Logf("== %s", d.name)

	clean := len(x.unseen) == 0 && len(x.inbox()) == 0
	x.looked = false
	x.unseen[depth]++
	x.deploying = true
	d.run(x.estate, x.t, o, other)
	x.deploying = false
	x.unseen[depth]++
	if d.name == "rename and reuse" {
		x.displaced = append(x.displaced, o.is)
	}
	if clean && d.plain && !x.looked && !x.world.NoIDs && !x.reusesIDs && rapid.Bool().Draw(x.t, "sync at once") {
		x.syncAll()
		require.Empty(x.t, x.inbox(), "%s leaves no doubt", d.name)
	}
}

// unknowable reports whether a deploy could wipe out the last sign of what those before it did, if
// no sync came between. A new thing under the name of one that was dropped unseen is that thing,
// by the rules; and a table is known by its columns, as a schema is by its tables.
func (x *trial) unknowable(depth int, d deploy) bool {
	switch {
	case len(x.unseen) == 0:
		return false
	case d.name == "reuse a name":
		return true
	case depth >= atColumn:
		return x.unseen[atColumn]+x.unseen[atField] > 0
	}
	return x.unseen[atSchema+atTable-depth] > 0
}

func (x *trial) maybeLook() {
	switch rapid.IntRange(0, 9).Draw(x.t, "look") {
	case 4:
		x.syncInPart(rapid.SampledFrom(x.sources).Draw(x.t, "source"), rapid.IntRange(2, 8).Draw(x.t, "stop at"))
	case 5, 6:
		x.syncAll()
	case 7:
		x.sync(rapid.SampledFrom(x.sources).Draw(x.t, "source"), nil)
	case 8:
		x.notePlaces()
		x.sync(rapid.SampledFrom(x.sources).Draw(x.t, "source"), rapid.SampledFrom(x.places).Draw(x.t, "refresh"))
	case 9:
		x.Worlds["old"] = rapid.SampledFrom(x.past).Draw(x.t, "old snapshot")
		x.Put(harvest.Spec{Code: "old", URL: "toy:old", System: "s"})
		x.sync("old", nil)
	}
}

func (x *trial) notePlaces() {
	x.root.walk(func(o *object) {
		place := o.place()
		if len(place) <= atTable && !slices.ContainsFunc(x.places, func(p scope.Place) bool { return slices.Equal(p, place) }) {
			x.places = append(x.places, place)
		}
	})
}

func (x *trial) sync(code string, only scope.Place) {
	x.render(x.world)
	x.looked = true
	run, err := x.Harvester.Sync(x.t.Context(), code, harvest.SyncOptions{Only: only})
	require.NoError(x.t, err)
	x.t.Log("sync", code, only, slices.DeleteFunc(x.Lines(run), func(line string) bool { return line[0] == 'l' || line[0] == 'u' }), x.questions())
	for _, asset := range x.everything() {
		require.LessOrEqual(x.t, len(asset.Tags), 1, "%s has the work of two things", asset.Key)
	}
}

// syncInPart stops a sync just before one of its turns to write.
func (x *trial) syncInPart(code string, stopAt int) {
	x.render(x.world)
	x.looked = true
	ctx, cancel := context.WithCancel(x.t.Context())
	defer cancel()
	x.gated.before(cancelAt(stopAt, cancel))
	defer x.gated.before(nil)
	run, err := x.Harvester.Sync(ctx, code, harvest.SyncOptions{})
	if err != nil {
		require.ErrorIs(x.t, err, harvest.ErrStopped)
	}
	x.t.Log("sync in part", code, run.State, x.Lines(run))
}

func (x *trial) everything() []catalog.Asset {
	deleted := x.Catalog.List(x.t.Context(), rig.Key("s"), catalog.ListOptions{Recursive: true, Status: catalog.Deleted})
	return append(x.Assets("s"), rig.All(x.t, deleted)...)
}

// syncAll syncs every source, checks that nothing is misplaced or lost, and curates what is new.
func (x *trial) syncAll() {
	order := rapid.Permutation(x.sources).Draw(x.t, "order")
	for _, code := range append(order, order[:len(order)-1]...) {
		x.sync(code, nil)
	}
	clear(x.unseen)
	x.displaced = nil
	x.notePlaces()
	old := toy.New()
	old.NoIDs, old.Origin.Saved = x.world.NoIDs, time.Now()
	x.render(old)
	x.past = append(x.past, old)

	bearers, at := map[string]catalog.Asset{}, map[string]catalog.Asset{}
	for _, asset := range x.everything() {
		if asset.Status != catalog.Deleted {
			at[asset.Key.String()] = asset
		}
		if len(asset.Tags) > 0 {
			require.NotContains(x.t, bearers, asset.Tags[0], "two assets have the work of one thing")
			bearers[asset.Tags[0]] = asset
		}
	}
	require.Len(x.t, bearers, len(x.curated), "work was lost")
	x.root.walk(func(o *object) {
		key := catalog.KeyIn("s", o.place())
		asset := at[key.String()]
		require.True(x.t, asset.Status == catalog.Present && asset.MissingSince.IsZero(), "%s is not present", key)
		require.Subset(x.t, []string{o.is}, asset.Tags, "%s has the work of another thing", key)
		if o.standIn || o.is == "" {
			return
		}
		// A field that a sync saw dropped comes back only once its table is known.
		awaitsTable := o.depth() > atTable && len(at[catalog.KeyIn("s", o.table().place()).String()].Tags) == 0
		require.True(x.t, bearers[o.is].Status != catalog.Deleted || awaitsTable, "%s, now %s, was deleted", bearers[o.is].Key, key)
		if !x.curated[o.is] && o.name != "id" && !x.deploying {
			x.curate(key, o.is)
		}
	})
}

func (x *trial) curate(key catalog.Key, thing string) {
	x.curated[thing] = true
	_, err := x.Catalog.Annotate(x.t.Context(), key, catalog.Annotation{Description: &thing, Tags: catalog.ListEdit{Add: []string{thing}}})
	require.NoError(x.t, err)
	_, err = x.Catalog.AddLink(catalog.Principal{Actor: catalog.Actor(thing), Trusted: true}.In(x.t.Context()), key, rig.Key("z.d.p.report"), "")
	require.NoError(x.t, err)
}

func (x *trial) inbox() []harvest.InboxItem {
	items, err := x.Harvester.Inbox(x.t.Context(), "")
	require.NoError(x.t, err)
	return items
}

func (x *trial) questions() (texts []string) {
	for _, item := range x.inbox() {
		texts = append(texts, fmt.Sprintf("%s: %s > %s?", item.ID, item.Old, item.New))
	}
	return texts
}

// decide accepts the proposals that are true, at times after taking one back, and checks that all
// work is then where it belongs.
func (x *trial) decide() {
	ctx, truth := x.t.Context(), map[string]*object{}
	x.root.walk(func(o *object) { truth[catalog.KeyIn("s", o.place()).String()] = o })
	isTrue := func(item harvest.InboxItem) bool {
		is, was := truth[item.New.String()], x.Get(item.Old.String())
		if is == nil || len(was.Tags) > 0 {
			return is != nil && was.Tags[0] == is.is
		}
		// The old asset is blank itself, so what it holds says which thing it is.
		holds := false
		for _, inside := range x.Assets(item.Old.String()) {
			is.walk(func(o *object) { holds = holds || slices.Contains(inside.Tags, o.is) })
		}
		return holds
	}
	for items := x.inbox(); slices.ContainsFunc(items, isTrue); items = x.inbox() {
		item, before := items[slices.IndexFunc(items, isTrue)], summary(x.Rig)
		x.t.Log("accept", item.ID, item.Old, item.New)
		require.NoError(x.t, x.Harvester.Accept(ctx, item.ID, ""))
		if rapid.Bool().Draw(x.t, "undo") {
			require.NoError(x.t, x.Harvester.Undo(ctx, item.ID))
			require.ElementsMatch(x.t, before, summary(x.Rig), "undoing did not restore what was")
			require.Equal(x.t, items, x.inbox())
			require.NoError(x.t, x.Harvester.Accept(ctx, item.ID, ""))
		}
	}
	drawnBy := map[string][]string{}
	for _, link := range rig.All(x.t, x.Catalog.Links(ctx, rig.Key("z"), catalog.LinkOptions{})) {
		drawnBy[link.From.String()] = append(drawnBy[link.From.String()], link.Claimants...)
	}
	for key, o := range truth {
		if asset := x.Get(key); x.curated[o.is] {
			want := []string{o.is}
			require.Equal(x.t, [3][]string{want, want, want}, [3][]string{{asset.Description}, asset.Tags, drawnBy[key]}, "%s; %s", key, x.questions())
		}
	}
}
