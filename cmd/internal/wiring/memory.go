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

// smallHeap is how far a heap may grow before it is worth collecting. A sync of a hundred thousand
// assets needs this much at its height anyway, and would collect twice as often on the way there.
const smallHeap = 28 << 20

// leastSpare is how much garbage may gather beside a heap of some tens of megabytes, or a third of the heap if more.
const leastSpare = 20 << 20

// BoundGarbage has a small heap collected later, and a large one sooner, with what it frees given
// back. Go lets a heap double between collections, which would make well over a gigabyte of the 0.6
// that a million linked records take. $GOGC or $GOMEMLIMIT overrides it.
func BoundGarbage() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(growth(0))
		limitAfterCollection()
	}
}

func limitAfterCollection() {
	runtime.AddCleanup(new(*byte), func(struct{}) {
		live, limit := nextLimit()
		debug.SetGCPercent(growth(live))
		debug.SetMemoryLimit(limit)
		limitAfterCollection()
	}, struct{}{})
}

// growth returns by how many percent a heap may grow.
func growth(live int64) int {
	const least = 4 << 20 // Go takes no heap to be smaller
	live = max(live, least)
	return int(100 * max(smallHeap-live, min(live, leastSpare), live/3) / live)
}

func nextLimit() (live, limit int64) {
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
	live = bytes(0)
	overhead := bytes(1) - bytes(2) - bytes(3) - bytes(4)
	return live, live + overhead + max(spareBytes, live/4)
}
