package search

import (
	"container/heap"
	"context"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/stream"
)

// Options is the public SearchOptions.
type Options struct {
	Kind   model.Kind
	Status model.Status
	Under  model.Key
	Limit  int
}

// Run emits the hits for a text, best first. It holds no transaction open while it does.
func Run(ctx context.Context, c *engine.Core, text string, options Options, emit func(model.Asset) error) error {
	if err := engine.CheckStatus(options.Status); err != nil {
		return err
	}
	if options.Status == model.Deleted {
		return model.Errorf(model.ErrInvalid, "deleted assets cannot be searched: list them instead")
	}
	query, err := parseSearch(text)
	if err != nil {
		return err
	}
	s := &searcher{options: options, scorer: query.newScorer(), batch: firstBatch}
	for first := true; first || len(s.candidates)+len(s.hits) > 0; first = false {
		var page []model.Asset
		err := c.Read(ctx, model.ViewAssets, func(v *engine.View) (err error) {
			if first {
				if err := s.plan(ctx, v); err != nil {
					return err
				}
			}
			page, err = s.nextPage(ctx, v)
			return err
		})
		if err == nil {
			err = stream.Emit(page, emit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// firstBatch is how many records a search reads at first. It doubles from there.
const firstBatch = 24

// A searcher reads candidates in the order of the best score that each may hold,
// and gives out a hit as soon as no unread candidate can beat it.
type searcher struct {
	options Options
	scorer  *scorer
	// under is the asset that options.Under names.
	under      model.ID
	candidates []ranked
	hits       rankedHeap
	batch      int
}

func (s *searcher) plan(ctx context.Context, v *engine.View) (err error) {
	if err := v.CheckKind(ctx, s.options.Kind); err != nil {
		return err
	}
	if len(s.options.Under) > 0 {
		found, err := v.Lookup(ctx, s.options.Under)
		if err != nil {
			return err
		}
		s.under, s.options.Under = found.ID, found.Key
	}
	p := &planner{view: v, query: s.scorer.searchQuery}
	s.candidates, err = p.candidates(ctx, s.options, s.under.Record())
	return err
}

func (s *searcher) nextPage(ctx context.Context, v *engine.View) ([]model.Asset, error) {
	size := engine.PageSize
	if s.options.Limit > 0 {
		size = min(size, s.options.Limit)
	}
	var ids []model.ID
	for len(ids) < size && len(s.candidates)+len(s.hits) > 0 {
		if len(s.hits) > 0 && (len(s.candidates) == 0 || s.hits[0].before(s.candidates[0])) {
			ids = append(ids, heap.Pop(&s.hits).(ranked).id)
		} else if err := s.readCandidates(ctx, v); err != nil {
			return nil, err
		}
	}
	loaded, err := v.Load(ctx, ids...)
	if err != nil {
		return nil, err
	}
	page := make([]model.Asset, 0, len(ids))
	for _, id := range ids {
		// A hit from an earlier view may have changed since.
		if node := loaded.Node(id); node != nil && s.wants(node) {
			page = append(page, node.Asset(v.Key(loaded, id)))
		}
	}
	return page, nil
}

func (s *searcher) readCandidates(ctx context.Context, v *engine.View) error {
	ids := make([]model.ID, min(s.batch, len(s.candidates)))
	for i := range ids {
		ids[i] = s.candidates[i].id
	}
	s.candidates, s.batch = s.candidates[len(ids):], min(2*s.batch, engine.PageSize)
	return v.Each(ctx, ids, func(r *store.Record, key model.Key) error {
		s.scorer.scoreRecord(r, key, func(n *store.Node, score int) {
			// The plan has seen to Under, except where it names a field.
			if s.wants(n) && (s.under == s.under.Record() || s.options.Under.Contains(r.KeyOf(n, key))) {
				heap.Push(&s.hits, ranked{score, n.ID})
			}
		})
		return nil
	})
}

func (s *searcher) wants(n *store.Node) bool {
	return engine.Listed(n, s.options.Kind, s.options.Status)
}

// A ranked is a hit with its score, or a record with the best that it may hold.
type ranked struct {
	score int
	id    model.ID
}

func (r ranked) before(other ranked) bool {
	return r.score > other.score || r.score == other.score && r.id < other.id
}

type rankedHeap []ranked

func (h *rankedHeap) Len() int { return len(*h) }

func (h *rankedHeap) Less(i, j int) bool { return (*h)[i].before((*h)[j]) }

func (h *rankedHeap) Swap(i, j int) { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }

func (h *rankedHeap) Push(x any) { *h = append(*h, x.(ranked)) }

func (h *rankedHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
