package walk

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/engine"
)

// An end is an asset at the end of a link, with its place in the order of keys.
type end struct {
	Stop
	rank    int
	stopped bool
}

// A step is a link at the depth at which the trace shows it.
type step struct {
	link     *model.Link
	depth    int
	from, to *end
}

// steps orders the links: upstream and then downstream, nearest first, and then by key.
func (w *walker) steps(links []model.Link, loaded engine.Loaded) []step {
	ends := make(map[model.ID]*end, len(loaded))
	endAt := func(id model.ID, key model.Key) *end {
		e := ends[id]
		if e == nil {
			e = &end{Stop: stopAt(loaded.Node(id), key)}
			ends[id] = e
		}
		return e
	}
	steps := make([]step, 0, len(links))
	for i := range links {
		link, met := &links[i], w.hops[i]
		depth := met.first
		if met.firm != depth && loaded[link.ToID].FieldCount > 0 {
			depth = met.firm // a reader that has columns would have named this one
		}
		if depth != 0 {
			steps = append(steps, step{link, depth, endAt(link.FromID, link.From), endAt(link.ToID, link.To)})
		}
	}
	// Each end has several links, so this compares far fewer keys than sorting those would.
	for rank, e := range slices.SortedFunc(maps.Values(ends), func(a, b *end) int {
		if order := slices.Compare(a.Key, b.Key); order != 0 {
			return order
		}
		return cmp.Compare(a.ID, b.ID)
	}) {
		e.rank = rank
	}
	slices.SortFunc(steps, func(a, b step) int {
		switch {
		case a.depth != b.depth && a.depth < 0 && b.depth < 0:
			return b.depth - a.depth
		case a.depth != b.depth:
			return a.depth - b.depth
		case a.from != b.from:
			return a.from.rank - b.from.rank
		case a.to != b.to:
			return a.to.rank - b.to.rank
		}
		return cmp.Compare(a.link.Relation, b.link.Relation)
	})
	return steps
}

func (w *walker) trace(start engine.Found, links []model.Link, loaded engine.Loaded) *Trace {
	steps := w.steps(links, loaded)
	trace := &Trace{Stops: make([]Stop, 0, 1+len(loaded)), Links: make([]model.Link, 0, len(steps)), Truncated: w.cut, Hidden: len(w.hidden)}
	trace.Stops = append(trace.Stops, stopAt(start.Node, start.Key))
	isNew := func(e *end) bool { return !e.stopped && e.ID != start.ID }
	stop := func(e *end, depth int) {
		if isNew(e) {
			e.stopped, e.Depth = true, depth
			trace.Stops = append(trace.Stops, e.Stop)
		}
	}
	for _, s := range steps {
		near, far, nearDepth := s.from, s.to, s.depth-1
		if s.depth < 0 {
			near, far, nearDepth = far, near, s.depth+1
		}
		if len(trace.Stops) >= w.options.MaxAssets && isNew(far) {
			trace.Truncated = true
			break
		}
		stop(near, nearDepth)
		stop(far, s.depth)
		trace.Links = append(trace.Links, *s.link)
	}
	return trace
}
