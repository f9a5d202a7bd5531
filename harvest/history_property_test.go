package harvest_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/scope"
)

// A history is a source that changes at random, and what the test knows of it.
type history struct {
	*rig.Rig
	world            *toy.World
	policy           catalog.Policy
	include, exclude []string
	names            int

	// tags has what was written on each thing, and ids the asset that it was then.
	tags map[*toy.Thing]string
	ids  map[*toy.Thing]catalog.ID
	// excluded has the things that were ever excluded at a sync, and obscure those that were
	// ever hidden, or renamed to where that sync could not see them.
	excluded, obscure map[*toy.Thing]bool
	renamed           map[*toy.Thing]bool
	// untraceable has the containers of which nothing was left when they were seen under a new name.
	untraceable map[*toy.Thing]bool
}

func TestRandomHistoriesNeverLoseWhatExists(t *testing.T) {
	seedRapid(t)
	for _, policy := range []catalog.Policy{catalog.Report, catalog.Mark, catalog.Delete} {
		t.Run(string(policy), rapid.MakeCheck(func(t *rapid.T) {
			h := &history{
				Rig: newRig(t), policy: policy, tags: map[*toy.Thing]string{}, ids: map[*toy.Thing]catalog.ID{},
				excluded: map[*toy.Thing]bool{}, obscure: map[*toy.Thing]bool{}, renamed: map[*toy.Thing]bool{},
				untraceable: map[*toy.Thing]bool{},
			}
			h.world = h.Add("s", policy, toy.New("a.x.dim_1(k1, v)", "a.x.f_1(k2, v)", "a.y.f_2(k3, v)", "b.x.dim_2(k4, v)"))
			h.sync(t)
			t.Repeat(map[string]func(*rapid.T){
				"create": h.create, "drop": h.drop, "rename": h.rename, "move": h.move, "column": h.column,
				"narrow": h.narrow, "exclude": h.excludeSome, "deny": h.deny, "fail": h.fail, "heal": h.heal,
				"sync": h.sync, "sync again": h.sync, "sync once more": h.sync,
			})
			h.settle(t)
		}))
	}
}

func (h *history) pick(t *rapid.T, wanted func(*toy.Thing) bool) *toy.Thing {
	things := slices.DeleteFunc(slices.Clone(h.world.Things), func(x *toy.Thing) bool { return !wanted(x) })
	if len(things) == 0 {
		t.Skip("nothing to pick")
	}
	return things[rapid.IntRange(0, len(things)-1).Draw(t, "thing")]
}

func anything(*toy.Thing) bool { return true }

func isTable(x *toy.Thing) bool { return x.Kind == catalog.KindTable }

// name never repeats, since a name that comes again is the same asset by design.
func (h *history) name(t *rapid.T) string {
	h.names++
	return fmt.Sprintf("%s%d", rapid.SampledFrom([]string{"dim_n", "f_n", "tmp_n"}).Draw(t, "prefix"), h.names)
}

func (h *history) create(t *rapid.T) {
	place := h.pick(t, func(x *toy.Thing) bool { return x.Kind.Container() }).Place
	for len(place) < 3 {
		place = place.Child(h.name(t))
	}
	h.world.Create(fmt.Sprintf("%s(n%d, v)", place, h.names))
}

func (h *history) drop(t *rapid.T) { h.world.Drop(h.pick(t, anything).Place.String()) }

func (h *history) rename(t *rapid.T) {
	thing := h.pick(t, anything)
	h.relocate(thing, thing.Place[:len(thing.Place)-1].Child(h.name(t)))
}

func (h *history) move(t *rapid.T) {
	table := h.pick(t, isTable)
	schema := h.pick(t, func(x *toy.Thing) bool { return x.Kind == catalog.KindSchema && x.Place[0] == table.Place[0] })
	h.relocate(table, schema.Place.Child(h.name(t)))
}

func (h *history) relocate(thing *toy.Thing, to scope.Place) {
	h.world.Rename(thing.Place.String(), to.String())
	for _, x := range h.world.Things {
		h.renamed[x] = h.renamed[x] || to.Contains(x.Place)
	}
}

func (h *history) column(t *rapid.T) {
	table := h.pick(t, isTable)
	switch last := len(table.Fields) - 1; rapid.IntRange(0, 2).Draw(t, "change") {
	case 0:
		table.AddColumn(h.name(t))
	case 1:
		table.Fields = table.Fields[:max(last, 1)]
	default:
		if last > 0 { // the first column stays, so that something of the table is left
			table.Fields[last].Name = "c" + h.name(t)
		}
	}
}

func (h *history) narrow(t *rapid.T) {
	h.include = rapid.SampledFrom([][]string{{}, {}, {"a"}, {"*.x"}, {"*.*.dim_*"}, {"**.dim_*"}, {"b", "a.y"}}).Draw(t, "include")
}

