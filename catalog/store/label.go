package store

import (
	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/search/index"
)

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
