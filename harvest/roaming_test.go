package harvest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

// As a Tableau project does. The names put the pass of either place first.
func TestAContainerThatRoamsMayLeaveTheTopAndReturn(t *testing.T) {
	for _, host := range []string{"a", "z"} {
		r := newRig(t)
		w := r.Add("s", catalog.Delete, toy.New("m.inner.t(id)", host+".other.u(id)"))
		for _, thing := range w.Things {
			if thing.Roams = true; thing.Kind.Container() {
				thing.Kind = catalog.KindProject
			}
		}
		r.Sync("s")
		was, err := r.Catalog.Annotate(t.Context(), rig.Key("s.m"), catalog.Annotation{Description: new("kept")})
		require.NoError(t, err)

		for _, move := range [][2]string{{"m", host + ".m"}, {host + ".m", "m"}} {
			w.Rename(move[0], move[1])
			run := r.Sync("s")
			assert.Equal(t, [3]int{1, 0, 0}, [3]int{run.Renamed, run.Added, run.Deleted + run.Missing}, r.Lines(run))
			is, err := r.Catalog.Get(t.Context(), rig.Key("s."+move[1]))
			require.NoError(t, err)
			assert.Equal(t, was.ID, is.ID)
			assert.Equal(t, "kept", is.Description)
		}
	}
}
