package filter_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/stores"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestAssetsInheritByTheRules(t *testing.T) {
	met := map[catalog.Inheritance]bool{}
	for seed := range uint64(25) {
		e := newEstate(t, nil, seed, 25)
		tags := e.tags()
		for _, asset := range e.Assets("") {
			key, shown := asset.Key.String(), asset.Shown()
			require.Equal(t, slices.Sorted(maps.Keys(tags[key])), folded(shown.Tags), "seed %d: tags of %s", seed, key)
			require.Len(t, shown.Tags, len(tags[key]), "each tag once")
			require.Equal(t, folded(e.owners(key)), folded(shown.Owners), "seed %d: owners of %s", seed, key)
			require.Equal(t, e.description(key), shown.Description, "seed %d: description of %s", seed, key)
			require.Equal(t, asset, e.Get(key), "seed %d: alone, and among others", seed)
			for _, inherited := range asset.Inherited {
				met[inherited.Via] = true
				e.checkPath(t, asset.Key, inherited)
			}
		}
	}
	assert.Len(t, met, 6, "every reason came up")
}

func (e *estate) checkPath(t *testing.T, key catalog.Key, inherited catalog.Inherited) {
	if inherited.Via != catalog.ViaLineage && inherited.Via != catalog.ViaCopy {
		require.Empty(t, inherited.Path)
		return
	}
	require.Equal(t, key, inherited.Path[len(inherited.Path)-1])
	for i, to := range inherited.Path[1:] {
		from := inherited.Path[i].String()
		linked := slices.ContainsFunc(e.sources[to.String()], func(source edge) bool { return source.from == from })
		require.True(t, linked || e.built[to.String()] == from, "%s does not feed %s", from, to)
	}
}

// conditions pairs the text of each with what it means for an asset as it is shown.
func conditions() map[string]func(catalog.Asset) bool {
	all := map[string]func(catalog.Asset) bool{}
	labels := func(field string, of func(catalog.Asset) []string, values ...string) {
		all["has:"+field] = func(a catalog.Asset) bool { return len(of(a)) > 0 }
		for _, value := range values {
			all[field+":"+value] = func(a catalog.Asset) bool { return slices.Contains(folded(of(a)), catalog.Fold(value)) }
		}
	}
	property := func(name string) func(catalog.Asset) []string {
		return func(a catalog.Asset) (texts []string) {
			for _, value := range a.Properties[name].List() {
				texts = append(texts, value.String())
			}
			return texts
		}
	}
	ordered := func(field string, of func(catalog.Asset) []string, rank func(string) float64, values ...string) {
		labels(field, of, values...)
		for _, value := range values {
			some := func(test func(have float64) bool) func(catalog.Asset) bool {
				return func(a catalog.Asset) bool {
					return slices.ContainsFunc(of(a), func(have string) bool { return test(rank(have)) })
				}
			}
			all[field+"<"+value] = some(func(have float64) bool { return have < rank(value) })
			all[field+"<="+value] = some(func(have float64) bool { return have <= rank(value) })
			all[field+">"+value] = some(func(have float64) bool { return have > rank(value) })
			all[field+">="+value] = some(func(have float64) bool { return have >= rank(value) })
			all[field+"!="+value] = func(a catalog.Asset) bool { return len(of(a)) > 0 && !slices.Contains(of(a), value) }
		}
	}
	number := func(text string) float64 {
		n, _ := strconv.ParseFloat(text[:1]+strings.ReplaceAll(text[1:], "-", ""), 64)
		return n
	}
	attribute := func(name string) func(catalog.Asset) []string {
		return func(a catalog.Asset) []string { return slices.DeleteFunc([]string{a.Attributes.Get(name)}, isEmpty) }
	}
	labels("tag", func(a catalog.Asset) []string { return a.Shown().Tags }, "PII", "gold", "contact", "scratch", "personal")
	labels("owner", func(a catalog.Asset) []string { return a.Shown().Owners }, "sales", "finance", "ops")
	labels("term", func(a catalog.Asset) []string { return a.Terms }, "order")
	labels("description", func(a catalog.Asset) []string { return slices.DeleteFunc([]string{a.Shown().Description}, isEmpty) })
	labels("source", func(a catalog.Asset) []string { return a.Sources }, "dbt")
	labels("system", func(a catalog.Asset) []string { return a.Key[:1] }, "WH")
	labels("kind", func(a catalog.Asset) []string { return []string{string(a.Kind)} }, "table", "column")
	labels("name", func(a catalog.Asset) []string { return []string{a.Name} }, "EMAIL", "s0")
	labels("type", attribute("type"), "text", "int")
	ordered("tier", property("tier"), number, "-30.5", "1", "1000")
	ordered("due", property("due"), number, "1999-01-01", "2027-01-15")
	ordered("risk", property("risk"), func(choice string) float64 { return float64(strings.Index("low medium high", choice)) }, "medium")
	ordered("row_count", attribute("row_count"), number, "0", "1000")
	for text, meets := range maps.Clone(all) {
		all["-"+text] = func(a catalog.Asset) bool { return !meets(a) }
	}
	return all
}

