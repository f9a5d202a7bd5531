package wiring

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// spareBytes is how much garbage may gather beside a large heap. A quarter of the heap always may,
// so that collecting takes a bounded share of the time.
const spareBytes = 192 << 20

// BoundGarbage has a large heap collected, and what it frees given back, sooner. Go lets a heap
// double between collections, which would make well over a gigabyte of the 0.6 that a million linked
// records take. $GOGC or $GOMEMLIMIT overrides it.
func BoundGarbage() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		limitAfterCollection()
	}
}

func limitAfterCollection() {
	runtime.AddCleanup(new(*byte), func(struct{}) {
		debug.SetMemoryLimit(nextLimit())
		limitAfterCollection()
	}, struct{}{})
}

func nextLimit() int64 {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
	}
	metrics.Read(samples)
	bytes := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	// Stacks, metadata and the gaps between objects count towards the limit too.
	live, overhead := bytes(0), bytes(1)-bytes(2)-bytes(3)-bytes(4)
	return live + overhead + max(spareBytes, live/4)
}
