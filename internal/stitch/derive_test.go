package stitch

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPanicOverAViewReachesTheCaller(t *testing.T) {
	assert.PanicsWithValue(t, "broken", func() { onEveryCore(make([]*view, 3), func(*view) { panic("broken") }) })
}
