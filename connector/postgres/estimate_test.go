package postgres

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestATableNeverAnalysedHasNoEstimate(t *testing.T) {
	for _, c := range []struct{ version, tuples, pages, want int64 }{
		{120022, 0, 0, -1}, {130016, 0, 0, -1}, {130016, 0, 3, 0}, {130016, 7, 1, 7},
		{140000, -1, 0, -1}, {140000, 0, 0, 0},
	} {
		assert.Equal(t, c.want, estimate(c.version, c.tuples, c.pages), "%+v", c)
	}
}
