package catalog

import (
	"context"
	"fmt"

	"github.com/zeebo/xxh3"
)

// In decimal, a checked cursor is a 1, the change's number in nine digits, and six that sum the
// change up. So checked cursors rise as the feed goes on, and a float holds them exactly.
const (
	firstChecked Serial = 1e15
	checkValues  Serial = 1e6
)

// Checked returns the change with a cursor that also proves which history it is from. A catalogue
// that is restored from a backup gives the same numbers to other changes; it refuses a checked
// cursor of a change that it has lost, where a plain one would skip what has happened since.
func (c Change) Checked() Change {
	if c.Cursor >= firstChecked {
		return c
	}
	// Readers keep these, so the sum never changes. Runes are what an export makes of any text.
	text := fmt.Sprintf("%d %s %d %d %s", c.At.UnixMicro(), c.Op, int64(c.Asset), int64(c.Other),
		string([]rune(c.Field+"\x00"+c.Old+"\x00"+c.New)))
	c.Cursor = firstChecked + c.Cursor*checkValues + Serial(xxh3.HashString(text)%uint64(checkValues))
	return c
}

// Cursor returns the plain cursor of the latest change, from which a new reader can follow.
func (v *View) Cursor(ctx context.Context) (Serial, error) {
	stored, _, err := counters.Get(ctx, v, "all")
	return stored[counterChanges], err
}

// checkCursor returns the number of the change that a plain or checked cursor points at, if the
// feed can be followed from there.
func (v *View) checkCursor(ctx context.Context, cursor Serial) (Serial, error) {
	const wayOut = "read the catalogue again, then follow from its latest change"
	number := cursor
	if cursor >= firstChecked {
		number = (cursor - firstChecked) / checkValues
	}
	stored, _, err := counters.Get(ctx, v, "all")
	if err != nil {
		return 0, err
	}
	if number != 0 && number < stored[counterPurged] {
		return 0, Errorf(ErrConflict, "the changes after cursor %s have been purged: %s", cursor, wayOut)
	}
	ours := number <= stored[counterChanges]
	if ours && cursor != number && cursor != stored[counterLastPurged] {
		at, err := v.Changes(ctx, ChangeQuery{After: max(number-1, 0), Limit: 1})
		if err != nil {
			return 0, err
		}
		ours = len(at) == 1 && at[0].Checked().Cursor == cursor
	}
	if !ours {
		return 0, Errorf(ErrConflict,
			"cursor %s is not from this catalogue's history, as happens when a backup is restored: %s", cursor, wayOut)
	}
	return number, nil
}