func isEmpty(text string) bool { return text == "" }

func keysOf(assets []catalog.Asset) []string {
	keys := make([]string, len(assets))
	for i, asset := range assets {
		keys[i] = asset.Key.String()
	}
	return keys
}

// checkFilters compares each condition, and some random sets of them, with a look at every asset.
func (e *estate) checkFilters(t *testing.T, mixes int) {
	meanings, everything := conditions(), e.Assets("")
	texts := slices.Sorted(maps.Keys(meanings))
	for i := range len(texts) + mixes {
		chosen, under := []string{texts[i%len(texts)]}, catalog.Key(nil)
		if i >= len(texts) {
			chosen, under = []string{pick(e, texts...), pick(e, texts...)}, pick(e, everything...).Key
			under = under[:e.IntN(len(under))]
		}
		want := slices.DeleteFunc(slices.Clone(everything), func(a catalog.Asset) bool {
			fails := slices.ContainsFunc(chosen, func(text string) bool { return !meanings[text](a) })
			return fails || !under.Contains(a.Key) || len(a.Key) == len(under)
		})
		filter, err := catalog.ParseFilter(strings.Join(chosen, " "))
		require.NoError(t, err)
		options := catalog.ListOptions{Recursive: true, Filter: filter}
		require.Equal(t, keysOf(want), keysOf(rig.All(t, e.Catalog.List(t.Context(), under, options))), "%s under %s", filter, under)

		if options.Limit = 1 + e.IntN(9); len(want) > 0 {
			skipped := e.IntN(len(want))
			options.After = want[skipped].Key
			page := want[skipped+1 : min(len(want), skipped+1+options.Limit)]
			require.Equal(t, keysOf(page), keysOf(rig.All(t, e.Catalog.List(t.Context(), under, options))), "%s after %s", filter, options.After)
		}
		emails := slices.DeleteFunc(want, func(a catalog.Asset) bool { return a.Name != "email" })
		found := rig.All(t, e.Catalog.Search(t.Context(), "email "+filter.String(), catalog.SearchOptions{Under: under}))
		require.ElementsMatch(t, keysOf(emails), keysOf(found), "a search with %s under %s", filter, under)
	}
}

func TestFiltersKeepWhatALookAtEveryAssetWould(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { newEstate(t, nil, seed, 20).checkFilters(t, 100) })
	}
	// These are large enough for a thorough plan, and for parents to be found by sampling.
	t.Run("sqlite", func(t *testing.T) {
		store := stores.SQLite(t)
		newEstate(t, store, 5, 180).checkFilters(t, 20)
	})
	t.Run("postgres", func(t *testing.T) {
		store := stores.Postgres(t)
		e := newEstate(t, store, 6, 180)
		for _, tag := range []string{"contact", "scratch", "pii"} {
			want := slices.DeleteFunc(e.Assets(""), func(a catalog.Asset) bool { return !slices.Contains(a.Shown().Tags, tag) })
			got := e.Catalog.List(t.Context(), nil, catalog.ListOptions{Recursive: true, Filter: catalog.Filter{{Field: "tag", Value: tag}}})
			require.NotEmpty(t, want)
			require.Equal(t, want, rig.All(t, got))
		}
	})
}

func TestConditionsThatCannotBeMeant(t *testing.T) {
	e := newEstate(t, nil, 0, 3)
	for text, want := range map[string]string{
		"teir>1":                       "did you mean tier?",
		"has:colour":                   `no asset has a field "colour"`,
		"tier=high":                    "number",
		"risk=huge":                    "use one of low, medium, high",
		"due>tomorrow":                 "date",
		"tag>a":                        "has no order",
		"kind:tabel":                   `no kind "tabel"`,
		"status:gone":                  "unknown status",
		strings.Repeat("has:tag ", 65): "at most 64 conditions",
	} {
		filter, err := catalog.ParseFilter(text)
		require.NoError(t, err)
		_, err = catalog.Count(e.Catalog.List(t.Context(), nil, catalog.ListOptions{Filter: filter}))
		require.ErrorIs(t, err, catalog.ErrInvalid, text)
		assert.ErrorContains(t, err, want, text)
	}
}
