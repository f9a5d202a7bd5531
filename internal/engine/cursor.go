package engine

import (
	"context"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
)

// Cursor returns the plain cursor of the latest change, from which a new reader can follow.
func (v *View) Cursor(ctx context.Context) (model.Serial, error) {
	stored, _, err := counters.Get(ctx, v, "all")
	return stored[counterChanges], err
}

// CheckCursor returns the number of the change that a plain or checked cursor points at, if the
// feed can be followed from there.
func (v *View) CheckCursor(ctx context.Context, cursor model.Serial) (model.Serial, error) {
	const wayOut = "read the catalogue again, then follow from its latest change"
	number := model.PlainCursor(cursor)
	stored, _, err := counters.Get(ctx, v, "all")
	if err != nil {
		return 0, err
	}
	if number != 0 && number < stored[counterPurged] {
		return 0, model.Errorf(model.ErrConflict, "the changes after cursor %s have been purged: %s", cursor, wayOut)
	}
	ours := number <= stored[counterChanges]
	if ours && cursor != number && cursor != stored[counterLastPurged] {
		at, err := v.Whole().Changes(ctx, store.ChangeQuery{After: max(number-1, 0), Limit: 1})
		if err != nil {
			return 0, err
		}
		ours = len(at) == 1 && at[0].Checked().Cursor == cursor
	}
	if !ours {
		return 0, model.Errorf(model.ErrConflict,
			"cursor %s is not from this catalogue's history, as happens when a backup is restored: %s", cursor, wayOut)
	}
	return number, nil
}

// ChangePage is how many changes are read at a time.
const ChangePage = 5000

// Version changes with every commit that writes an asset, a link or a definition. It differs between actors
// who may view different things.
func (v *View) Version(ctx context.Context) (model.Version, error) {
	stored, _, err := counters.Get(ctx, v, "all")
	version := model.VersionOf([]model.Serial{stored[counterRevision], stored[counterChanges], stored[counterActivity]})
	if branches := v.Branches(); branches != nil {
		version += model.VersionOf(branches)
	}
	return version, err
}

// CursorBefore returns the cursor that the latest n changes follow, or all that are kept if those are fewer.
func (v *View) CursorBefore(ctx context.Context, n int) (model.Serial, error) {
	stored, _, err := counters.Get(ctx, v, "all")
	return max(stored[counterChanges]-model.Serial(n), stored[counterPurged]), err
}
