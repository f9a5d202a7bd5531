package store

import (
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/search/index"
)

// Labels returns, sorted, those of [Record.Terms] by which syncs and deletions find r. Each has the weight 1.
func (r *Record) Labels() (labels []string) {
	r.labels(func(label string) { labels = append(labels, label) })
	slices.Sort(labels)
	return slices.Compact(labels)
}

// labels calls add for each label of r, maybe more than once.
func (r *Record) labels(add func(label string)) {
	for _, former := range r.Former {
		add(index.FormerLabel(former.Name))
	}
	for _, claim := range r.Claims {
		if claim.Roams && claim.NativeID != "" {
			add(index.NativeLabel(claim.Issuer, claim.NativeID))
		}
	}
	last := model.Present
	for node := range r.Nodes() {
		if label := index.KindLabel(node.Kind); label != "" {
			add(label)
		}
		status := node.Status
		if node.reported() {
			status = model.Missing
		}
		if status != model.Present && status != last {
			last = status
			add(index.StatusLabel(last))
		}
	}
}
