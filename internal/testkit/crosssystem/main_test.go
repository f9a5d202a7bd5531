package crosssystem_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func orders(codes ...string) (all [][]string) {
	if len(codes) == 1 {
		return [][]string{codes}
	}
	for i, first := range codes {
		for _, rest := range orders(slices.Concat(codes[:i], codes[i+1:])...) {
			all = append(all, append([]string{first}, rest...))
		}
	}
	return all
}

// inEveryOrder runs a scenario for each order of the sources. It returns the assets and links
// that it ends with, which must be the same each time.
func inEveryOrder(t *testing.T, codes []string, scenario func(t *testing.T, order []string) []string) {
	var first []string
	for _, order := range orders(codes...) {
		t.Run(strings.Join(order, ","), func(t *testing.T) {
			got := scenario(t, order)
			if first == nil {
				first = got
			}
			assert.ElementsMatch(t, first, got)
		})
	}
}

// contents returns every asset and link, having checked that none is a twin of a catalogued
// table: all names resolved, and no placeholder is left over from before they did.
func contents(t *testing.T, r *rig.Rig) (texts []string) {
	t.Helper()
	for _, asset := range rig.All(t, r.Catalog.List(t.Context(), nil, catalog.ListOptions{Recursive: true})) {
		assert.Equal(t, catalog.Present, asset.Status, asset.Key)
		texts = append(texts, fmt.Sprint(asset.Key, " ", asset.Kind))
	}
	for _, link := range rig.All(t, r.Catalog.Links(t.Context(), nil, catalog.LinkOptions{})) {
		texts = append(texts, fmt.Sprint(link.From, " > ", link.To, " ", link.How))
	}
	return texts
}
