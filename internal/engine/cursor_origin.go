package engine

import (
	"context"
	"errors"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
)

// CheckedCursor returns the checked cursor of the latest change, or zero if there has been none.
func (v *View) CheckedCursor(ctx context.Context) (model.Serial, error) {
	stored, _, err := counters.Get(ctx, v, "all")
	if err != nil {
		return 0, err
	}
	last, err := v.Changes(ctx, store.ChangeQuery{After: max(stored[counterChanges]-1, 0), Limit: 1})
	if err != nil || len(last) == 0 {
		return stored[counterLastPurged], err
	}
	return last[0].Checked().Cursor, nil
}

// A CursorOrigin says where a checked cursor is from, and so whether the ids of its time hold here.
type CursorOrigin int

// The origins.
const (
	// Untold is that of a cursor whose change has been purged.
	Untold CursorOrigin = iota
	ThisHistory
	OtherHistory
)

// OriginOf tells where a cursor that [View.CheckedCursor] gave is from.
func (v *View) OriginOf(ctx context.Context, cursor model.Serial) (CursorOrigin, error) {
	stored, _, err := counters.Get(ctx, v, "all")
	if err != nil || cursor == model.PlainCursor(cursor) || model.PlainCursor(cursor) < stored[counterPurged] {
		return Untold, err
	}
	if _, err = v.CheckCursor(ctx, cursor); errors.Is(err, model.ErrConflict) {
		return OtherHistory, nil
	}
	return ThisHistory, err
}
