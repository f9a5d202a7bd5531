package engine

import (
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
)

// Listed reports whether an asset belongs in a list of a kind and a status, either of which may be empty.
func Listed(n *store.Node, kind model.Kind, status model.Status) bool {
	reported := status == model.Missing && n.Status == model.Present && !n.MissingSince().IsZero()
	return (kind == "" || n.Kind == kind) && (n.Status == status || reported || status == "" && n.Status != model.Deleted)
}

// CheckStatus reports an error unless s is empty or one of the statuses.
func CheckStatus(s model.Status) error {
	if !slices.Contains([]model.Status{"", model.Present, model.Missing, model.Referenced, model.Deleted}, s) {
		return model.Errorf(model.ErrInvalid, "unknown status %q: use present, missing, referenced or deleted", s)
	}
	return nil
}
