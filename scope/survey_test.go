package scope_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/scope"
)

// unmatched surveys a source as a connector does that looks only inside what is wanted, or else everywhere.
func unmatched(t *testing.T, include, exclude []string, everywhere bool, unread ...scope.Gap) []scope.Unmatched {
	filter, err := scope.NewFilter(include, exclude)
	require.NoError(t, err)
	filter = filter.Surveyed()
	for text := range strings.FieldsSeq("shop.sales.orders shop.sales.dim_day shop.sales.log_2024 shop.hr.Staff") {
		place := scope.Place(strings.Split(text, "."))
		for n := range place {
			if !filter.Wants(place[:n+1]) && !everywhere {
				break
			}
		}
	}
	return filter.Unmatched("pg", unread)
}

func TestTheNearestIncludePatternIsSuggested(t *testing.T) {
	for pattern, want := range map[string][2]string{ // having read only what is wanted, and everything
		"shop.sales.ordrs":     {"shop.sales.orders", "shop.sales.orders"},
		"shop.slaes.orders":    {"shop.sales.orders", "shop.sales.orders"},
		"SHOP.SALES.ORDERS":    {"shop.SALES.ORDERS", "shop.sales.orders"},
		"shop.*.staff":         {"shop.*.Staff", "shop.*.Staff"},
		"**.DIM_*":             {"**.dim_*", "**.dim_*"},
		"**.odrers":            {"**.orders", "**.orders"},
		"pg.shop.sales.orders": {"shop.sales.orders", "shop.sales.orders"},
		"pg.sales.orders":      {"**.sales.orders", "shop.sales.orders"},
		"pg":                   {"**", "**"},
		"sales.orders":         {"**.sales.orders", "shop.sales.orders"},
		"orders":               {"**.orders", "shop.sales.orders"},
		"shop.orders":          {"", "shop.sales.orders"},
		"shop.sales.invoices":  {"", ""},
	} {
		for i, everywhere := range []bool{false, true} {
			list := unmatched(t, []string{pattern}, nil, everywhere)
			require.Len(t, list, 1, pattern)
			assert.Equal(t, want[i], list[0].Nearest, "%s, everywhere: %v", pattern, everywhere)
		}
	}
	assert.Equal(t, []scope.Unmatched{{Pattern: "shop.x", Reached: scope.Place{"shop"}, Holds: []string{"hr", "sales"}}},
		unmatched(t, []string{"shop.sales", "shop.x", "**.dim_*"}, nil, false))
	assert.Empty(t, unmatched(t, []string{"shop.old.t"}, nil, false, scope.Gap{Place: scope.Place{"shop", "old"}}),
		"it may be in the unread place")
}

func TestAnExcludePatternIsDoubtedOnlyBesideALikeOneThatMatches(t *testing.T) {
	for pattern, want := range map[string]string{
		"shop.sales.ordrs": "shop.sales.orders", "pg.shop.hr": "shop.hr", "hr": "shop.hr", "**.staff": "**.Staff",
		"dim_*":    "shop.sales.dim_*",
		"**.tmp_*": "", "shop.scratch": "", "shop.sales.log_2023": "", "shop.hr": "", "pg.nothing": "",
	} {
		got := ""
		for _, u := range unmatched(t, nil, []string{pattern}, false) {
			require.True(t, u.Exclude)
			got = u.Nearest
		}
		assert.Equal(t, want, got, pattern)
	}
}
