package engine

import (
	"context"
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

// PathsTo finds the few records with a label without reading the many without.
func PathsTo(ctx context.Context, v *View, label string) (map[model.ID][]model.ID, error) {
	ids, err := v.Labelled(ctx, label)
	if err != nil {
		return nil, err
	}
	for page := range slices.Chunk(ids, PageSize) {
		records, err := v.Records(ctx, store.RecordQuery{IDs: page})
		if err == nil {
			err = v.place(ctx, records...)
		}
		if err != nil {
			return nil, err
		}
	}
	paths := map[model.ID][]model.ID{}
	for id, location := range v.locations {
		paths[location.Parent] = append(paths[location.Parent], id)
	}
	return paths, nil
}
