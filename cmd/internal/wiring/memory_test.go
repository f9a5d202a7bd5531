package wiring

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheMemoryLimitStaysAheadOfWhatIsLive(t *testing.T) {
	const size = 256 << 20
	runtime.GC()
	_, before := nextLimit()
	held := make([]byte, size)
	runtime.GC()
	assert.Greater(t, before, int64(spareBytes))
	_, after := nextLimit()
	assert.InDelta(t, size, after-before, size/8)
	runtime.KeepAlive(held)
}

func TestALargerHeapMayGrowByLess(t *testing.T) {
	for live, want := range map[int64]int{0: 600, 7 << 20: 300, 16 << 20: 100, 25 << 20: 80, 1 << 30: 33} {
		assert.Equal(t, want, growth(live), live)
	}
}
