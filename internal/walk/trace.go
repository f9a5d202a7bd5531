package walk

import (
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/engine"
)

// A step is a link at the depth at which the trace shows it.
type step struct{ link, depth int }

// steps orders the links: upstream and then downstream, nearest first, and then by key.
func (w *walker) steps(loaded engine.Loaded) []step {
	steps := make([]step, 0, len(w.hops))
	for link, met := range w.hops {
		depth := met.first
		if _, to := w.links.Between(link); met.firm != depth && loaded[w.links.Ends[to].ID].FieldCount > 0 {
			depth = met.firm // a reader that has columns would have named this one
		}
		if depth != 0 {
			steps = append(steps, step{link, depth})
		}
	}
	slices.SortFunc(steps, func(a, b step) int {
		switch {
		case a.depth == b.depth:
			return w.links.Compare(a.link, b.link)
		case a.depth < 0 && b.depth < 0:
			return b.depth - a.depth
		}
		return a.depth - b.depth
	})
	return steps
}

func (w *walker) trace(start engine.Found, loaded engine.Loaded) *Trace {
	steps, ends := w.steps(loaded), w.links.Ends
	trace := &Trace{
		Stops: make([]Stop, 0, 1+len(ends)), Links: make([]model.Link, 0, len(steps)),
		Truncated: w.cut, Hidden: len(w.hidden),
	}
	trace.Stops = append(trace.Stops, stopAt(start.Node, start.Key, 0))
	stopped := make([]bool, len(ends))
	isNew := func(end int) bool { return !stopped[end] && ends[end].ID != start.ID }
	stop := func(end, depth int) {
		if isNew(end) {
			stopped[end] = true
			trace.Stops = append(trace.Stops, stopAt(ends[end].Node, ends[end].Key, depth))
		}
	}
	for _, s := range steps {
		near, far := w.links.Between(s.link)
		nearDepth := s.depth - 1
		if s.depth < 0 {
			near, far, nearDepth = far, near, s.depth+1
		}
		if len(trace.Stops) >= w.options.MaxAssets && isNew(far) {
			trace.Truncated = true
			break
		}
		stop(near, nearDepth)
		stop(far, s.depth)
		trace.Links = append(trace.Links, w.links.Link(s.link))
	}
	return trace
}
