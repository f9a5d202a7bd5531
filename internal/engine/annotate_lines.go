package engine

import (
	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/sets"
)

// LogCuration logs how what people wrote on an asset differs from before, and reports whether it does.
func (tx *Tx) LogCuration(n *store.Node, key model.Key, before model.Curation, reason string) (changed bool) {
	lines := CurationLines(model.Line{Key: key, Kind: n.Kind, Asset: n.ID, Reason: reason}, before, n.Curation())
	tx.Log(lines...)
	return len(lines) > 0
}

// CurationLines returns a line like the given one for each field that differs.
func CurationLines(like model.Line, before, after model.Curation) (lines []model.Line) {
	like.Op = model.OpAnnotate
	compare := func(field, before, after string) {
		if before != after {
			like.Field, like.Old, like.New = field, before, after
			lines = append(lines, like)
		}
	}
	compare(model.FieldDescription, before.Description, after.Description)
	compare(model.FieldTags, model.JoinLabels(before.Tags), model.JoinLabels(after.Tags))
	compare(model.FieldOwners, model.JoinLabels(before.Owners), model.JoinLabels(after.Owners))
	compare(model.FieldTerms, model.JoinLabels(before.Terms), model.JoinLabels(after.Terms))
	compare(model.FieldStoppedTags, model.JoinLabels(before.StoppedTags), model.JoinLabels(after.StoppedTags))
	for _, name := range sets.Union(before.Properties.Names(), after.Properties.Names()) {
		compare(model.FieldProperty+name, before.Properties[name].String(), after.Properties[name].String())
	}
	return lines
}
