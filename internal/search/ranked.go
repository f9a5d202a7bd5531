package search

import "github.com/stocktake/stocktake/catalog/model"

// A ranked is a hit with its score, or a record with the best that it may hold.
type ranked struct {
	score int
	id    model.ID
	// query is the position of the scorer that found a hit.
	query int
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
