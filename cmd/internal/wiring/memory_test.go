package wiring

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheMemoryLimitStaysAheadOfWhatIsLive(t *testing.T) {
	const size = 256 << 20
	runtime.GC()
	before, held := nextLimit(), make([]byte, size)
	runtime.GC()
	assert.Greater(t, before, int64(spareBytes))
	assert.InDelta(t, size, nextLimit()-before, size/8)
	runtime.KeepAlive(held)
}