func (h *history) excludeSome(t *rapid.T) {
	h.exclude = rapid.SampledFrom([][]string{{}, {"**.tmp_*"}, {"a.y"}, {"b"}}).Draw(t, "exclude")
}

func (h *history) deny(t *rapid.T) { h.pick(t, anything).Hidden = true }
func (h *history) fail(t *rapid.T) { h.pick(t, anything).Refused = true }

func (h *history) heal(*rapid.T) {
	for _, thing := range h.world.Things {
		thing.Hidden, thing.Refused = false, false
	}
}

func (h *history) above(thing *toy.Thing, is func(*toy.Thing) bool) bool {
	return slices.ContainsFunc(h.world.Things, func(x *toy.Thing) bool { return x.Place.Contains(thing.Place) && is(x) })
}

func (h *history) sync(t *rapid.T) {
	h.Put(harvest.Spec{Code: "s", Include: append([]string{}, h.include...), Exclude: append([]string{}, h.exclude...)})
	filter, err := scope.NewFilter(h.include, h.exclude)
	require.NoError(t, err)
	h.Sync("s")
	whole := len(h.include) == 0 && !slices.ContainsFunc(h.world.Things, func(x *toy.Thing) bool { return x.Hidden || x.Refused })

	for _, thing := range h.world.Things {
		hidden := h.above(thing, func(x *toy.Thing) bool { return x.Hidden })
		refused := h.above(thing, func(x *toy.Thing) bool { return x.Refused && x != thing })
		seen := !hidden && !refused && filter.Locate(thing.Place) == scope.Inside
		h.excluded[thing] = h.excluded[thing] || filter.Excludes(thing.Place)
		if id, known := h.ids[thing]; known && h.renamed[thing] {
			// Until the rename is seen, the catalogue has it under its old name.
			asset, err := h.Catalog.GetByID(t.Context(), id)
			require.NoError(t, err)
			h.excluded[thing] = h.excluded[thing] || filter.Excludes(asset.Key.Place())
			if seen && !slices.Equal(asset.Key.Place(), thing.Place) {
				// A rename is concluded only by a run that covers the old place.
				seen = whole && !thing.Kind.Container()
				h.untraceable[thing] = h.untraceable[thing] || whole && thing.Kind.Container()
			}
		}
		if h.obscure[thing] = h.obscure[thing] || hidden || h.renamed[thing]; seen {
			h.excluded[thing], h.obscure[thing], h.renamed[thing] = false, false, false
		}
		h.check(t, thing, seen)
	}
}

func (h *history) check(t *rapid.T, thing *toy.Thing, seen bool) {
	key := catalog.KeyIn("s", thing.Place).String()
	if _, known := h.ids[thing]; !known && seen {
		h.tags[thing] = "tag of " + key
		h.ids[thing] = h.Tag(key, h.tags[thing]).ID
	}
	id, known := h.ids[thing]
	if !known || h.untraceable[thing] {
		return
	}
	asset, err := h.Catalog.GetByID(t.Context(), id)
	require.NoError(t, err)
	require.Equal(t, []string{h.tags[thing]}, asset.Tags, "curation of %s", key)
	switch {
	case seen:
		require.Equal(t, key, asset.Key.String())
		require.Equal(t, catalog.Present, asset.Status, key)
	case h.excluded[thing]:
	case h.obscure[thing] && h.policy != catalog.Report:
		require.NotEqual(t, catalog.Deleted, asset.Status, "%s exists, and was deleted", key)
	default:
		require.Equal(t, catalog.Present, asset.Status, "%s exists, and was marked", key)
	}
}

// settle lets a sync see everything, after which the catalogue must be the source.
func (h *history) settle(t *rapid.T) {
	h.heal(t)
	h.include, h.exclude = nil, nil
	h.sync(t)
	for items, _ := h.Harvester.Inbox(t.Context(), ""); len(items) > 0; items, _ = h.Harvester.Inbox(t.Context(), "") {
		require.NoError(t, h.Harvester.Reject(t.Context(), items[0].ID))
	}
	h.SyncWith("s", harvest.SyncOptions{AcceptLoss: true})
	var want, present, missing []string
	for _, thing := range h.world.Things {
		want = append(want, catalog.KeyIn("s", thing.Place).String())
		for _, field := range thing.Fields {
			want = append(want, catalog.KeyIn("s", thing.Place.Child(field.Name)).String())
		}
	}
	for _, asset := range h.Assets("s") {
		if asset.Status == catalog.Present {
			present = append(present, asset.Key.String())
		} else {
			missing = append(missing, asset.Key.String())
		}
	}
	if h.policy == catalog.Report {
		require.Subset(t, present, want)
	} else {
		require.ElementsMatch(t, want, present)
	}
	if h.policy != catalog.Mark {
		require.Empty(t, missing)
	}
	feed := len(h.Feed())
	h.Sync("s")
	require.Len(t, h.Feed(), feed, "a sync of an unchanged source changed something")
}
