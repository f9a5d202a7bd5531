package parallel_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/internal/parallel"
)

func TestAPanicReachesTheCaller(t *testing.T) {
	assert.PanicsWithValue(t, "broken", func() {
		_ = parallel.Each(t.Context(), make([]int, 3), func(int) { panic("broken") })
	})
}
